//! The search for a width and a ridge, on one recipe and one set of samples.

use kdict::Classes;
use kdict::ridge::{Goals, Solution, mean_diagonal};
use kernel_core::linalg::{widened, zeros};
use kernel_core::{DMatrix, Error, Kernel, Real, Result, dispatch, gram};
use rayon::prelude::*;

use super::fit::{DEFAULT_RIDGE, Fit, MOST_VALIDATED, hinged};
use super::recipe::{Prepared, Recipe};
use super::{Job, Tunable, means};

/// Kernel matrices up to this many octaves apart are derived from each other by squares and roots.
const DERIVED_OCTAVES: i32 = 3;
/// What each step from the defaults adds to the summed Brier score.
const PULL: f64 = 0.05;
/// Pixels must beat image features by this factor.
const PIXEL_HANDICAP: f64 = 1.15;
/// The steps of a climb, as (octaves, ridge steps): towards a closer fit, which more samples usually
/// want, then away from it, then along the valley between.
const MOVES: [[(i32, i32); 2]; 3] = [[(-1, 0), (0, -1)], [(1, 0), (0, 1)], [(1, -1), (-1, 1)]];

/// A place in the search, counted from the defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Point {
    /// The width is the mean distance, doubled this many times.
    pub(super) octaves: i32,
    /// The ridge is the default, quadrupled this many times.
    pub(super) ridge: i32,
    pub(super) model: Form,
}

/// The models that a kernel matrix gives leave-one-out scores for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    Ridge,
    Hinge,
    /// See [`means`].
    Means,
}

/// A point that has been tried.
#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub(super) recipe: Recipe,
    pub(super) point: Point,
    pub(super) fit: Fit,
    /// The Brier score, with a handicap for leaving the defaults.
    pub(super) loss: f64,
}

pub(super) struct Stage<'a, T: Real, K> {
    job: &'a Job<'a, T, K>,
    recipe: &'a Recipe,
    classes: &'a Classes,
    pub(super) prepared: Prepared<T, K>,
    /// A kernel matrix, and the octaves of its width.
    known: (DMatrix<f64>, i32),
    tried: Vec<Point>,
    /// How many points are evaluated at once.
    abreast: usize,
}

