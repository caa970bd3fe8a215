//! The settings of kernel PCA.

use kernel_core::{
    Basis, Columns, DEFAULT_MEMORY, Kernel, Observer, Real, Result, Route, View, batches, check,
};
use serde::{Deserialize, Serialize};

use crate::KernelPcaModel;
use crate::solve::{Problem, solve};

/// The settings that [`KernelPca`] and [`Mkpca`](crate::Mkpca) share.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// The most components to keep, 8 by default. An eigenvalue that is zero to rounding, or
    /// negative, gives none, so `usize::MAX` keeps all that there are.
    pub components: usize,
    /// Exact, or through landmarks.
    pub route: Route,
    /// The memory budget of the fit, in bytes.
    pub memory: u64,
    /// Seeds the landmarks and the eigensolver's start. An exact fit depends on it only through
    /// rounding, and in which vectors it picks for a repeated eigenvalue.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { components: 8, route: Route::Automatic, memory: DEFAULT_MEMORY, seed: 0 }
    }
}

/// The setters of [`Options`] and the short forms of `fit_transform_observed`, for both models.
macro_rules! shared_methods {
    ($model:ty $(, $kernel:ident)?) => {
        /// Sets [`Options::components`].
        pub fn components(mut self, components: usize) -> Self {
            self.options.components = components;
            self
        }

        /// Sets [`Options::route`].
        pub fn route(mut self, route: kernel_core::Route) -> Self {
            self.options.route = route;
            self
        }

        /// Sets [`Options::memory`].
        pub fn memory(mut self, bytes: u64) -> Self {
            self.options.memory = bytes;
            self
        }

        /// Sets [`Options::seed`].
        pub fn seed(mut self, seed: u64) -> Self {
            self.options.seed = seed;
            self
        }

        /// Finds the components of `samples`.
        ///
        /// # Errors
        /// Those of [`kernel_core::gram`], `Memory` past the budget, and `NotConverged`.
        pub fn fit<T: Real>(&self, samples: &impl Columns<T>) -> Result<$model>
        $(where $kernel: Kernel<T>)?
        {
            self.fit_observed(samples, &kernel_core::Silent)
        }

        /// [`fit`](Self::fit), with the scores of `samples`, which come at no further cost.
        pub fn fit_transform<T: Real>(
            &self,
            samples: &impl Columns<T>,
        ) -> Result<($model, kernel_core::DMatrix<T>)>
        $(where $kernel: Kernel<T>)?
        {
            self.fit_transform_observed(samples, &kernel_core::Silent)
        }
    };
}
pub(crate) use shared_methods;

/// Kernel principal component analysis (Schölkopf, Smola and Müller, 1998).
///
/// The components are the leading eigenvectors of the centred kernel matrix. Each has the sign that
/// makes its training score of largest magnitude positive, or in a tie the first such score.
///
/// ```
/// use mkpca::KernelPca;
/// use mkpca::kernel_core::{DMatrix, Linear};
///
/// let points = DMatrix::from_row_slice(1, 3, &[0.0, 1.0, 5.0]);
/// let (_, scores) = KernelPca::new(Linear).fit_transform(&points)?;
/// assert!((scores - DMatrix::from_row_slice(1, 3, &[-2.0, -1.0, 3.0])).amax() < 1e-14);
/// # Ok::<(), mkpca::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelPca<K> {
    /// The kernel. Settings that it leaves open are chosen from the training samples.
    pub kernel: K,
    /// All other settings.
    pub options: Options,
}

impl<K> KernelPca<K> {
    /// Kernel PCA with the default [`Options`].
    pub fn new(kernel: K) -> Self {
        Self { kernel, options: Options::default() }
    }

    shared_methods!(KernelPcaModel<T, K>, K);

    /// [`fit`](Self::fit), reporting to an observer that may cancel it.
    pub fn fit_observed<T: Real>(
        &self,
        samples: &impl Columns<T>,
        observer: &dyn Observer,
    ) -> Result<KernelPcaModel<T, K>>
    where
        K: Kernel<T>,
    {
        Ok(self.fit_transform_observed(samples, observer)?.0)
    }

    /// [`fit_transform`](Self::fit_transform), reporting to an observer that may cancel it.
    pub fn fit_transform_observed<T: Real>(
        &self,
        samples: &impl Columns<T>,
        observer: &dyn Observer,
    ) -> Result<(KernelPcaModel<T, K>, kernel_core::DMatrix<T>)>
    where
        K: Kernel<T>,
    {
        check::at_least_one("the number of components", self.options.components)?;
        let samples = samples.whole();
        let kernel = fit_kernel(&self.kernel, samples)?;
        let components = self.options.components.min(samples.ncols());
        let problem =
            Problem { samples, options: Options { components, ..self.options }, observer };
        let (axes, summary, scores) = solve(&kernel, &problem)?;
        Ok((KernelPcaModel::new(kernel, axes, summary), scores))
    }
}

/// [`Basis::fit_kernel`], with the linear kernel's checks on all threads. On one thread they would
/// take a third of ordinary PCA's time.
fn fit_kernel<T: Real, K: Kernel<T>>(kernel: &K, samples: View<T>) -> Result<K> {
    let check =
        |batch: View<T>, _: &mut [()]| check::values("samples", &batch).and(kernel.check(batch));
    if kernel.is_linear()
        && !samples.is_empty()
        && batches::fill(samples, &mut vec![(); samples.ncols()], &check).is_ok()
    {
        return kernel.fit(samples);
    }
    // A failed check is repeated here, so that the error gives the sample's index among all samples
    // and not within its batch.
    Basis::fit_kernel(kernel, &samples)
}
