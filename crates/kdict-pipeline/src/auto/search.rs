//! The search over recipes, widths and ridges: broad on a few samples, then narrow on more.

use kdict::Classes;
use kernel_core::{Error, Kernel, Real, Result};
use rayon::prelude::*;

use super::recipe::Recipe;
use super::stage::{Form, Point, Stage, Trial};
use super::{Job, Tunable};

/// Where the broad search starts, as (octaves, ridge steps). Wide kernels suit nearly linear data.
const GRID: [(i32, i32); 9] =
    [(0, 0), (0, -2), (0, 2), (-2, 0), (-2, 2), (-3, -2), (-5, 0), (3, 0), (3, -3)];
/// The hinge solves a system for each class, which is too slow for more than these.
const MOST_HINGED_CLASSES: usize = 32;
/// Class means are tried if the classes are no larger than this on average.
const SMALL_CLASS: usize = 25;
/// Up to this many samples a trial costs little, and past this many it costs seconds.
const FEW: usize = 1200;
const MANY: usize = 3000;

impl<T: Real, K: Kernel<T> + Tunable> Job<'_, T, K> {
    /// The best trial of each recipe on the samples `members`, the best of all first.
    pub(super) fn explore(&self, recipes: &[Recipe], members: &[usize]) -> Result<Vec<Trial>> {
        let classes = self.classes_of(members)?;
        let explore = |recipe| self.explore_recipe(recipe, (members, &classes));
        // Two at a time bounds the memory on any number of threads.
        let outcomes =
            recipes.chunks(2).flat_map(|pair| pair.par_iter().map(explore).collect::<Vec<_>>());
        let (mut trials, mut failure) = (Vec::new(), None);
        for outcome in outcomes {
            match outcome {
                Ok(found) => trials.extend(found),
                // A recipe may not suit the kernel, as centred values do not suit one for histograms.
                Err(
                    error @ (Error::Negative { .. }
                    | Error::Blank { .. }
                    | Error::OutOfRange { .. }),
                ) => failure = Some(error),
                Err(error) => return Err(error),
            }
        }
        if let (true, Some(failure)) = (trials.is_empty(), failure) {
            return Err(failure);
        }
        contenders(trials)
    }

    /// The best read-out after `recipe`, and the best dictionary of class means if that may serve.
    fn explore_recipe(&self, recipe: &Recipe, set: (&[usize], &Classes)) -> Result<Vec<Trial>> {
        let mut stage = Stage::new(self, recipe, set, 0, 1)?;
        if self.is_scarce() {
            // So few samples are best smoothed a little more than usual.
            return Ok(Vec::from_iter(stage.best_of(&[Point { ridge: 1, ..Point::default() }])?));
        }
        let is_last = set.0.len() == self.samples.ncols();
        // Image features have a known scale, and image recipes are many.
        let (starts, trials) = match self.settings.image {
            Some(_) if recipe.features.is_some() => (2, 4),
            Some(_) => (4, 4),
            None => (GRID.len(), if is_last { 16 } else { 8 }),
        };
        let grid = GRID.map(|(octaves, ridge)| Point { octaves, ridge, model: Form::Ridge });
        let Some(start) = stage.best_of(&grid[..starts])? else { return Ok(Vec::new()) };
        let plain = stage.climb(start, trials)?;
        if !self.is_exact_read_out || self.settings.ridge.is_some() {
            return Ok(vec![plain]);
        }

        let hinged = match self.settings.image {
            None if self.classes.count() <= MOST_HINGED_CLASSES => {
                self.better_hinge(&mut stage, &plain, trials / 2)?
            }
            _ => None,
        };
        let mut found = vec![hinged.unwrap_or(plain)];
        if self.settings.rule.is_none()
            && self.samples.ncols() <= SMALL_CLASS * self.classes.count()
        {
            let means = [0, 2].map(|octaves| Point { octaves, ridge: 0, model: Form::Means });
            found.extend(stage.best_of(&means)?);
        }
        Ok(found)
    }

    /// A trial under the hinge that beats `plain`, from a climb that starts there.
    fn better_hinge(
        &self,
        stage: &mut Stage<T, K>,
        plain: &Trial,
        trials: usize,
    ) -> Result<Option<Trial>> {
        // On many samples the hinge is slow, so it must be clearly better.
        let bar = plain.loss * if self.samples.ncols() > FEW { 0.93 } else { 1.0 };
        let same = Point { model: Form::Hinge, ..plain.point };
        let start = stage.best_of(&[same, Point { ridge: same.ridge - 2, ..same }])?;
        let hinged = start.filter(|it| it.loss < 1.15 * bar).map(|it| stage.climb(it, trials));
        Ok(hinged.transpose()?.filter(|it| it.loss < bar))
    }

    /// Tries the `earlier` contenders on the samples `members`, and climbs from the best.
    pub(super) fn refine(&self, earlier: &[Trial], members: &[usize]) -> Result<Trial> {
        let classes = self.classes_of(members)?;
        let widest =
            earlier.iter().map(|it| it.recipe.widest(self.samples.nrows())).max().unwrap_or(0);
        // Factorisations of middling size share threads poorly, so two run side by side.
        let has_room = 3 * self.exact_bytes(members.len(), widest) <= self.settings.memory;
        let abreast = if has_room && members.len() <= MANY { 2 } else { 1 };
        let mut best: Option<(Stage<T, K>, Trial)> = None;
        for group in earlier.chunks(abreast) {
            let retried = group.par_iter().map(|Trial { recipe, point, .. }| {
                let mut stage =
                    Stage::new(self, recipe, (members, &classes), point.octaves, abreast)?;
                // More samples can make a small ridge too small to factorise with.
                let trial = match stage.best_of(&[*point])? {
                    None => stage.best_of(&[Point { ridge: point.ridge.max(0) + 1, ..*point }])?,
                    trial => trial,
                };
                Ok(trial.map(|trial| (stage, trial)))
            });
            let found = retried.collect::<Result<Vec<_>>>()?.into_iter().flatten();
            best = best.into_iter().chain(found).min_by(|a, b| a.1.loss.total_cmp(&b.1.loss));
        }
        let (mut stage, mut trial) = best.ok_or(Error::NotPositiveDefinite)?;
        if members.len() <= FEW {
            return stage.climb(trial, 10);
        }
        // Each further round must be earned by a clear gain.
        for _ in 0..if members.len() <= MANY { 4 } else { 1 } {
            let before = trial.loss;
            trial = stage.climb(trial, 1)?;
            if trial.loss > 0.96 * before {
                break;
            }
        }
        Ok(trial)
    }
}

/// The few best trials, the best first.
fn contenders(mut trials: Vec<Trial>) -> Result<Vec<Trial>> {
    trials.sort_by(|a, b| a.loss.total_cmp(&b.loss));
    let best = trials.first().ok_or(Error::NotPositiveDefinite)?;
    // Small cells gain most from more samples, so image features get more leeway.
    let factor = if best.recipe.features.is_some() { 1.3 } else { 1.1 };
    // With few errors to count, a difference of one or two means nothing.
    let bar = factor * best.loss + 2.0 / best.fit.validation.samples as f64;
    Ok(trials.into_iter().take(4).take_while(|trial| trial.loss <= bar).collect())
}