impl<'a, T: Real, K: Kernel<T> + Tunable> Stage<'a, T, K> {
    /// Prepares the samples `members`, with these `classes`, for widths near `octaves`.
    pub(super) fn new(
        job: &'a Job<'a, T, K>,
        recipe: &'a Recipe,
        (members, classes): (&[usize], &'a Classes),
        octaves: i32,
        abreast: usize,
    ) -> Result<Self> {
        job.step()?;
        let prepared = job.prepare(recipe, members)?;
        let known = (widened(gram(&prepared.kernel_at(octaves), &prepared.samples)?), octaves);
        Ok(Self { job, recipe, classes, prepared, known, tried: Vec::new(), abreast })
    }

    /// The best of the `points` that are allowed, new, and numerically sound.
    pub(super) fn best_of(&mut self, points: &[Point]) -> Result<Option<Trial>> {
        let first = self.tried.len();
        for point in points {
            let point = self.nearest_allowed(*point);
            if !self.tried.contains(&point) {
                self.tried.push(point);
            }
        }
        let mut best: Option<Trial> = None;
        for group in self.tried[first..].chunks(self.abreast) {
            for outcome in group.par_iter().map(|&point| self.evaluate(point)).collect::<Vec<_>>() {
                match outcome {
                    Ok(trial) if best.as_ref().is_none_or(|best| trial.loss < best.loss) => {
                        best = Some(trial)
                    }
                    Ok(_) | Err(Error::NotPositiveDefinite) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(best)
    }

    /// Moves downhill from `best` for about `trials` trials, keeping a direction while it pays.
    pub(super) fn climb(&mut self, mut best: Trial, trials: usize) -> Result<Trial> {
        let (limit, mut direction, mut failures) = (self.tried.len() + trials, 0, 0);
        while self.tried.len() < limit && failures < MOVES.len() {
            let (from, loss) = (best.point, best.loss);
            let moved = |(octaves, ridge)| Point {
                octaves: from.octaves + octaves,
                ridge: from.ridge + ridge,
                ..from
            };
            let found = self.best_of(&MOVES[direction].map(moved))?;
            (best, failures) = match found {
                Some(trial) if trial.loss < loss => (trial, 0),
                _ => (best, failures + 1),
            };
            // A slight gain is taken, but the remaining trials go to other directions.
            if best.loss > 0.99 * loss {
                direction = (direction + 1) % MOVES.len();
            }
        }
        Ok(best)
    }

    fn nearest_allowed(&self, point: Point) -> Point {
        // In single precision, a small ridge or a very flat kernel would amplify rounding.
        let (widest, least) = if T::EPSILON.wide() > 1e-10 { (4, -4) } else { (7, -9) };
        let has_open_ridge = self.job.settings.ridge.is_none() && point.model != Form::Means;
        Point {
            octaves: if self.job.width_is_open { point.octaves.clamp(-20, widest) } else { 0 },
            ridge: if has_open_ridge { point.ridge.clamp(least, 5) } else { 0 },
            ..point
        }
    }

    fn evaluate(&self, point: Point) -> Result<Trial> {
        self.job.step()?;
        let (settings, classes) = (self.job.settings, self.classes);
        let ridge = settings.ridge.unwrap_or(DEFAULT_RIDGE * 4.0_f64.powi(point.ridge));
        let penalty = ridge * mean_diagonal(&self.prepared.kernel, &self.prepared.samples);
        let gram = self.gram(point.octaves)?;
        let (goals, first) =
            (Goals::of_classes(classes), gram.ncols().saturating_sub(MOST_VALIDATED));
        let validated = Vec::from_iter(first..gram.ncols());
        let fit = |solution: Solution| {
            Ok(Fit::new(Some(ridge), solution.calibrated(&validated, classes, settings.balance)?))
        };
        let fit = match point.model {
            Form::Ridge => fit(Solution::exact(gram, &goals, penalty, validated.len())?),
            Form::Hinge => fit(hinged(&gram, &goals, penalty, first, &self.job.heartbeat())?),
            Form::Means => means::fit(&gram, classes, settings.balance),
        }?;

        // Where the data cannot tell settings apart, the plainest win.
        let distance = f64::from(point.octaves.abs() + point.ridge.abs());
        let mut loss = fit.validation.brier + PULL * distance / fit.validation.samples as f64;
        if settings.image.is_some() && self.recipe.features.is_none() {
            loss *= PIXEL_HANDICAP;
        }
        Ok(Trial { recipe: self.recipe.clone(), point, fit, loss })
    }

    fn gram(&self, octaves: i32) -> Result<DMatrix<f64>> {
        let (known, shift) = (&self.known.0, octaves - self.known.1);
        if shift.abs() > DERIVED_OCTAVES {
            return gram(&self.prepared.kernel_at(octaves), &self.prepared.samples).map(widened);
        }
        const PIECE: usize = 1 << 12;
        let mut derived = zeros(known.nrows(), known.ncols());
        let pieces =
            derived.as_mut_slice().par_chunks_mut(PIECE).zip(known.as_slice().par_chunks(PIECE));
        pieces.with_min_len(128).for_each(|(out, known)| {
            out.copy_from_slice(known);
            dispatch!(|_simd| for _ in 0..shift.abs() {
                if shift > 0 {
                    out.iter_mut().for_each(|value| *value = value.sqrt());
                } else {
                    // Subnormal numbers would slow the factorisation down.
                    out.iter_mut().for_each(|it| *it = if *it > 1e-20 { *it * *it } else { 0.0 });
                }
            });
        });
        Ok(derived)
    }
}
