//! The multi-resolution candidates, for targets with detail at many scales.

use kernel_core::linalg::widened;
use kernel_core::{DMatrix, Real, Result, Scales, Wavelet};
use mkpca::WaveletRegression;

use super::candidate::{Built, Candidate, Role, Trial, joined};
use super::inputs::{Inputs, Recipe};
use super::ridge::{self, Design};
use super::task::Task;
use super::tuning::{METRIC_POOL, NEGLIGIBLE_FOLD};
use crate::Expert;
use crate::encode::Style;
use crate::predictor::Scale;

/// Kernel ridge under a sum over levels, with a learned weight for each.
pub(super) struct Levels {
    pub recipe: Recipe,
    pub wavelet: Wavelet,
}

impl Levels {
    fn design<T: Real>(
        &self,
        task: &Task<T>,
        inputs: &Inputs<T>,
        known: &[usize],
    ) -> Result<Design<T>> {
        let most = METRIC_POOL.0.min(METRIC_POOL.1 / inputs.outputs().max(task.goals.outputs()));
        let rows = task.draw(known, most.max(1), &mut task.random(5));
        let (samples, goals) = (widened(inputs.rows(task, &rows)?), task.goals.gather(&rows));
        let learned = Scales::new(self.wavelet.clone()).seed(task.settings.seed).fit_observed(
            &samples,
            &goals.dense(),
            Some(goals.weights()),
            &task.progress,
        )?;
        Ok(Design::learned(task, inputs.clone(), learned.kernel.into(), learned.ridge))
    }
}

impl<T: Real> Candidate<T> for Levels {
    fn name(&self) -> &'static str {
        "levels"
    }

    fn validate<'a>(&'a self, task: &'a Task<T>) -> Result<Trial<'a, T>> {
        let inputs = self.recipe.fit(task)?;
        let folds = task.folds.iter().collect();
        let designs = task.each(folds, |fold| self.design(task, &inputs, &task.known(fold)))?;
        ridge::validate(task, designs, move || self.design(task, &inputs, &task.all()))
    }
}

/// Regression on sparse wavelet features, which takes linear time.
pub(super) struct Wavelets;

impl<T: Real> Candidate<T> for Wavelets {
    fn name(&self) -> &'static str {
        "wavelets"
    }

    fn role(&self) -> Role {
        Role::Wavelets
    }

    fn validate<'a>(&'a self, task: &'a Task<T>) -> Result<Trial<'a, T>> {
        let inputs = Recipe::table(Style::Standardised).fit(task)?;
        let fit = move |inputs: &Inputs<T>, rows: &[usize]| {
            let (settings, goals) = (task.settings, task.goals.gather(rows));
            let weights: Vec<T> = goals.weights().iter().map(|&it| T::of(it)).collect();
            WaveletRegression::default().seed(settings.seed).memory(settings.memory).fit_observed(
                &inputs.rows(task, rows)?,
                &goals.dense().map(T::of),
                Some(&weights),
                &task.progress,
            )
        };
        let fitted = task.each(task.folds.iter().collect(), |fold| {
            task.progress.advance()?;
            let model = fit(&inputs, &task.known(fold))?;
            Ok((widened(model.predict(&inputs.rows(task, fold)?)?), model))
        })?;
        let (scores, mut models): (Vec<DMatrix<f64>>, Vec<_>) = fitted.into_iter().unzip();
        let whole = models.pop().filter(|_| task.folds[0].len() * NEGLIGIBLE_FOLD <= task.count());
        let finish = move || {
            let expert = Expert::Wavelets(whole.map_or_else(|| fit(&inputs, &task.all()), Ok)?);
            Ok(Built::new(inputs, expert, vec![0.0]))
        };
        Ok(Trial { held_out: joined(1, &scores), scale: Scale::Targets, finish: Box::new(finish) })
    }
}
