//! The search for a width and a ridge, on one recipe and one set of samples.

use kdict::readout::{DEFAULT_RIDGE, Fit, MOST_VALIDATED, Solution, mean_diagonal, widened};
use kdict::{Classes, ReadOut};
use kernel_core::linalg::zeros;
use kernel_core::{DMatrix, Error, Kernel, Real, Result, dispatch, gram};
use rayon::prelude::*;

use super::recipe::{Prepared, Recipe};
use super::{Job, Tunable};

/// Kernel matrices up to this many octaves apart are derived from each other by squares and roots.
const DERIVED_OCTAVES: i32 = 3;
/// The steps of a climb, as (octaves, ridge steps). The diagonal ones follow the usual valley.
const MOVES: [(i32, i32); 6] = [(-1, 0), (0, -1), (1, 0), (0, 1), (1, -1), (-1, 1)];

/// A place in the search, counted from the defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Point {
    /// The width is the mean distance, doubled this many times.
    pub(super) octaves: i32,
    /// The ridge is the default, quadrupled this many times.
    pub(super) ridge: i32,
    pub(super) hinge: bool,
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
}

impl<'a, T: Real, K: Kernel<T> + Tunable> Stage<'a, T, K> {
    /// Prepares the samples `members`, with these `classes`, for widths near `octaves`.
    pub(super) fn new(
        job: &'a Job<'a, T, K>,
        recipe: &'a Recipe,
        (members, classes): (&[usize], &'a Classes),
        octaves: i32,
    ) -> Result<Self> {
        job.step()?;
        let prepared = job.prepare(recipe, members)?;
        let known = (widened(gram(&prepared.kernel_at(octaves), &prepared.samples)?), octaves);
        Ok(Self { job, recipe, classes, prepared, known, tried: Vec::new() })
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
        for &point in &self.tried[first..] {
            match self.evaluate(point) {
                Ok(trial) if best.as_ref().is_none_or(|best| trial.loss < best.loss) => {
                    best = Some(trial)
                }
                Ok(_) | Err(Error::Numerical(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(best)
    }

    /// Moves downhill from `best` for up to `trials` trials, keeping a direction while it pays.
    pub(super) fn climb(&mut self, mut best: Trial, trials: usize) -> Result<Trial> {
        let (limit, mut direction, mut failures) = (self.tried.len() + trials, 0, 0);
        while self.tried.len() < limit && failures < MOVES.len() {
            let ((octaves, ridge), from) = (MOVES[direction], best.point);
            let next = Point { octaves: from.octaves + octaves, ridge: from.ridge + ridge, ..from };
            match self.best_of(&[next])? {
                Some(trial) if trial.loss < best.loss => {
                    // A slight gain is taken, but the remaining trials go to other directions.
                    direction =
                        (direction + usize::from(trial.loss > 0.99 * best.loss)) % MOVES.len();
                    (best, failures) = (trial, 0);
                }
                _ => (direction, failures) = ((direction + 1) % MOVES.len(), failures + 1),
            }
        }
        Ok(best)
    }

    fn nearest_allowed(&self, point: Point) -> Point {
        // In single precision, a small ridge or a very flat kernel would amplify rounding.
        let (widest, least) = if T::EPSILON.wide() > 1e-10 { (4, -4) } else { (7, -9) };
        Point {
            octaves: if self.job.width_is_open { point.octaves.clamp(-20, widest) } else { 0 },
            ridge: if self.job.settings.ridge.is_none() { point.ridge.clamp(least, 5) } else { 0 },
            ..point
        }
    }

    fn evaluate(&self, point: Point) -> Result<Trial> {
        self.job.step()?;
        let (settings, classes) = (self.job.settings, self.classes);
        let ridge = settings.ridge.unwrap_or(DEFAULT_RIDGE * 4.0_f64.powi(point.ridge));
        let penalty = ridge * mean_diagonal(&self.prepared.kernel, &self.prepared.samples);
        let mut solution =
            Solution::exact(self.gram(point.octaves)?, classes, penalty, MOST_VALIDATED)?;
        if point.hinge {
            solution = solution.hinged(
                &self.gram(point.octaves)?,
                classes,
                penalty,
                &self.job.heartbeat(),
            )?;
        }
        let fit = solution
            .calibrated(classes, ReadOut { ridge: Some(ridge), balance: settings.balance })?;

        // Where the data cannot tell settings apart, the plainest win.
        let distance = f64::from(point.octaves.abs() + point.ridge.abs());
        let mut loss = fit.validation.brier + 0.05 * distance / fit.validation.samples as f64;
        if point.hinge {
            loss *= 1.03;
        }
        if settings.image.is_some() && self.recipe.features.is_none() {
            loss *= 1.15;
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
