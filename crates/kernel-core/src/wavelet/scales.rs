//! Learning which levels matter, by marginal likelihood.
//!
//! The targets are taken as a Gaussian process under a [`LevelSum`], plus noise. The likelihood of
//! all samples would take cubic time, so that of many small blocks is maximised. Blocks of near
//! neighbours show the fine levels, and blocks from thinner and thinner samples the coarse ones.

use nalgebra::DMatrix;
use rand::seq::{SliceRandom, index};
use serde::{Deserialize, Serialize};

use super::averaged::Profile;
use super::tensor::LEVEL_LIMIT;
use super::{LevelSum, Wavelet};
use crate::linalg::{Cholesky, multiply_add, product, symmetric_product, widened, zeros};
use crate::random::{Stream, stream};
use crate::simd::{add_combination, dot};
use crate::{Columns, ColumnsMut, Observer, Real, Result, Silent, check, parallel};

/// The most samples that are looked at. Kernel ridge is seldom fitted to more.
const POOL: usize = 16_384;
/// The most samples in a block.
const BLOCK: usize = 128;
/// The most blocks from the whole pool. Each thinner sample gives half as many as the last.
const MOST_BLOCKS: usize = 24;
/// Each thinner sample is this many times smaller.
const THINNING: usize = 6;
/// The most levels to weigh, which span a ratio of 500,000 in scale.
const MOST_WEIGHED: usize = 20;
/// Later steps change the weights of levels that overlap, and hardly the kernel.
const STEPS: usize = 24;
/// The least ridge, which keeps kernel ridge well conditioned on targets without noise.
const LEAST_RIDGE: f64 = 1e-7;

/// Learns a [`LevelSum`] and a ridge for kernel ridge regression.
///
/// Past one look at the input, time and memory do not grow with the number of samples. One set
/// of levels serves all features, so scale those whose units differ.
///
/// ```
/// use kernel_core::{DMatrix, Scales};
///
/// let x = DMatrix::from_fn(1, 600, |_, index| index as f64 / 10.0);
/// let learned = Scales::default().fit(&x, &x.map(|x| x.sin().signum()), None)?;
/// for ((level, _), share) in learned.kernel.levels().zip(&learned.shares) {
///     println!("cells of width {}: {:.0}%", 2_f64.powi(level), 100.0 * share);
/// }
/// assert!(learned.noise_share < 0.05);
/// # Ok::<(), kernel_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scales {
    /// The family. The default is Haar's, whose kernel is by far the fastest.
    pub wavelet: Wavelet,
    /// Seeds the choice of blocks.
    pub seed: u64,
}

/// What [`Scales`] learns. It is plain data, and the kernel is checked wherever it is used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearnedScales {
    /// The kernel. Its weights sum to 1, and so its diagonal is 1.
    pub kernel: LevelSum,
    /// To be added to the diagonal of the kernel matrix, divided by each sample's weight.
    pub ridge: f64,
    /// The share of the targets' variance that each level accounts for, from fine to coarse.
    /// Unlike a weight, it leaves out the part of a coarse level that is constant over the data.
    pub shares: Vec<f64>,
    /// The share that is left: noise, and detail finer than the samples resolve.
    pub noise_share: f64,
}

impl Default for Scales {
    fn default() -> Self {
        Self::new(Wavelet::haar())
    }
}

