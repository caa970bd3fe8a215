//! A fitted kernel PCA.

use std::fmt;
use std::sync::OnceLock;

use kernel_core::kernel::Form;
use kernel_core::linalg::product;
use kernel_core::simd::dot;
use kernel_core::{
    Basis, Columns, DMatrix, Error, Expansion, Kernel, Preimages, Real, Result, WaveletKernel,
    check,
};
use serde::{Deserialize, Serialize};

use crate::axes::{Axes, subtract_from_columns, top_rows};
use crate::inverse::{Inverse, LearnedMap};
use crate::sparse::SparseAxes;

/// How a model was fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Exactly, from the kernel matrix.
    KernelMatrix,
    /// Exactly, as ordinary PCA.
    Linear,
    /// Exactly and in linear time, from the sparse features of a wavelet kernel.
    WaveletFeatures,
    /// Approximately and in linear time, within the span of some landmarks.
    Landmarks,
}

impl Method {
    /// Whether the components are those of the whole kernel matrix.
    pub fn is_exact(self) -> bool {
        self != Self::Landmarks
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::KernelMatrix => "exact, from the kernel matrix",
            Self::Linear => "exact, as ordinary PCA",
            Self::WaveletFeatures => "exact, from sparse wavelet features",
            Self::Landmarks => "approximate, from landmarks",
        })
    }
}

/// All of a [`KernelPcaModel`] but its kernel and its two matrices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// How the model was fitted, which gives the matrices their meaning.
    pub method: Method,
    /// The number of training samples.
    pub training_samples: usize,
    /// The eigenvalues of the components, falling.
    pub eigenvalues: Vec<f64>,
    /// The trace of the centred kernel matrix.
    pub centred_trace: f64,
    /// See [`KernelPcaModel::negative_eigenvalue`].
    pub negative_eigenvalue: Option<f64>,
    /// The inner products of the training mean with each axis, and last with itself.
    pub offsets: Vec<f64>,
}

/// A [`KernelPcaModel`] as plain data, for storing it.
#[derive(Clone, Debug, PartialEq)]
pub struct Parts<T: Real, K> {
    /// The fitted kernel.
    pub kernel: K,
    /// The numbers that are not in a matrix.
    pub summary: Summary,
    /// By [`Method`]: the training samples, their mean, samples from every occupied cell, or the
    /// landmarks.
    pub samples: DMatrix<T>,
    /// A column for each axis, then one for the mean. By [`Method`], the rows stand for those
    /// samples, for coordinates, for the samples' wavelet features in order of first use, or for
    /// the landmarks.
    pub weights: DMatrix<T>,
    /// How scores are turned back into points.
    pub inverse: Inverse,
}

/// The principal axes of some samples in a kernel's feature space.
#[derive(Clone, Debug)]
pub struct KernelPcaModel<T: Real, K> {
    kernel: K,
    axes: Axes<T, K>,
    summary: Summary,
    inverse: Inverse,
    /// The two ways back, each prepared on first use.
    map: OnceLock<LearnedMap<T>>,
    preimages: OnceLock<Preimages<T, K>>,
}

impl<T: Real, K: Kernel<T>> KernelPcaModel<T, K> {
    pub(crate) fn new(kernel: K, axes: Axes<T, K>, summary: Summary) -> Self {
        let (map, preimages) = (OnceLock::new(), OnceLock::new());
        Self { kernel, axes, summary, inverse: Inverse::default(), map, preimages }
    }

    /// Sets how [`inverse_transform`](Self::inverse_transform) finds its points.
    pub fn with_inverse(self, inverse: Inverse) -> Self {
        Self { inverse, ..self }
    }

    /// The scores of `samples`: a row for each component, a column for each sample.
    pub fn transform(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        Ok(top_rows(self.centred_responses(samples)?, self.components()))
    }

