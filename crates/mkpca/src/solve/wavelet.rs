//! Components from the sparse features Z of a wavelet kernel, in time linear in the samples.
//!
//! The scatter Z Zᵀ has the same non-zero eigenvalues as the kernel matrix Zᵀ Z. Where the samples
//! crowd into few cells the scatter is summed, and otherwise Zᵀ Z is applied as its two factors.

use kernel_core::linalg::{leading_eigen_workspace, transposed};
use kernel_core::{Columns, Error, Real, Result, Route, WaveletKernel};

use super::spectrum::{Components, Spectrum, trace};
use super::{LANDMARKS, Problem, Solution};
use crate::Method;
use crate::axes::{Axes, subtract_from_columns};
use crate::sparse::{
    Cells, Design, Numbering, Scatter, SparseAxes, features_per_sample, padded_rows,
};

/// Samples are kept for pre-images: one from each cell, and about this many more.
const SPARE_SAMPLES: usize = 1000;

/// Whether sparse features may beat the other ways that the route allows.
pub(super) fn is_promising<T: Real>(
    kernel: &WaveletKernel,
    problem: &Problem<T>,
    quick: bool,
) -> bool {
    let Some(features) = features_per_sample(kernel, problem.samples.nrows()) else { return false };
    // A sparse product costs about as much per feature as the kernel matrix does per 6 samples.
    let beats_matrix =
        6 * features <= problem.samples.ncols() && u32::try_from(problem.samples.ncols()).is_ok();
    match problem.options.route {
        Route::Landmarks(_) => false,
        Route::Exact => beats_matrix,
        Route::Automatic => beats_matrix && (quick || features <= LANDMARKS),
    }
}

/// Fits within `budget`, or returns [`Error::Memory`] before it is spent.
pub(super) fn solve<T: Real, K>(
    kernel: &WaveletKernel,
    problem: &Problem<T>,
    budget: u64,
) -> Result<Solution<T, K>> {
    problem.observer.report("wavelet features", 0, problem.samples.ncols())?;
    let cells = Cells::new(kernel, problem.samples);
    let mut numbering = Numbering::new(kernel, problem.samples.nrows())?;
    let costs = Costs::new(kernel, problem, &cells, &numbering);
    let places = numbering
        .number(&cells, |features| costs.least_bytes(features) <= budget)
        .map_err(|features| Error::Memory {
            what: format!("the exact fit to {} samples", problem.samples.ncols()),
            needed: costs.least_bytes(features),
            budget: problem.options.memory,
            remedy: kernel_core::Remedy::CoarserLevel,
        })?;
    let design = Design::new(kernel, problem.samples, &cells, places, numbering.len());
    let trace = trace(kernel, problem.samples);

    let (components, sorted_scores) = if costs.prefers_scatter(numbering.len(), budget) {
        let scatter = Scatter::new(&design, &numbering, problem.observer)?;
        let components = Spectrum::new(&scatter, trace, problem)?.in_features(scatter.mean());
        let axes = padded_rows(&components.weights.columns(0, components.count()));
        let mut scores = design.project(&axes);
        subtract_from_columns(&mut scores, &components.offsets);
        (components, scores)
    } else {
        let (mut components, scores) = Components::of_samples(&design, trace, problem)?;
        let weights = design.combine(&padded_rows(&components.weights));
        components.weights =
            transposed(&weights.view((0, 0), (components.count() + 1, numbering.len())));
        (components, scores)
    };
    drop(design);
    let mut scores = cells.in_given_order(&sorted_scores, components.count());
    let (weights, summary) = components.finish(&mut scores, Method::WaveletFeatures, trace);

    let count = problem.samples.ncols();
    let spare = (0..count).step_by(count.div_ceil(SPARE_SAMPLES));
    let kept: Vec<usize> = cells.first_samples().chain(spare).collect();
    let weights = weights.map(T::of);
    Ok((
        Axes::Sparse(SparseAxes::new(kernel, problem.samples.gather(&kept), numbering, &weights)),
        summary,
        scores,
    ))
}

/// What each way takes, as a function of the number of occupied features.
struct Costs {
    samples: usize,
    components: usize,
    /// The features of a sample, and the neighbours of a feature.
    per_sample: usize,
    neighbours: usize,
    /// The bytes of the samples' values and scores, and of the cells' lists of features.
    fixed: f64,
}

impl Costs {
    fn new<T: Real>(
        kernel: &WaveletKernel,
        problem: &Problem<T>,
        cells: &Cells,
        numbering: &Numbering,
    ) -> Self {
        let ((dimensions, samples), components) =
            (problem.samples.shape(), problem.options.components);
        let (per_sample, neighbours) = (numbering.per_sample(), numbering.neighbours());
        let values = dimensions * (kernel.functions_per_coordinate() + 2) + 3;
        let fixed = 8.0 * (values * samples) as f64 + 4.0 * (cells.len() * per_sample) as f64;
        Self { samples, components, per_sample, neighbours, fixed }
    }

    /// The bytes through the scatter matrix, and through the factors.
    fn bytes(&self, features: usize) -> [u64; 2] {
        const TABLE_ENTRY: f64 = 60.0;
        let row = 8.0 * (self.components.min(features) + 8) as f64;
        let shared = self.fixed
            + features as f64 * (TABLE_ENTRY + 3.0 * row)
            + 2.0 * row * self.samples as f64;
        let solver = |size| 8.0 * leading_eigen_workspace::<f64>(size, self.components) as f64;
        let scatter = 12.0 * features as f64 * self.neighbours as f64;
        [shared + scatter + solver(features), shared + solver(self.samples)]
            .map(|bytes| bytes as u64)
    }

    fn least_bytes(&self, features: usize) -> u64 {
        self.bytes(features).into_iter().fold(u64::MAX, u64::min)
    }

    fn prefers_scatter(&self, features: usize, budget: u64) -> bool {
        let [scatter, factors] = self.bytes(features);
        let faster = features * self.neighbours <= 2 * self.samples * self.per_sample;
        scatter <= budget && (faster || factors > budget)
    }
}
