//! Dictionaries that NLDD learns. Their atoms contain the training rows, so each fold is scored by
//! a dictionary that is learned without it.

use std::sync::Arc;

use kdict::{Classifier, Nldd, ReadOut, Rule};
use kernel_core::linalg::widened;
use kernel_core::{DMatrix, Error, Real, Remedy, Result};

use super::RuleKind;
use super::candidate::{Built, Candidate, Trial, joined};
use super::ridge::Design;
use super::search::designs;
use super::task::Task;
use super::tuning::{DICTIONARY_SIZES, MOST_ATOMS, PATCH_HANDICAP};
use crate::predictor::Scale;
use crate::{AnyKernel, Expert};

pub(super) struct Learned<T: Real> {
    rule: RuleKind,
    atoms: usize,
    /// The recipe and kernel for each fold. The final model has those of the first, so that
    /// its scores have a known size.
    designs: Arc<Vec<Design<T>>>,
}

impl<T: Real> Learned<T> {
    /// A candidate for each rule and size that the settings leave open.
    pub fn all(task: &Task<T>) -> Result<Vec<Box<dyn Candidate<T>>>> {
        let settings = task.settings;
        if !task.has_classes {
            return Err(Error::unsupported("a regressor", "residual rule or NLDD dictionary"));
        }
        let designs = Arc::new(designs(task, PATCH_HANDICAP)?);
        // Learning holds the prepared rows, and a copy sorted by class.
        let needed = (3 * task.count() * designs[0].inputs.outputs() * size_of::<T>()) as u64;
        if needed > settings.memory {
            let what = format!("learning a dictionary from {} samples", task.count());
            return Err(Error::Memory {
                what,
                needed,
                budget: settings.memory,
                remedy: Remedy::LargerBudget,
            });
        }
        let most = task
            .sizes()
            .into_iter()
            .max()
            .unwrap_or(1)
            .min(MOST_ATOMS / task.goals.outputs())
            .max(1);
        let mut sizes = DICTIONARY_SIZES
            .map(|size| settings.atoms_per_class.unwrap_or(size.min(most)))
            .to_vec();
        sizes.dedup();
        let candidate =
            |(rule, atoms)| Box::new(Self { rule, atoms, designs: designs.clone() }) as _;
        let pairs = settings
            .rules()
            .into_iter()
            .flat_map(|rule| sizes.iter().map(move |&atoms| (rule, atoms)));
        Ok(pairs.map(candidate).collect())
    }

    fn fit(
        &self,
        task: &Task<T>,
        design: &Design<T>,
        rows: &[usize],
    ) -> Result<Classifier<T, AnyKernel>> {
        let rule = match self.rule {
            RuleKind::Ridge => Rule::Ridge(ReadOut { ridge: Some(design.ridge), balance: false }),
            RuleKind::PerClass => Rule::PerClass,
            RuleKind::Joint => Rule::Joint { eta: Rule::ETA },
        };
        let settings = task.settings;
        let nldd = Nldd::new(design.kernel.clone()).atoms_per_class(self.atoms).rule(rule);
        let nldd = nldd.seed(settings.seed).route(task.route).memory(settings.memory);
        // A row under several labels teaches each of its classes.
        let each =
            rows.iter().flat_map(|&row| task.goals.of(row).iter().map(move |it| (row, it.0)));
        let (rows, labels): (Vec<usize>, Vec<usize>) = each.unzip();
        let nldd = settings.sparsity.into_iter().fold(nldd, Nldd::sparsity);
        nldd.fit_observed(&design.inputs.rows(task, &rows)?, &labels, &task.progress)
    }

    fn held_out(&self, task: &Task<T>, design: &Design<T>, fold: &[usize]) -> Result<DMatrix<f64>> {
        task.progress.advance()?;
        let mut all = DMatrix::zeros(task.goals.outputs(), fold.len());
        let classifier = match self.fit(task, design, &task.known(fold)) {
            // The fold has taken all that there was to learn from.
            Err(Error::SingleClass | Error::Blank { .. }) => return Ok(all),
            _ if fold.is_empty() => return Ok(all),
            classifier => classifier?,
        };
        let scores = widened(classifier.scores(&design.inputs.rows(task, fold)?)?);
        for (mut all, scores) in all.column_iter_mut().zip(scores.column_iter()) {
            // A class that the fold lacks gets the worst score.
            all.fill(scores.min());
            classifier.labels().iter().zip(&scores).for_each(|(&class, &score)| all[class] = score);
        }
        Ok(all)
    }
}

impl<T: Real> Candidate<T> for Learned<T> {
    fn name(&self) -> &'static str {
        "learned dictionary"
    }

    fn validate<'a>(&'a self, task: &'a Task<T>) -> Result<Trial<'a, T>> {
        let folds = self.designs.iter().zip(&task.folds).collect();
        let scores = task.each(folds, |(design, fold)| self.held_out(task, design, fold))?;
        // Residuals have a unit of their own, so they are scaled to the size of modest logits.
        let unit = |scores: &DMatrix<f64>| {
            let spread = scores.column_iter().map(|it| it.max() - it.min()).sum::<f64>()
                / scores.ncols() as f64;
            let modest = (scores.nrows() as f64).ln() + 2.0;
            if self.rule == RuleKind::Ridge || !spread.is_normal() { 1.0 } else { modest / spread }
        };
        let held_out =
            joined(task.goals.outputs(), &Vec::from_iter(scores.iter().map(|it| it * unit(it))));
        let unit = unit(&scores[0]);
        let finish = move || {
            let design = &self.designs[0];
            let classifier = self.fit(task, design, &task.all())?;
            let (unit, offsets) = match classifier.calibration() {
                Some(it) => (
                    it.temperature,
                    it.offsets.iter().map(|offset| offset / it.temperature).collect(),
                ),
                None => (unit, vec![0.0; task.goals.outputs()]),
            };
            let expert = Expert::Dictionary(classifier.scorer().clone());
            Ok(Built { unit, ..Built::new(design.inputs.clone(), expert, offsets) })
        };
        Ok(Trial { held_out, scale: Scale::Logits, finish: Box::new(finish) })
    }
}