    /// The points that `scores` stand for. After [`transform`](Self::transform), this removes the
    /// noise that lies outside the components. [`Inverse`] says how the points are found.
    pub fn inverse_transform(&self, scores: &impl Columns<T>) -> Result<DMatrix<T>> {
        let components = self.components();
        check::size("scores per sample", components, scores.whole().nrows())?;
        check::values("scores", scores)?;
        match self.learned_map()? {
            Some(map) => map.apply(scores.whole()),
            None => self.search(scores.copied().insert_row(components, T::ONE)),
        }
    }

    /// The learned way back, if this model takes it.
    fn learned_map(&self) -> Result<Option<&LearnedMap<T>>> {
        let (samples, components) = (self.axes.samples(), self.components());
        let (Inverse::Learned, Form::Gaussian(kernel)) = (self.inverse, self.kernel.form()) else {
            return Ok(None);
        };
        if self.map.get().is_none() && LearnedMap::<T>::is_suited(samples.shape(), components) {
            let offsets = &self.summary.offsets[..components];
            let map = LearnedMap::new(samples, kernel, offsets, &|noisy| self.transform(noisy))?;
            self.map.get_or_init(|| map);
        }
        Ok(self.map.get())
    }

    /// Pre-images of the combinations of the axes and the mean that `weights` give.
    fn search(&self, weights: DMatrix<T>) -> Result<DMatrix<T>> {
        if let Some(preimages) = self.preimages.get() {
            return preimages.find(&weights);
        }
        let preimages = match &self.axes {
            Axes::Linear { mean, directions } => {
                let mut points = product(directions, &weights);
                subtract_from_columns(&mut points, (-mean).as_slice());
                return Ok(points);
            }
            Axes::Samples(expansion) => Preimages::new(expansion)?,
            Axes::Sparse(axes) => {
                let basis = Basis::new(&self.kernel, axes.samples().clone())?;
                Preimages::from_products(basis, axes.responses(axes.samples().whole())?)?
            }
        };
        self.preimages.get_or_init(|| preimages).find(&weights)
    }

    /// Each sample's squared distance, in feature space, from its projection on the components.
    /// It is large for samples that are unlike the training data.
    pub fn reconstruction_errors(&self, samples: &impl Columns<T>) -> Result<Vec<T>> {
        let (responses, components) = (self.centred_responses(samples)?, self.components());
        let mean_length = T::of(self.summary.offsets[components]);
        let error = |index| {
            let (scores, along_mean) = responses.col(index).split_at(components);
            let length = self.axes.squared_length(&self.kernel, samples.col(index));
            let from_mean = length - mean_length - along_mean[0] - along_mean[0];
            (from_mean - dot(scores, scores)).max(T::ZERO)
        };
        Ok((0..responses.ncols()).map(error).collect())
    }

    /// The inner products of Φ(x) − mean with the axes and the mean.
    fn centred_responses(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        let mut responses = self.axes.responses(samples.whole())?;
        let offsets: Vec<T> = self.summary.offsets.iter().map(|&offset| T::of(offset)).collect();
        subtract_from_columns(&mut responses, &offsets);
        Ok(responses)
    }

    /// The number of components, which is less than was asked if the data has no more.
    pub fn components(&self) -> usize {
        self.summary.eigenvalues.len()
    }

    /// The number of features in a sample.
    pub fn features(&self) -> usize {
        self.axes.samples().nrows()
    }

    /// The fitted kernel.
    pub fn kernel(&self) -> &K {
        &self.kernel
    }

    /// How the model was fitted.
    pub fn method(&self) -> Method {
        self.summary.method
    }

    /// The number of landmarks, unless the model is exact.
    pub fn landmarks(&self) -> Option<usize> {
        (!self.method().is_exact()).then(|| self.axes.samples().ncols())
    }

