//! The search over recipes, widths and ridges: broad on a few samples, then narrow on more.

use kdict::Classes;
use kernel_core::{Error, Kernel, Real, Result};
use rayon::prelude::*;

use super::recipe::Recipe;
use super::stage::{Point, Stage, Trial};
use super::{Job, Tunable};

/// Where the broad search starts, as (octaves, ridge steps). Wide kernels suit nearly linear data.
const GRID: [(i32, i32); 9] =
    [(0, 0), (0, -2), (0, 2), (-2, 0), (-2, 2), (-3, -2), (-5, 0), (3, 0), (3, -3)];
/// The hinge solves a system for each class, which is too slow for more than these.
const MOST_HINGED_CLASSES: usize = 32;
/// A trial goes on to more samples if its loss is within this factor of the best.
const CONTENDING: f64 = 1.3;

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
                Err(error @ (Error::Negative { .. } | Error::Numerical(_))) => {
                    failure = Some(error)
                }
                Err(error) => return Err(error),
            }
        }
        if let (true, Some(failure)) = (trials.is_empty(), failure) {
            return Err(failure);
        }
        contenders(trials)
    }

    fn explore_recipe(&self, recipe: &Recipe, set: (&[usize], &Classes)) -> Result<Vec<Trial>> {
        let mut stage = Stage::new(self, recipe, set, 0)?;
        // Image features have a known scale, and image recipes are many.
        let (starts, trials) = match self.settings.image {
            _ if self.is_scarce() => (1, 0),
            Some(_) if recipe.features.is_some() => (2, 4),
            Some(_) => (4, 4),
            None => (GRID.len(), 12),
        };
        let grid = GRID.map(|(octaves, ridge)| Point { octaves, ridge, hinge: false });
        let Some(start) = stage.best_of(&grid[..starts])? else { return Ok(Vec::new()) };
        let mut found = vec![stage.climb(start, trials)?];
        let may_hinge = self.settings.ridge.is_none()
            && self.settings.image.is_none()
            && self.is_exact_read_out
            && self.classes.count() <= MOST_HINGED_CLASSES
            && !self.is_scarce();
        if may_hinge {
            let plain = &found[0];
            let same = Point { hinge: true, ..plain.point };
            let softer = Point { ridge: same.ridge - 2, ..same };
            if let Some(start) =
                stage.best_of(&[same, softer])?.filter(|it| it.loss < 1.1 * plain.loss)
            {
                found.push(stage.climb(start, 8)?);
            }
        }
        Ok(found)
    }

    /// Tries the `earlier` contenders on the samples `members`, and climbs from the best.
    pub(super) fn refine(&self, earlier: &[Trial], members: &[usize]) -> Result<Trial> {
        let classes = self.classes_of(members)?;
        let mut best: Option<(Stage<T, K>, Trial)> = None;
        for Trial { recipe, point, .. } in earlier {
            let mut stage = Stage::new(self, recipe, (members, &classes), point.octaves)?;
            // More samples can make a small ridge too small to factorise with.
            let trial = match stage.best_of(&[*point])? {
                None => stage.best_of(&[Point { ridge: point.ridge.max(0) + 1, ..*point }])?,
                trial => trial,
            };
            if let Some(trial) =
                trial.filter(|it| best.as_ref().is_none_or(|best| it.loss < best.1.loss))
            {
                best = Some((stage, trial));
            }
        }
        let (mut stage, trial) = best.ok_or_else(indefinite)?;
        let trials = match members.len() {
            ..=1200 => 10,
            1201..=3000 => 4,
            _ => 2,
        };
        stage.climb(trial, trials)
    }
}

/// The few best trials, the best first.
fn contenders(mut trials: Vec<Trial>) -> Result<Vec<Trial>> {
    trials.sort_by(|a, b| a.loss.total_cmp(&b.loss));
    let best = trials.first().ok_or_else(indefinite)?;
    // With few errors to count, a difference of one or two means nothing.
    let bar = CONTENDING * best.loss + 2.0 / best.fit.validation.samples as f64;
    let room = if best.recipe.features.is_some() { 3 } else { 2 };
    Ok(trials.into_iter().take(room).take_while(|trial| trial.loss <= bar).collect())
}

fn indefinite() -> Error {
    let advice = "use a larger ridge, or a kernel that is positive semidefinite";
    Error::Numerical(format!("the kernel matrix plus the ridge is not positive definite; {advice}"))
}
