//! Pursuit and kernel matrices, which need no fitted model.

use kdict_pipeline::{KernelName, Kind};
use kernel_core::{DMatrix, Kernel, Normalised, Result, View, check, cross_gram, gram};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use serde::Deserialize;
use sparse_pursuit::{Coder, Lasso, Pursuit, Selection};

use crate::arrays::{Float, Object, Output, Rows, SparseRows, is_single};
use crate::error::parse;
use crate::memory::check_result;
use crate::params::spec;
use crate::threads::run;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CodingParams {
    n_nonzero_coefs: Option<usize>,
    tol: Option<f64>,
    selection: Selection,
    /// The sizes of the groups under SOMP.
    groups: Option<Vec<usize>>,
    /// It selects the lasso, for which `tol` is the duality gap.
    alpha: Option<f64>,
    l2: f64,
    positive: bool,
}

impl CodingParams {
    /// As in scikit-learn, `tol` bounds the squared residual and overrides the count.
    fn pursuit(&self, atoms: usize) -> Result<Pursuit> {
        let pursuit = match self.tol {
            Some(tol) => check::non_negative("tol", tol).map(|()| Pursuit::within(tol.sqrt()))?,
            None => Pursuit::atoms(self.n_nonzero_coefs.unwrap_or((atoms / 10).max(1))),
        };
        Ok(pursuit.selection(self.selection))
    }

    fn coder(&self, atoms: usize) -> Result<Coder> {
        Ok(match (self.alpha, self.positive) {
            (Some(alpha), non_negative) => {
                Lasso { alpha, ridge: self.l2, non_negative, gap: self.tol }.into()
            }
            (None, true) => Coder::NonNegativeOmp(self.pursuit(atoms)?),
            (None, false) => Coder::Omp(self.pursuit(atoms)?),
        })
    }
}

/// The sparse codes of `signals` on their `known` values, by OMP, SOMP or the lasso.
#[pyfunction]
pub fn pursue<'py>(
    signals: &Object<'py>,
    atoms: &Object<'py>,
    known: Option<PyReadonlyArray2<'py, bool>>,
    params: &str,
    threads: usize,
) -> PyResult<Object<'py>> {
    let pursue = if is_single(signals) { pursue_in::<f32> } else { pursue_in::<f64> };
    pursue(
        signals,
        atoms,
        known.as_ref().map(|it| it.as_slice()).transpose()?,
        &parse(params)?,
        threads,
    )
}

fn pursue_in<'py, T: Float>(
    signals: &Object<'py>,
    atoms: &Object<'py>,
    known: Option<&[bool]>,
    params: &CodingParams,
    threads: usize,
) -> PyResult<Object<'py>> {
    let (py, signals, atoms) = (signals.py(), Rows::<T>::borrow(signals)?, Rows::borrow(atoms)?);
    let (signals, atoms) = (signals.view()?, atoms.view()?);
    let codes = run(py, threads, || {
        Ok(match &params.groups {
            None => SparseRows::of_codes(
                &params.coder(atoms.ncols())?.encode_masked(&atoms, &signals, known)?,
            ),
            Some(sizes) => SparseRows::of_joint_codes(
                &params.pursuit(atoms.ncols())?.somp_groups(&atoms, &signals, sizes)?,
            ),
        })
    });
    codes?.hand_over(py)
}

/// Cosine atoms for signals of this shape.
#[pyfunction]
pub fn dct(py: Python, shape: Vec<usize>, count: usize) -> PyResult<Object> {
    run(py, 1, || kdict::overcomplete_dct(&shape, count))?.hand_over(py)
}

/// The kernel's value for each row of `x` with each row of `y`, or of `x` itself.
#[pyfunction]
pub fn kernel_matrix<'py>(
    x: &Object<'py>,
    y: Option<&Object<'py>>,
    params: &str,
    threads: usize,
) -> PyResult<Object<'py>> {
    let matrix = if is_single(x) { kernel_matrix_in::<f32> } else { kernel_matrix_in::<f64> };
    matrix(x, y, params, threads)
}

fn kernel_matrix_in<'py, T: Float>(
    x: &Object<'py>,
    y: Option<&Object<'py>>,
    params: &str,
    threads: usize,
) -> PyResult<Object<'py>> {
    let (py, x, y) = (x.py(), Rows::<T>::borrow(x)?, y.map(Rows::borrow).transpose()?);
    let (x, y) = (x.view()?, y.as_ref().map(Rows::view).transpose()?);
    // `gamma` has scikit-learn's default, as under kernel PCA.
    let spec = spec(parse(params)?, Kind::KernelPca, x.nrows())?.kernel;
    let matrix = run(py, threads, || {
        check_result::<T>(x.ncols(), y.unwrap_or(x).ncols())?;
        let kernel = spec.resolve(x.nrows())?;
        match spec.name.unwrap_or_default() {
            KernelName::Precomputed => {
                Err(kernel_core::Error::setting("kernel", "precomputed", "one to compute"))
            }
            KernelName::Cosine => values(&Normalised(kernel_core::Linear), x, y),
            _ => values(&kernel, x, y),
        }
    });
    matrix?.hand_over(py)
}

fn values<T: Float>(kernel: &impl Kernel<T>, x: View<T>, y: Option<View<T>>) -> Result<DMatrix<T>> {
    match y {
        Some(y) => cross_gram(kernel, &y, &x),
        None => gram(kernel, &x),
    }
}