    /// The components' eigenvalues in the centred kernel matrix, falling.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.summary.eigenvalues
    }

    /// The variance of each component's training scores: its eigenvalue over the number of samples.
    pub fn explained_variance(&self) -> Vec<f64> {
        self.eigenvalues_over(self.summary.training_samples as f64)
    }

    /// Each component's share of all the variance in feature space.
    pub fn explained_variance_ratio(&self) -> Vec<f64> {
        // Negative eigenvalues lower the trace, and no share may pass 1.
        self.eigenvalues_over(self.summary.centred_trace.max(self.eigenvalues().iter().sum()))
    }

    fn eigenvalues_over(&self, divisor: f64) -> Vec<f64> {
        self.eigenvalues().iter().map(|value| value / divisor).collect()
    }

    /// The most negative eigenvalue that the fit met, which shows that the kernel is no Mercer
    /// kernel. It is never used. On a large matrix it is an estimate, and the true one may be lower.
    pub fn negative_eigenvalue(&self) -> Option<f64> {
        self.summary.negative_eigenvalue
    }

    /// The model as plain data.
    pub fn to_parts(&self) -> Parts<T, K> {
        Parts {
            kernel: self.kernel.clone(),
            summary: self.summary.clone(),
            samples: self.axes.samples().clone(),
            weights: self.axes.weights(),
            inverse: self.inverse,
        }
    }

    /// The model that [`to_parts`](Self::to_parts) took apart, to the bit. Parts that do not belong
    /// together are refused.
    pub fn from_parts(parts: Parts<T, K>) -> Result<Self> {
        let Parts { kernel, summary, samples, weights, inverse } = parts;
        summary.check()?;
        check::size("columns of weights", summary.offsets.len(), weights.ncols())?;
        check::finite("weights", &weights)?;
        let kernel = Basis::fit_kernel(&kernel, &samples)?;
        let axes = match (summary.method, kernel.form()) {
            (Method::KernelMatrix | Method::Landmarks, _) => {
                Axes::Samples(Expansion::new(Basis::new(&kernel, samples)?, Some(weights))?)
            }
            (Method::Linear, Form::Linear) => {
                check::size("columns in the mean", 1, samples.ncols())?;
                check::size("rows of weights", samples.nrows(), weights.nrows())?;
                Axes::Linear { mean: samples, directions: weights }
            }
            (Method::WaveletFeatures, Form::Wavelet(wavelet)) => {
                Axes::Sparse(SparseAxes::from_parts(wavelet, samples, &weights)?)
            }
            (method, _) => return Err(Error::setting("the method", method, "one for this kernel")),
        };
        Ok(Self::new(kernel, axes, summary).with_inverse(inverse))
    }
}

impl<T: Real> KernelPcaModel<T, WaveletKernel> {
    /// The kernel's level.
    pub fn level(&self) -> i32 {
        self.kernel.level.unwrap_or(0)
    }

    /// Whether the cells are so small that the training samples hardly overlap. The components then
    /// pick out chance clumps of a few samples, and nearly all new samples get the same scores.
    ///
    /// The largest eigenvalue over the mean one is about the number of samples in the largest
    /// clump. Among N samples that seldom meet, chance makes clumps of up to about ln N.
    pub fn is_too_fine(&self) -> bool {
        let count = self.summary.training_samples as f64;
        // A clump that holds a quarter of the samples is structure, however few they are.
        let by_chance = count.ln().min(count / 4.0);
        let share = self.explained_variance_ratio().first().copied();
        // Samples that overlap much have a long mean, however even their spectrum is.
        let mean_length = self.summary.offsets[self.components()];
        let are_apart = count * mean_length < self.summary.centred_trace;
        are_apart && share.is_some_and(|share| share * (count - 1.0) < by_chance)
    }
}

impl Summary {
    fn check(&self) -> Result<()> {
        check::at_least_one("the number of training samples", self.training_samples)?;
        check::size("offsets", self.eigenvalues.len() + 1, self.offsets.len())?;
        self.eigenvalues.iter().try_for_each(|&value| check::positive("an eigenvalue", value))?;
        check::non_negative("the centred trace", self.centred_trace)?;
        check::finite("offsets", &DMatrix::from_column_slice(1, self.offsets.len(), &self.offsets))
    }
}
