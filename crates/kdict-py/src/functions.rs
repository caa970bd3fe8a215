//! Pursuit and kernel matrices, which need no fitted model.

use kdict_pipeline::{KernelName, Kind};
use kernel_core::{DMatrix, Kernel, Normalised, Result, View, check, cross_gram, gram};
use pyo3::prelude::*;
use serde::Deserialize;
use sparse_pursuit::{Pursuit, Selection};

use crate::arrays::{Float, Object, Output, Rows, SparseRows, is_single};
use crate::error::parse;
use crate::memory::check_result;
use crate::params::spec;
use crate::threads::run;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PursuitParams {
    n_nonzero_coefs: Option<usize>,
    tol: Option<f64>,
    selection: Selection,
    /// The sizes of the groups under SOMP, and `None` under OMP.
    groups: Option<Vec<usize>>,
}

impl PursuitParams {
    /// As in scikit-learn, `tol` bounds the squared residual and overrides the count.
    fn pursuit(&self, atoms: usize) -> Result<Pursuit> {
        let pursuit = match self.tol {
            Some(tol) => check::non_negative("tol", tol).map(|()| Pursuit::within(tol.sqrt()))?,
            None => Pursuit::atoms(self.n_nonzero_coefs.unwrap_or((atoms / 10).max(1))),
        };
        Ok(pursuit.selection(self.selection))
    }
}

/// The sparse codes of `signals`, by OMP or SOMP.
#[pyfunction]
pub fn pursue<'py>(
    signals: &Object<'py>,
    atoms: &Object<'py>,
    params: &str,
    threads: usize,
) -> PyResult<Object<'py>> {
    let pursue = if is_single(signals) { pursue_in::<f32> } else { pursue_in::<f64> };
    pursue(signals, atoms, &parse(params)?, threads)
}

fn pursue_in<'py, T: Float>(
    signals: &Object<'py>,
    atoms: &Object<'py>,
    params: &PursuitParams,
    threads: usize,
) -> PyResult<Object<'py>> {
    let (py, signals, atoms) = (signals.py(), Rows::<T>::borrow(signals)?, Rows::borrow(atoms)?);
    let (signals, atoms) = (signals.view()?, atoms.view()?);
    let codes = run(py, threads, || {
        let pursuit = params.pursuit(atoms.ncols())?;
        Ok(match &params.groups {
            None => SparseRows::of_codes(&pursuit.omp(&atoms, &signals)?),
            Some(sizes) => {
                SparseRows::of_joint_codes(&pursuit.somp_groups(&atoms, &signals, sizes)?)
            }
        })
    });
    codes?.hand_over(py)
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