impl Scales {
    /// The settings for one family.
    pub fn new(wavelet: Wavelet) -> Self {
        Self { wavelet, seed: 0 }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Learns from `samples` and `targets`, which both have a column for each sample.
    ///
    /// The outputs share the kernel, and each counts in proportion to its variance. A sample of
    /// weight w counts as the mean of w observations.
    ///
    /// # Errors
    /// Those of [`check::supervised`].
    pub fn fit<T: Real>(
        &self,
        samples: &impl Columns<T>,
        targets: &impl Columns<T>,
        weights: Option<&[T]>,
    ) -> Result<LearnedScales> {
        self.fit_observed(samples, targets, weights, &Silent)
    }

    /// [`fit`](Self::fit), reporting to an observer that may cancel it.
    ///
    /// # Errors
    /// Those of [`fit`](Self::fit), and `Cancelled`.
    pub fn fit_observed<T: Real>(
        &self,
        samples: &impl Columns<T>,
        targets: &impl Columns<T>,
        weights: Option<&[T]>,
        observer: &dyn Observer,
    ) -> Result<LearnedScales> {
        let weights = check::supervised(samples, targets, weights)?;
        let mut random = stream(self.seed, 0);
        let counted: Vec<usize> = (0..weights.len()).filter(|&at| weights[at] > 0.0).collect();
        let drawn = index::sample(&mut random, counted.len(), counted.len().min(POOL));
        let drawn: Vec<usize> = drawn.iter().map(|place| counted[place]).collect();
        let pool = Pool::new(
            widened(samples.gather(&drawn)),
            widened(targets.gather(&drawn)),
            drawn.iter().map(|&at| weights[at]).collect(),
        );
        self.learn(&pool, &mut random, observer)
    }

    fn learn(
        &self,
        pool: &Pool,
        random: &mut Stream,
        observer: &dyn Observer,
    ) -> Result<LearnedScales> {
        let members = pool.blocks(random);
        let levels = pool.levels(&members[..members.len().min(MOST_BLOCKS)]);
        let block = |members: &Vec<usize>| Block::new(pool, members, &self.wavelet, &levels);
        let blocks: Vec<Block> = parallel::map(&members, block);

        // The variance of each level, and last that of the noise.
        let mut variances: Vec<f64> =
            (0..levels.len()).rev().map(|depth| 0.3 * 0.6_f64.powi(depth as i32)).collect();
        variances.push(0.1);
        for step in 0..if pool.targets.amax() > 0.0 { STEPS } else { 0 } {
            observer.report("weighing levels", step, STEPS)?;
            improve(&mut variances, &blocks)?;
        }

        let (noise, variances) = (variances[levels.len()], &variances[..levels.len()]);
        let total: f64 = variances.iter().sum();
        // The last block is drawn evenly from all samples.
        let even = &blocks[blocks.len() - 1];
        let varying = |(level, variance): (usize, &f64)| variance * even.spread(level);
        let parts: Vec<f64> = variances.iter().enumerate().map(varying).collect();
        let all = parts.iter().sum::<f64>() + noise;
        Ok(LearnedScales {
            kernel: LevelSum {
                wavelet: self.wavelet.clone(),
                finest: levels[0],
                weights: variances.iter().map(|variance| variance / total).collect(),
            },
            ridge: noise / total * pool.mean_weight,
            shares: parts.iter().map(|part| part / all).collect(),
            noise_share: noise / all,
        })
    }
}

/// One step of MacKay's fixed point. With C the covariance of the targets y and K a part of it,
/// the likelihood is level along K's variance where yᵀC⁻¹KC⁻¹y equals the trace of C⁻¹K.
fn improve(variances: &mut [f64], blocks: &[Block]) -> Result<()> {
    /// A variance stays within this factor of its last value, and so above zero.
    const MOST_CHANGE: f64 = 8.0;
    let sides = parallel::try_map(blocks, |block| block.sides(variances))?;
    for (part, variance) in variances.iter_mut().enumerate() {
        let [found, expected] =
            [0, 1].map(|side| sides.iter().map(|it| it[part][side]).sum::<f64>());
        *variance *= (found / expected).clamp(MOST_CHANGE.recip(), MOST_CHANGE);
    }
    if let [levels @ .., noise] = variances {
        *noise = noise.max(LEAST_RIDGE * levels.iter().sum::<f64>());
    }
    Ok(())
}

/// Samples in random order. Their targets have mean 0 and variance 1, and their weights mean 1.
struct Pool {
    samples: DMatrix<f64>,
    targets: DMatrix<f64>,
    weights: Vec<f64>,
    /// The mean of the weights as they were given.
    mean_weight: f64,
}

impl Pool {
    fn new(samples: DMatrix<f64>, mut targets: DMatrix<f64>, mut weights: Vec<f64>) -> Self {
        let count = weights.len() as f64;
        let mean_weight: f64 = weights.iter().map(|weight| weight / count).sum();
        weights.iter_mut().for_each(|weight| *weight /= mean_weight);
        for mut output in targets.row_iter_mut() {
            output.add_scalar_mut(-output[0]);
            let sum: f64 = output.iter().zip(&weights).map(|(value, weight)| value * weight).sum();
            output.add_scalar_mut(-sum / count);
        }
        targets /= targets.amax().max(f64::MIN_POSITIVE);
        targets /= (targets.norm() / (targets.len() as f64).sqrt()).max(f64::MIN_POSITIVE);
        Self { samples, targets, weights, mean_weight }
    }

    /// The members of each block, from the densest to the thinnest.
    fn blocks(&self, random: &mut Stream) -> Vec<Vec<usize>> {
        let (mut blocks, mut count, mut most) = (Vec::new(), self.weights.len(), MOST_BLOCKS);
        while count > BLOCK {
            let mut parts = Vec::new();
            self.halve(&mut (0..count).collect::<Vec<_>>(), &mut parts);
            parts.shuffle(random);
            blocks.extend(parts.into_iter().take(most));
            (count, most) = (count / THINNING, most.div_ceil(2));
        }
        blocks.push((0..self.weights.len().min(BLOCK)).collect());
        blocks
    }

