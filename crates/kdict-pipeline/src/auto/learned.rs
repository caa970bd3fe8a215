//! Learned dictionaries. Their atoms contain the training samples, so leave-one-out would be
//! biased, and they are validated on folds held out from learning.

use kdict::{Calibrated, Calibration, Classes, Classifier, Nldd, ReadOut, Rule};
use kernel_core::{Columns, DMatrix, Error, Kernel, Real, Result};

use super::fit::MOST_VALIDATED;
use super::recipe::Recipe;
use super::stage::Trial;
use super::{HeldOut, Job, Outcome, RuleKind, Tunable};
use crate::folds::pick;
use crate::{CrossValidation, Fold};

/// The atoms per class that are tried.
const SIZES: [usize; 3] = [8, 32, 128];
/// No larger dictionary is tried.
const MOST_ATOMS: usize = 4000;
const FOLDS: usize = 4;
/// This many held-out samples are enough to judge a dictionary by.
const ENOUGH: usize = 1000;

/// A rule and a number of atoms per class.
type Design = (RuleKind, usize);

/// Samples that are ready for the kernel, with everything else that learning needs.
struct Learner<'a, T: Real, K> {
    job: &'a Job<'a, T, K>,
    kernel: K,
    samples: DMatrix<T>,
    classes: Classes,
    ridge: Option<f64>,
}

impl<T: Real, K: Kernel<T> + Tunable> Job<'_, T, K> {
    /// A residual rule that clearly beats the read-out's `trial` on its samples, `members`.
    pub(super) fn better_rule(&self, trial: &Trial, members: &[usize]) -> Result<Option<RuleKind>> {
        let (learner, _) = self.learner(trial, members)?;
        let designs = [(RuleKind::PerClass, SIZES[1]), (RuleKind::Joint, SIZES[1])];
        let (brier, samples) = (trial.fit.validation.brier, members.len() as f64);
        let challenge = || {
            // One fold is enough to send most challengers home.
            let (design, glimpse) = learner.best(&designs, 1)?;
            // About two standard errors of a difference in Brier scores.
            let bar = brier - 1.5 * (brier / samples).sqrt();
            let wins = glimpse.validation.brier < brier
                && learner.validate(design, ENOUGH)?.validation.brier < bar;
            Ok(wins.then_some(design.0))
        };
        match challenge() {
            // Blank samples give no atoms, and a small budget may not hold them.
            Err(Error::Blank { .. } | Error::Memory { .. }) => Ok(None),
            verdict => verdict,
        }
    }

    /// The best dictionary under one of `rules`, with the recipe and kernel of `trial`.
    pub(super) fn fit_dictionary(
        &self,
        trial: &Trial,
        rules: &[RuleKind],
    ) -> Result<Outcome<T, K>> {
        self.check_room_to_learn(&trial.recipe)?;
        let everything: Vec<usize> = (0..self.samples.ncols()).collect();
        let (learner, preprocessor) = self.learner(trial, &everything)?;
        let largest = self.classes.sizes().into_iter().max().unwrap_or(1);
        let most = largest.min(MOST_ATOMS / self.classes.count()).max(1);
        let mut sizes =
            SIZES.map(|size| self.settings.atoms_per_class.unwrap_or(size.min(most))).to_vec();
        sizes.dedup();
        let designs: Vec<Design> =
            rules.iter().flat_map(|&rule| sizes.iter().map(move |&size| (rule, size))).collect();

        let (design, Calibrated { calibration, validation, .. }) =
            learner.best(&designs, ENOUGH)?;
        let labels = pick(&self.classes.labels, &self.classes.of_sample);
        let plain = learner.fit(design, &learner.samples, &labels)?;
        let calibration = plain.calibration().into_iter().fold(calibration, Calibration::after);
        let (scorer, labels) = (plain.scorer().clone(), plain.labels().to_vec());
        let classifier =
            Classifier::from_parts(scorer, labels, Some(calibration), plain.history().to_vec())?;
        Ok(Outcome { preprocessor, classifier, validation, held_out: HeldOut::Folds, hinge: false })
    }

    /// Learning holds the prepared samples, a fold of them, and that fold sorted by class.
    pub(super) fn check_room_to_learn(&self, recipe: &Recipe) -> Result<()> {
        let (inputs, samples) = self.samples.shape();
        let needed = 3 * (samples * recipe.widest(inputs) * size_of::<T>()) as u64;
        if needed <= self.settings.memory {
            return Ok(());
        }
        let what = format!("learning a dictionary from {samples} samples");
        Err(Error::Memory {
            what,
            needed,
            budget: self.settings.memory,
            remedy: kernel_core::Remedy::LargerBudget,
        })
    }

    fn learner(
        &self,
        trial: &Trial,
        members: &[usize],
    ) -> Result<(Learner<'_, T, K>, crate::Chain<T>)> {
        let prepared = self.prepare(&trial.recipe, members)?;
        let learner = Learner {
            job: self,
            kernel: prepared.kernel_at(trial.point.octaves),
            samples: prepared.samples,
            classes: self.classes_of(members)?,
            ridge: trial.fit.ridge,
        };
        Ok((learner, prepared.preprocessor))
    }
}

