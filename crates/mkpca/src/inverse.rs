//! A learned map from scores back to samples.
//!
//! Noise is added to stored samples, and kernel ridge regression learns to get the samples back
//! from the noisy ones' scores. Noise shrinks a sample's Gaussian kernel values, and so its
//! projection in feature space, so the regression also sees the projection's direction.
//!
//! The map is not stored, but learned again in the same way. The outputs of stored models
//! therefore depend on every number here.

use kernel_core::linalg::{
    Cholesky, mean_column, multiply_add, multiply_add_lower, multiply_tile, widened, zeros,
};
use kernel_core::random::{Stream, stream};
use kernel_core::simd::length;
use kernel_core::{
    Basis, Columns, ColumnsMut, DMatrix, Gaussian, Kernel, Real, Result, View, batches,
};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::axes::subtract_from_columns;

/// The regression has this many Gaussian features, beside its linear ones.
const CENTRES: usize = 256;
/// It learns from this many blocks of noisy samples, each of `BLOCK`.
const BLOCKS: usize = 8;
const BLOCK: usize = 2 * CENTRES;
/// The noise's variance is a uniform number to this power, times its largest. So half of the
/// samples are nearly clean, and clean input comes back nearly as it was.
const NOISE_POWER: i32 = 6;
const RIDGE: f64 = 0.01;

/// How [`inverse_transform`](crate::KernelPcaModel::inverse_transform) finds its points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Inverse {
    /// By a map that is learned on first use, which is many times faster and mostly leaves less
    /// noise. It serves the Gaussian kernel, if the model stores at least 256 samples of at
    /// least 10 features, and has at most 256 components. Other models search.
    #[default]
    Learned,
    /// By a search for each point. See [`Preimages`](kernel_core::Preimages).
    Search,
}

#[derive(Clone, Debug)]
pub(crate) struct LearnedMap<T: Real> {
    inputs: Inputs<T>,
    centres: Basis<T, Gaussian>,
    /// A row for each feature of a sample, and a column for each of the [`regressors`].
    weights: DMatrix<T>,
}

impl<T: Real> LearnedMap<T> {
    /// Whether there are samples enough to learn from, and components few enough to learn quickly.
    pub fn is_suited((features, samples): (usize, usize), components: usize) -> bool {
        /// In fewer dimensions the search follows a thin curve or sheet more closely.
        const FEWEST_FEATURES: usize = 10;
        features >= FEWEST_FEATURES && samples >= CENTRES && (1..=CENTRES).contains(&components)
    }

    /// Learns to undo `transform`, whose scores are the projections less `offsets`.
    pub fn new(
        samples: &DMatrix<T>,
        kernel: Gaussian,
        offsets: &[f64],
        transform: &dyn Fn(&DMatrix<T>) -> Result<DMatrix<T>>,
    ) -> Result<Self> {
        // The strongest noise is as long as the kernel's reach, or the distance between samples.
        let gamma = kernel.gamma().max(Gaussian::default().fit(samples.whole())?.gamma());
        let (mut random, mean) = (stream(0, 0), mean_column(samples));
        let mut draw = || -> Result<_> {
            let (mut clean, noisy) = draw_block(samples, gamma.recip(), &mut random);
            subtract_from_columns(&mut clean, &mean);
            Ok((widened(clean), transform(&noisy)?))
        };

        let (_, scores) = draw()?;
        let inputs = Inputs::new(offsets, &scores);
        let centres = Basis::new(&Gaussian::default(), inputs.of(scores.columns(0, CENTRES)))?;
        let size = CENTRES + centres.samples().nrows() + 1;
        let (mut gram, mut sums) = (DMatrix::identity(size, size) * RIDGE, zeros(size, mean.len()));
        for _ in 0..BLOCKS {
            let (clean, scores) = draw()?;
            let regressors = widened(regressors(&centres, &inputs.of(scores.whole()))?);
            multiply_add_lower(&mut gram, 1.0, &regressors, regressors.t());
            multiply_add(&mut sums, 1.0, &regressors, clean.t());
        }
        Cholesky::new(gram)?.solve(&mut sums);
        let mut weights = sums.transpose().map(T::of);
        weights.col_mut(size - 1).iter_mut().zip(mean).for_each(|(weight, mean)| *weight += mean);
        Ok(Self { inputs, centres, weights })
    }

    /// The points for checked `scores`.
    pub fn apply(&self, scores: View<T>) -> Result<DMatrix<T>> {
        batches::columns(scores, self.weights.nrows(), &|scores, mut out| {
            let regressors = regressors(&self.centres, &self.inputs.of(scores))?;
            multiply_tile(&mut out, false, &self.weights, &regressors);
            Ok(())
        })
    }
}

/// What the regression sees of some scores: the direction of the projection, and the scores.
#[derive(Clone, Debug)]
struct Inputs<T> {
    offsets: Vec<T>,
    /// The mean length of a projection, which the scores are divided by.
    unit: T,
}

impl<T: Real> Inputs<T> {
    fn new(offsets: &[f64], scores: &DMatrix<T>) -> Self {
        let offsets: Vec<T> = offsets.iter().map(|&offset| T::of(offset)).collect();
        let projections = scores.map_with_location(|axis, _, score| score + offsets[axis]);
        let total: T = projections.column_iter().map(|projection| projection.norm()).sum();
        Self { offsets, unit: (total / T::count(scores.ncols())).max(T::EPSILON) }
    }

    fn of(&self, scores: View<T>) -> DMatrix<T> {
        let mut inputs = zeros(2 * scores.nrows(), scores.ncols());
        for index in 0..scores.ncols() {
            let (direction, scaled) = inputs.col_mut(index).split_at_mut(scores.nrows());
            for (axis, &score) in scores.col(index).iter().enumerate() {
                (direction[axis], scaled[axis]) = (score + self.offsets[axis], score / self.unit);
            }
            let shrink = length(direction).max(self.unit * T::EPSILON).recip();
            direction.iter_mut().for_each(|value| *value *= shrink);
        }
        inputs
    }
}

/// For each column of `inputs`: its kernel values with the centres, itself, and 1.
fn regressors<T: Real>(centres: &Basis<T, Gaussian>, inputs: &DMatrix<T>) -> Result<DMatrix<T>> {
    centres.check(inputs)?;
    let mut out = DMatrix::from_element(CENTRES + inputs.nrows() + 1, inputs.ncols(), T::ONE);
    centres.cross_into(inputs, &mut out.rows_mut(0, CENTRES));
    out.rows_mut(CENTRES, inputs.nrows()).assign(inputs);
    Ok(out)
}

/// Some of the samples, and the same with noise whose squared length averages up to `most`.
fn draw_block<T: Real>(
    samples: &DMatrix<T>,
    most: f64,
    random: &mut Stream,
) -> (DMatrix<T>, DMatrix<T>) {
    let mut uniform = || random.random::<f64>();
    let drawn: Vec<usize> =
        (0..BLOCK).map(|_| (uniform() * samples.ncols() as f64) as usize).collect();
    let clean = samples.gather(&drawn);
    let mut noisy = clean.clone();
    for mut sample in noisy.column_iter_mut() {
        // A uniform number has a variance of a twelfth of its range squared.
        let range = (12.0 * most * uniform().powi(NOISE_POWER) / samples.nrows() as f64).sqrt();
        sample.iter_mut().for_each(|value| *value += T::of(range * (uniform() - 0.5)));
    }
    (clean, noisy)
}
