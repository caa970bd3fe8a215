//! The ways to the components, and the choice among them.

mod covariance;
mod matrix;
mod spectrum;
mod triangle;
mod wavelet;

use kernel_core::kernel::Form;
use kernel_core::linalg::leading_eigen_workspace;
use kernel_core::{DMatrix, Error, Kernel, Landmarks, Observer, Real, Result, Route, View};

use crate::axes::Axes;
use crate::{Options, Summary};

/// The side of the largest matrix whose leading eigenvectors take seconds.
const QUICK_SIZE: usize = 20_000;
/// The automatic route draws this many landmarks, or four for each component if that is more.
const LANDMARKS: usize = 1000;

/// A fit to checked samples, with no more components than samples.
pub(crate) struct Problem<'a, T: Real> {
    pub samples: View<'a, T>,
    pub options: Options,
    pub observer: &'a dyn Observer,
}

/// The axes, their summary, and the scores of the training samples.
pub(crate) type Solution<T, K> = (Axes<T, K>, Summary, DMatrix<T>);

/// Takes the cheapest way that the route and the budget allow.
pub(crate) fn solve<T: Real, K: Kernel<T>>(
    kernel: &K,
    problem: &Problem<T>,
) -> Result<Solution<T, K>> {
    let Options { components, route, memory, .. } = problem.options;
    let ((features, count), form) = (problem.samples.shape(), kernel.form());
    let linear = matches!(form, Form::Linear);
    let through_covariance = linear && features <= count;
    let side = if through_covariance { features } else { count };
    let quick = side <= QUICK_SIZE || matches!(form, Form::Precomputed);
    let bytes = |landmarks| bytes_needed(problem, form, through_covariance, landmarks);

    if let Form::Wavelet(kernel) = form
        && wavelet::is_promising(kernel, problem, quick)
    {
        let budget = if quick { memory.min(bytes(None)) } else { memory };
        match wavelet::solve(kernel, problem, budget) {
            // Out of memory: go on to the other ways. But on the exact route, keep this error if
            // the kernel matrix would need even more.
            Err(Error::Memory { needed, .. })
                if route != Route::Exact || bytes(None) <= needed.max(memory) => {}
            result => return result,
        }
    }
    let preferred = Landmarks::new(LANDMARKS.max(4 * components));
    match route.plan(count, memory, quick, preferred, bytes)? {
        Some(landmarks) => covariance::solve_on_landmarks(kernel, problem, landmarks),
        None if through_covariance => covariance::solve_linear(problem),
        None if linear => matrix::solve_linear(problem),
        None => matrix::solve(kernel, problem),
    }
}

/// The memory of a fit with so many `landmarks`, or of the exact fit without sparse features.
fn bytes_needed<T: Real>(
    problem: &Problem<T>,
    form: Form,
    through_covariance: bool,
    landmarks: Option<usize>,
) -> u64 {
    let ((features, count), components) = (problem.samples.shape(), problem.options.components);
    let solver = |side| leading_eigen_workspace::<T>(side, components) as f64;
    // A sample is held as it came, as the kernel prepared it, and as the other side of a product.
    let copies = match form {
        Form::Wavelet(kernel) => 4 + kernel.functions_per_coordinate(),
        _ => 3,
    };
    let held = |samples: usize| copies as f64 * features as f64 * samples as f64;
    let covariance = |side: usize| covariance::workspace(side) as f64 + solver(side);
    let scores = |side: usize| (components.min(side) + 1) as f64 * count as f64;
    let numbers = match landmarks {
        Some(side) => {
            let drawing = Landmarks::new(side).workspace(count) as f64 + held(count.min(4 * side));
            let fitting = (side * side) as f64 + covariance(side) + held(side + covariance::BLOCK);
            drawing.max(fitting + scores(side))
        }
        None if through_covariance => covariance(features) + scores(features),
        None => triangle::numbers(count) + held(count) + solver(count) + 2.0 * scores(count),
    };
    (numbers * size_of::<T>() as f64) as u64
}
