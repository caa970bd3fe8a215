//! Kernel matrices that the user has computed.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::{Form, Kernel, Prepared, Tiles};
use crate::linalg::zeros;
use crate::{Columns, ColumnsMut, Error, Real, Result, View, check};

/// The kernel that looks its values up, so that every model takes a precomputed matrix.
///
/// Its samples come from [`training`](Self::training) and [`unseen`](Self::unseen). Each holds
/// its kernel values against the N training samples, then k(x, x), then its index among them or −1.
///
/// ```
/// use kernel_core::{DMatrix, Precomputed, cross_gram};
///
/// let training = Precomputed::training(&DMatrix::from_row_slice(2, 2, &[1.0, 0.5, 0.5, 1.0]))?;
/// let unseen = Precomputed::unseen(&DMatrix::from_column_slice(2, 1, &[0.3, 0.9]), &[1.0])?;
/// assert_eq!(cross_gram(&Precomputed, &training, &unseen)?.as_slice(), [0.3, 0.9]);
/// # Ok::<(), kernel_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Precomputed;

impl Precomputed {
    /// The training samples that a symmetric kernel matrix describes.
    pub fn training<T: Real>(gram: &impl Columns<T>) -> Result<DMatrix<T>> {
        let gram = gram.whole();
        check::matrix("kernel values", &gram)?;
        let count = gram.nrows();
        check::size("columns in a square kernel matrix", count, gram.ncols())?;
        let diagonal: Vec<T> = (0..count).map(|index| gram[(index, index)]).collect();
        let mut samples = Self::unseen(&gram, &diagonal)?;
        // Loose enough for a matrix that was computed in single precision.
        let tolerance = gram.amax() * T::of(1e-4);
        for j in 0..count {
            samples[(count + 1, j)] = T::count(j);
            if let Some(i) = (0..j).find(|&i| (gram[(i, j)] - gram[(j, i)]).abs() > tolerance) {
                return Err(Error::NotSymmetric { row: i, column: j });
            }
        }
        Ok(samples)
    }

    /// New samples, from a column each of kernel values against the training samples, and their
    /// own k(x, x). Pursuit and reconstruction errors read that last; projections do not.
    pub fn unseen<T: Real>(cross: &impl Columns<T>, diagonal: &[T]) -> Result<DMatrix<T>> {
        check::matrix("kernel values", cross)?;
        let (known, count) = cross.whole().shape();
        check::size("values of k(x, x)", count, diagonal.len())?;
        let mut samples = zeros(known + 2, count);
        for (index, &own) in diagonal.iter().enumerate() {
            let (values, tail) = samples.col_mut(index).split_at_mut(known);
            values.copy_from_slice(cross.col(index));
            tail.copy_from_slice(&[own, -T::ONE]);
        }
        Ok(samples)
    }
}

/// A sample's place among the training samples, if it is one of them.
fn index<T: Real>(sample: &[T]) -> Option<usize> {
    let index = sample.last()?.wide();
    (index >= 0.0 && index + 2.0 < sample.len() as f64).then_some(index as usize)
}

impl<T: Real> Kernel<T> for Precomputed {
    /// NaN for two unseen samples, whose kernel value nobody has given.
    fn eval(&self, x: &[T], y: &[T]) -> T {
        let known = index(x).and_then(|at| y.get(at)).or_else(|| x.get(index(y)?));
        known.copied().unwrap_or(T::of(f64::NAN))
    }

    fn diagonal(&self, x: &[T]) -> T {
        x.iter().nth_back(1).copied().unwrap_or(T::of(f64::NAN))
    }

    fn fit(&self, samples: View<T>) -> Result<Self> {
        if (0..samples.ncols()).all(|sample| index(samples.col(sample)).is_some()) {
            return Ok(Self);
        }
        Err(Error::setting("a training sample", "plain", "made by `Precomputed::training`"))
    }

    fn form(&self) -> Form<'_> {
        Form::Precomputed
    }

    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        let indices = (0..samples.ncols()).map(|sample| index(samples.col(sample)).unwrap_or(0));
        Box::new(Lookup(indices.collect()))
    }
}

struct Lookup(Vec<usize>);

impl<T: Real> Prepared<T> for Lookup {
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        Box::new(move |rows, columns, mut out| {
            for (place, other) in columns.enumerate() {
                let known = others.col(other);
                for (value, &index) in out.col_mut(place).iter_mut().zip(&self.0[rows.clone()]) {
                    *value = known[index];
                }
            }
        })
    }
}