    /// Cuts `members` across their widest feature until each part is a block.
    fn halve(&self, members: &mut [usize], parts: &mut Vec<Vec<usize>>) {
        if members.len() <= BLOCK {
            return parts.push(members.to_vec());
        }
        let extents = (0..self.samples.nrows()).map(|feature| self.extent(feature, members));
        let widest = extents.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |it| it.0);
        let value = |member: &usize| self.samples[(widest, *member)];
        let middle = members.len() / 2;
        members.select_nth_unstable_by(middle, |a, b| value(a).total_cmp(&value(b)));
        let (low, high) = members.split_at_mut(middle);
        self.halve(low, parts);
        self.halve(high, parts);
    }

    /// The range of a feature among `members`, without the outermost fiftieth on each side.
    fn extent(&self, feature: usize, members: &[usize]) -> f64 {
        let mut values: Vec<f64> = members.iter().map(|&at| self.samples[(feature, at)]).collect();
        let (outer, last) = (values.len() / 50, values.len() - 1);
        let mut ranked = |rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
        ranked(last - outer) - ranked(outer)
    }

    /// The levels from the spacing of near neighbours in `blocks` up to twice the data's extent.
    fn levels(&self, blocks: &[Vec<usize>]) -> Vec<i32> {
        /// The samples of a block whose nearest neighbour is looked for.
        const PROBES: usize = 16;
        let gap = |a: usize, b: usize| {
            let pairs = self.samples.col(a).iter().zip(self.samples.col(b));
            pairs.fold(0.0, |widest, (a, b)| (a - b).abs().max(widest))
        };
        let nearest = |own: usize, block: &[usize]| {
            block.iter().map(|&other| gap(own, other)).filter(|&gap| gap > 0.0).reduce(f64::min)
        };
        let mut spacings: Vec<f64> = (blocks.iter())
            .flat_map(|block| block.iter().take(PROBES).filter_map(|&own| nearest(own, block)))
            .collect();
        spacings.sort_by(f64::total_cmp);
        let spacing = spacings.get(spacings.len() / 4).copied().unwrap_or(1.0);

        let all: Vec<usize> = (0..self.weights.len()).collect();
        let extents = (0..self.samples.nrows()).map(|feature| self.extent(feature, &all));
        let level = |width: f64| (width.log2().ceil() as i32).clamp(-LEVEL_LIMIT, LEVEL_LIMIT);
        (level(2.0 * spacing)..=level(2.0 * extents.fold(spacing, f64::max)))
            .take(MOST_WEIGHED)
            .collect()
    }
}

/// Some samples, whose likelihood is taken as independent of the others'.
struct Block {
    /// The kernel matrix of each level.
    levels: Vec<DMatrix<f64>>,
    /// One over each sample's weight.
    noise: Vec<f64>,
    /// A column for each output.
    targets: DMatrix<f64>,
}

impl Block {
    fn new(pool: &Pool, members: &[usize], wavelet: &Wavelet, levels: &[i32]) -> Self {
        let (samples, size) = (pool.samples.gather(members), members.len());
        let matrix = |&level: &i32| {
            let prepared =
                Profile::new(wavelet, [(level, 1.0)].into_iter()).prepare(samples.whole());
            let mut matrix = zeros(size, size);
            prepared.against(samples.whole())(0..size, 0..size, matrix.whole_mut());
            matrix
        };
        Self {
            levels: levels.iter().map(matrix).collect(),
            // The floor keeps the noise of a nearly weightless sample finite.
            noise: members.iter().map(|&at| pool.weights[at].max(f64::EPSILON).recip()).collect(),
            targets: pool.targets.gather(members).transpose(),
        }
    }

    /// Both sides of the equation in [`improve`], for each level and last for the noise.
    fn sides(&self, variances: &[f64]) -> Result<Vec<[f64; 2]>> {
        let (size, outputs) = self.targets.shape();
        let mut covariance = zeros(size, size);
        let terms = variances.iter().zip(&self.levels).map(|(&it, level)| (it, level.as_slice()));
        add_combination(covariance.as_mut_slice(), terms);
        for (at, noise) in self.noise.iter().enumerate() {
            covariance[(at, at)] += variances[self.levels.len()] * noise;
        }
        let root = Cholesky::new(covariance)?.inverse_lower();
        let inverse = symmetric_product(root.t(), &root);
        let solved = product(&inverse, &self.targets);
        let mut squares = zeros(size, size);
        multiply_add(&mut squares, 1.0 / outputs as f64, &solved, solved.t());

        let both = [&squares, &inverse];
        let level = |matrix: &DMatrix<f64>| both.map(|it| dot(it.as_slice(), matrix.as_slice()));
        let noise = both.map(|it| dot(it.diagonal().as_slice(), &self.noise));
        Ok(self.levels.iter().map(level).chain([noise]).collect())
    }

    /// The variance over these samples that a level of unit weight gives, on average.
    fn spread(&self, level: usize) -> f64 {
        (1.0 - self.levels[level].mean()).max(0.0)
    }
}
