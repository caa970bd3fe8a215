//! The read-out on landmarks, in blocks.
//!
//! A small pilot model first finds the samples that are hard to classify. Landmarks drawn from
//! those do the work of about twice as many uniform ones.

use kdict::ridge::{Goals, Moments, Solution, best_ridge, mean_diagonal};
use kdict::{Classes, Dictionary};
use kernel_core::linalg::widened;
use kernel_core::preprocess::Step;
use kernel_core::random::{stream, weighted_draw};
use kernel_core::{
    Basis, Columns, DMatrix, Expansion, Kernel, Landmarks, Real, Result, Route, Sampler,
};

use super::fit::{DEFAULT_RIDGE, Fit, MOST_VALIDATED};
use super::sample::ranked;
use super::stage::Trial;
use super::{Job, Outcome, Tunable};
use crate::Chain;
use crate::folds::pick;

/// The pilot has this many times fewer landmarks than the model, and this many times more samples.
const PILOT: usize = 6;
/// Wide image features are cut to this many principal components, for a far quicker, smaller model.
const COMPONENTS: usize = 512;
/// Each class has this many samples in the pilot before any class has more.
const FEWEST_IN_PILOT: usize = 8;

/// The memory of a fit on `count` landmarks, in bytes, for samples of up to `widest` values.
pub(super) fn bytes<T>(count: usize, samples: usize, widest: usize, classes: usize) -> u64 {
    let pool = (PILOT * count).min(samples);
    let pilot = Moments::bytes(count.div_ceil(PILOT), pool, pool, classes);
    let drawing = Landmarks::new(count).workspace(candidates(count)) * size_of::<T>() as u64;
    let fitting = Moments::bytes(count, samples, validated(count, samples), classes);
    // The candidates and a block of samples each exist in several layouts at once.
    let copies = (6 * count + 4 * Moments::BLOCK.min(samples)) * widest * size_of::<T>();
    // Orders and classes take a few numbers for each sample.
    let held = pilot.max(drawing).max(fitting) + copies as u64 + 64 * samples as u64;
    // The allocator keeps some of what earlier stages have freed.
    held + held / 5
}

fn candidates(count: usize) -> usize {
    count + count / 4
}

/// How many samples to validate on. They are no landmarks, unless few others are left.
fn validated(count: usize, samples: usize) -> usize {
    MOST_VALIDATED.min(if count >= samples { samples } else { samples.div_ceil(4) })
}

/// Fitted stages before the kernel, applied a block at a time so that no copy of the data is made.
struct Blocks<'a, T: Real, K> {
    job: &'a Job<'a, T, K>,
    preprocessor: Chain<T>,
    kernel: K,
    /// The mean k(x, x).
    unit: f64,
    /// The ridge that the search arrived at.
    ridge: f64,
}

