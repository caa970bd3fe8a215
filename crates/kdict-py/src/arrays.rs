//! NumPy arrays in and out, with no copy either way.

use kdict_pipeline::Precision;
use kernel_core::{DMatrix, View};
use numpy::prelude::*;
use numpy::{Element, PyArray2, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Any Python object.
pub type Object<'py> = Bound<'py, PyAny>;

/// `f32` or `f64`.
pub trait Float: Precision + Element {}

impl<T: Precision + Element> Float for T {}

/// Whether `array` is a matrix of `f32`.
pub fn is_single(array: &Object) -> bool {
    array.is_instance_of::<PyArray2<f32>>()
}

/// A borrowed array with a sample in each row.
pub struct Rows<'py, T: Float>(PyReadonlyArray2<'py, T>);

impl<'py, T: Float> Rows<'py, T> {
    pub fn borrow(array: &Object<'py>) -> PyResult<Self> {
        Ok(Self(array.cast::<PyArray2<T>>()?.try_readonly()?))
    }

    /// The same memory, with a sample in each column.
    pub fn view(&self) -> PyResult<View<'_, T>> {
        if !self.0.is_c_contiguous() {
            return Err(PyValueError::new_err("the array is not C-ordered"));
        }
        Ok(View::from_slice(self.0.as_slice()?, self.0.shape()[1], self.0.shape()[0]))
    }
}

/// A result whose memory NumPy can take over.
pub trait Output: Send {
    fn hand_over(self, py: Python) -> PyResult<Object>;
}

impl<T: Element> Output for Vec<T> {
    fn hand_over(self, py: Python) -> PyResult<Object> {
        Ok(self.into_pyarray(py).into_any())
    }
}

/// Columns become rows.
impl<T: Float> Output for DMatrix<T> {
    fn hand_over(self, py: Python) -> PyResult<Object> {
        let shape = [self.ncols(), self.nrows()];
        Ok(Vec::from(self.data).into_pyarray(py).reshape(shape)?.into_any())
    }
}

/// Sparse codes, as the three arrays of SciPy's compressed rows.
pub struct SparseRows<T> {
    weights: Vec<T>,
    atoms: Vec<i32>,
    starts: Vec<i64>,
}

impl<T: Float> SparseRows<T> {
    pub fn of_codes(codes: &[sparse_pursuit::Code<T>]) -> Self {
        Self::new(codes.iter().map(|code| (&code.atoms[..], 1, &code.weights[..])))
    }

    pub fn of_joint_codes(codes: &[sparse_pursuit::JointCode<T>]) -> Self {
        Self::new(codes.iter().map(|it| (&it.atoms[..], it.weights.nrows(), it.weights.as_slice())))
    }

    /// Each group is its atoms, its number of signals, and their weights, atom by atom.
    fn new<'a>(groups: impl Iterator<Item = (&'a [usize], usize, &'a [T])> + Clone) -> Self {
        let total = groups.clone().map(|group| group.2.len()).sum();
        let (weights, atoms) = (Vec::with_capacity(total), Vec::with_capacity(total));
        let (mut rows, mut order) = (Self { weights, atoms, starts: vec![0] }, Vec::new());
        for (atoms, signals, weights) in groups {
            // SciPy's canonical form has the columns of a row in order.
            order.clear();
            order.extend(
                atoms.iter().enumerate().map(|(at, &atom)| (atom as u64) << 32 | at as u64),
            );
            order.sort_unstable();
            for signal in 0..signals {
                rows.atoms.extend(order.iter().map(|&key| (key >> 32) as i32));
                let weight = |&key: &u64| weights[key as u32 as usize * signals + signal];
                rows.weights.extend(order.iter().map(weight));
                rows.starts.push(rows.atoms.len() as i64);
            }
        }
        rows
    }
}

impl<T: Float> Output for SparseRows<T> {
    fn hand_over(self, py: Python) -> PyResult<Object> {
        let Self { weights, atoms, starts } = self;
        (weights.hand_over(py)?, atoms.hand_over(py)?, starts.hand_over(py)?).into_bound_py_any(py)
    }
}
