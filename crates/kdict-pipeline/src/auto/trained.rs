//! Atoms that are trained on the targets. Their model is small, and holds no sample.

use kdict::trained::{self, AtomModel, Rows, TrainedAtoms, Votes};
use kernel_core::linalg::widened;
use kernel_core::{DMatrix, Real, Result, parallel};

use super::candidate::{Built, Candidate, Role, Trial, joined};
use super::copies::Copies;
use super::inputs::{Inputs, Recipe};
use super::ridge::Design;
use super::task::Task;
use super::tuning::SEARCHED_ROWS;
use crate::Expert;
use crate::encode::Style;
use crate::predictor::Scale;

/// What the atoms see in each fold. The last model sees what the first fold's did.
pub(super) struct Trained<T: Real>(Vec<(Inputs<T>, Copies)>);

impl<T: Real> Trained<T> {
    pub fn on_table(task: &Task<T>) -> Result<Self> {
        let recipe = match &task.settings.steps {
            Some(steps) => Recipe { steps: steps.clone(), ..Recipe::table(Style::Plain) },
            None => Recipe::table(Style::Smooth),
        };
        let plain = recipe.fit(task)?;
        let own = |fold: &Vec<usize>| (plain.knowing(task, &task.known(fold)), Copies::default());
        Ok(Self(task.folds.iter().map(own).collect()))
    }

    /// On the features and the copies of each fold's design.
    pub fn on_images(task: &Task<T>, designs: &[Design<T>]) -> Self {
        let own = |it: &Design<T>| (it.inputs.clone(), it.copies.with_shifts(task, &it.inputs));
        Self(designs.iter().map(own).collect())
    }

    /// Trains without `fold`, and scores it. The model then takes in a small fold too.
    fn train(
        task: &Task<T>,
        (inputs, copies): &(Inputs<T>, Copies),
        fold: &[usize],
    ) -> Result<(DMatrix<f64>, AtomModel<T>)> {
        let (settings, count) = (task.settings, task.count());
        let kind = if task.has_classes { trained::Task::Classes } else { trained::Task::Values };
        let atoms = TrainedAtoms::new(kind).seed(settings.seed);
        let atoms = settings.atoms_per_class.into_iter().fold(atoms, TrainedAtoms::atoms_per_class);
        let all = copies.of(&task.all(), count);
        let goals = task.goals.gather(&Vec::from_iter(all.iter().map(|row| row % count)));
        let observer = if task.folds.len() == 1 { task.progress.observer } else { &task.progress };
        let read = |rows: &[usize]| copies.read(task, inputs, rows);
        let rows =
            Rows::new(all.len(), &read, settings.memory / 2, observer)?.with_originals(count)?;

        let fit = atoms.fit_rows(&rows, &goals, &copies.of(&task.known(fold), count), observer)?;
        let scores =
            fold.chunks(SEARCHED_ROWS).map(|some| Ok(widened(fit.model.scores(&read(some)?)?)));
        let scores = joined(goals.outputs(), &scores.collect::<Result<Vec<_>>>()?);
        match !fold.is_empty() && task.has_small_fold() {
            true => Ok((scores, atoms.resume(&fit, &rows, &goals, &all, observer)?)),
            false => Ok((scores, fit.model)),
        }
    }
}

impl<T: Real> Candidate<T> for Trained<T> {
    fn name(&self) -> &'static str {
        "trained atoms"
    }

    fn role(&self) -> Role {
        Role::Trained
    }

    fn validate<'a>(&'a self, task: &'a Task<T>) -> Result<Trial<'a, T>> {
        let folds = self.0.iter().zip(&task.folds).collect();
        let trained = task.each(folds, |(seen, fold)| {
            task.progress.advance()?;
            Self::train(task, seen, fold)
        })?;
        let (mut scores, mut models): (Vec<_>, Vec<_>) = trained.into_iter().unzip();
        // Each fit picks its own noise, which sets the size of its logits. So they are levelled.
        let first = Vec::from_iter(0..task.count().min(SEARCHED_ROWS));
        let mut sizes = Vec::new();
        for (model, (inputs, _)) in models.iter().zip(&self.0).filter(|_| !task.has_small_fold()) {
            sizes.push(logit_size(task, model, &inputs.rows(task, &first)?)?);
        }
        let usual = sizes.iter().sum::<f64>() / sizes.len().max(1) as f64;
        scores.iter_mut().zip(&sizes).for_each(|(scores, size)| *scores *= usual / size);
        let finish = move || {
            let (seen, some) = (&self.0[0], self.0[0].0.rows(task, &first)?);
            let (unit, model) = match task.has_small_fold() {
                true => (1.0, models.swap_remove(0)),
                false => {
                    let (_, model) = Self::train(task, seen, &[])?;
                    (usual / logit_size(task, &model, &some)?, model)
                }
            };
            let expert = Expert::Trained(by_use(&model, &some)?);
            let built = Built::new(seen.0.clone(), expert, vec![0.0; task.goals.outputs()]);
            Ok(Built { unit, is_mirrored: seen.1.has_mirror(), ..built })
        };
        Ok(Trial {
            held_out: joined(task.goals.outputs(), &scores),
            scale: if task.has_classes { Scale::Logits } else { Scale::Targets },
            finish: Box::new(finish),
        })
    }
}

/// The usual deviation of a sample's logits, with a floor for a model that has learned nothing.
/// Values need no levelling, and get 1.
fn logit_size<T: Real>(task: &Task<T>, model: &AtomModel<T>, samples: &DMatrix<T>) -> Result<f64> {
    const FLOOR: f64 = 0.1;
    let variance = widened(model.scores(samples)?).row_variance().mean();
    Ok(if task.has_classes { (variance + FLOOR).sqrt() } else { 1.0 })
}

/// The model with each class's atoms in order of their use by `samples`.
fn by_use<T: Real>(model: &AtomModel<T>, samples: &DMatrix<T>) -> Result<AtomModel<T>> {
    let (uses, mut parts) = (widened(model.codes(samples)?).column_sum(), model.parts().clone());
    let mut order: Vec<usize> = (0..model.count()).collect();
    let class = |atom: usize| parts.classes.get(atom);
    parallel::sort(&mut order, &|a, b| class(a).cmp(&class(b)).then(uses[b].total_cmp(&uses[a])));
    parts.atoms = parts.atoms.select_rows(&order);
    if let Votes::Trained(votes) = &mut parts.votes {
        *votes = votes.select_rows(&order);
    }
    AtomModel::from_parts(parts)
}