impl<T: Real, K: Kernel<T> + Tunable> Job<'_, T, K> {
    /// The model with the settings of `trial`, to whose recipe it may add a projection.
    pub(super) fn fit_on_landmarks(
        &self,
        trial: &mut Trial,
        landmarks: Landmarks,
    ) -> Result<Outcome<T, K>> {
        let (count, mut order) = (landmarks.count, ranked(&self.classes, self.settings.seed));
        let mut fitted_on = count.max(Moments::BLOCK);
        let is_wide = trial.recipe.features.is_some_and(|it| it.outputs() > 2 * COMPONENTS);
        if is_wide && count > 4 * COMPONENTS && self.settings.steps.is_none() && self.width_is_open
        {
            trial.recipe.steps.push(Step::Pca {
                components: COMPONENTS,
                whiten: false,
                centre: true,
            });
            fitted_on = 4 * COMPONENTS;
        }
        let some: Vec<usize> = order.iter().take(fitted_on).map(|it| it.0).collect();
        let blocks = {
            let prepared = self.prepare(&trial.recipe, &some)?;
            Blocks {
                job: self,
                kernel: prepared.kernel_at(trial.point.octaves),
                unit: mean_diagonal(&prepared.kernel, &prepared.samples),
                preprocessor: prepared.preprocessor,
                ridge: trial.fit.ridge.unwrap_or(DEFAULT_RIDGE),
            }
        };

        order.sort_by_key(|&(_, rank)| rank.min(FEWEST_IN_PILOT));
        let order: Vec<usize> = order.into_iter().map(|(sample, _)| sample).collect();
        let (others, validated) = order.split_at(order.len() - validated(count, order.len()));
        let pool = &order[..others.len().min(PILOT * count).max(count)];
        let chosen = match landmarks.sampler {
            Sampler::PivotedCholesky if pool.len() > candidates(count) => {
                blocks.hardest(pool, count)?
            }
            Sampler::PivotedCholesky => pool.to_vec(),
            Sampler::Uniform => pool[..count].to_vec(),
        };
        let (seed, observer) = (self.settings.seed, self.observer);
        let (basis, _) =
            landmarks.select(&blocks.kernel, &blocks.samples(&chosen)?, seed, observer)?;

        let all = basis.samples().ncols();
        let sizes = match self.settings.route {
            Route::Automatic => vec![all.div_ceil(4), all.div_ceil(2), all],
            _ => vec![all],
        };
        let everything: Vec<usize> = (0..order.len()).collect();
        let steps = if all > 2000 { 1 } else { 5 };
        let fit = blocks.fit(&basis, (&everything, &self.classes), validated, &sizes, steps)?;
        let kept =
            Basis::new(&blocks.kernel, basis.samples().columns(0, fit.weights.nrows()).copied())?;
        let count = kept.samples().ncols();
        let dictionary = Dictionary::from_parts(vec![Expansion::new(kept, None)?], Some(count))?;
        self.read_out(fit, blocks.preprocessor, dictionary, false)
    }
}

impl<T: Real, K: Kernel<T> + Tunable> Blocks<'_, T, K> {
    fn samples(&self, members: &[usize]) -> Result<DMatrix<T>> {
        self.preprocessor.transform(&self.job.samples.gather(members))
    }

    /// The read-out on `basis` for the samples `members`. `validated` has places among them.
    fn fit(
        &self,
        basis: &Basis<T, K>,
        (members, classes): (&[usize], &Classes),
        validated: &[usize],
        sizes: &[usize],
        ridge_steps: usize,
    ) -> Result<Fit> {
        let responses = |block: &[usize]| {
            let samples = self.samples(&pick(members, block))?;
            basis.check(&samples).map(|()| widened(basis.cross(&samples)))
        };
        let (settings, observer) = (self.job.settings, self.job.observer);
        let (goals, gram) = (Goals::of_classes(classes), widened(basis.gram()));
        let moments = Moments::new(&goals, validated, &responses, observer)?;
        let attempt = |ridge: f64| {
            let judge = |solution: Solution| {
                let fit = solution.calibrated(validated, classes, settings.balance)?;
                Ok((fit.1.validation.brier, Fit::new(Some(ridge), fit)))
            };
            moments.solve(&gram, ridge * self.unit, sizes)?.into_iter().map(judge).collect()
        };
        best_ridge(
            settings.ridge.map_or((self.ridge, ridge_steps), |it| (it, 0)),
            attempt,
            observer,
        )
    }

    /// Candidates for `count` landmarks, drawn from `pool` in proportion to the probability that a
    /// pilot model withholds from their classes.
    fn hardest(&self, pool: &[usize], count: usize) -> Result<Vec<usize>> {
        let size = count.div_ceil(PILOT);
        let basis = Basis::new(&self.kernel, self.samples(&pool[pool.len() - size..])?)?;
        let (classes, all) = (self.job.classes_of(pool)?, (0..pool.len()).collect::<Vec<_>>());
        let misses = self.fit(&basis, (pool, &classes), &all, &[size], 0)?.misses;

        // Easy samples keep some chance, since their regions must be covered too.
        let floor = 0.1 * misses.iter().sum::<f64>() / misses.len() as f64 + f64::EPSILON;
        let weighted = pool.iter().zip(misses).map(|(&sample, miss)| (sample, miss + floor));
        Ok(weighted_draw(weighted, candidates(count), &mut stream(self.job.settings.seed, 2)))
    }
}