impl<T: Real, K: Kernel<T> + Tunable> Learner<'_, T, K> {
    fn fit(
        &self,
        (rule, atoms): Design,
        samples: &DMatrix<T>,
        labels: &[usize],
    ) -> Result<Classifier<T, K>> {
        let rule = match rule {
            RuleKind::Ridge => Rule::Ridge(ReadOut { ridge: self.ridge, balance: false }),
            RuleKind::PerClass => Rule::PerClass,
            RuleKind::Joint => Rule::Joint { eta: 0.5 },
        };
        let settings = self.job.settings;
        let nldd = Nldd::new(self.kernel.clone()).atoms_per_class(atoms).rule(rule);
        let nldd = nldd.seed(settings.seed).route(settings.route).memory(settings.memory);
        let nldd = settings.sparsity.into_iter().fold(nldd, Nldd::sparsity);
        nldd.fit_observed(samples, labels, &self.job.heartbeat())
    }

    /// The design with the least Brier score on held-out folds. There must be one.
    fn best(&self, designs: &[Design], enough: usize) -> Result<(Design, Calibrated)> {
        let mut best = (designs[0], self.validate(designs[0], enough)?);
        for &design in &designs[1..] {
            let calibrated = self.validate(design, enough)?;
            if calibrated.validation.brier < best.1.validation.brier {
                best = (design, calibrated);
            }
        }
        Ok(best)
    }

    /// Calibrates on as many folds as hold `enough` samples.
    fn validate(&self, design: Design, enough: usize) -> Result<Calibrated> {
        let (labels, count) = (&self.classes.of_sample, self.classes.count());
        let folds = (labels.len() / MOST_VALIDATED).max(FOLDS).min(labels.len());
        let (mut validated, mut held_out) = (Vec::new(), Vec::new());
        for Fold { training, test } in
            CrossValidation::new(folds).seed(self.job.settings.seed).split(labels)?
        {
            let known = pick(labels, &training);
            if validated.len() >= enough || known.iter().all(|&class| class == known[0]) {
                continue;
            }
            self.job.step()?;
            let classifier = self.fit(design, &self.samples.gather(&training), &known)?;
            for scores in classifier.scores(&self.samples.gather(&test))?.column_iter() {
                // A class that the fold lacks gets the worst score.
                let mut all = vec![scores.min().wide(); count];
                classifier
                    .labels()
                    .iter()
                    .zip(&scores)
                    .for_each(|(&class, it)| all[class] = it.wide());
                held_out.extend(all);
            }
            validated.extend(test);
        }
        let held_out = DMatrix::from_vec(count, validated.len(), held_out);
        Calibration::fit(&held_out, &validated, &self.classes, false, self.job.settings.balance)
    }
}
