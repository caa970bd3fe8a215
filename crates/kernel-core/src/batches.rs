//! The one loop that takes samples a tile at a time, on all threads.

use nalgebra::DMatrix;

use crate::kernel::TILE;
use crate::linalg::zeros;
use crate::{Real, Result, View, ViewMut, parallel};

/// `work(batch, out)` fills the part of a result that belongs to a batch of samples.
pub type Work<'a, T, V> = &'a (dyn Fn(View<T>, &mut [V]) -> Result<()> + Sync);

/// Fills `out`, which has equally many values for each of `samples`.
///
/// # Errors
/// One of those that `work` returns.
pub fn fill<T: Real, V: Send>(samples: View<T>, out: &mut [V], work: Work<T, V>) -> Result<()> {
    let each = (out.len() / samples.ncols().max(1)).max(1);
    let run = |(batch, out): (usize, &mut [V])| {
        work(samples.columns(batch * TILE, out.len() / each), out)
    };
    parallel::try_map(out.chunks_mut(each * TILE).enumerate(), run).map(drop)
}

/// Writes a column for each sample of a batch.
pub type ColumnWork<'a, T> = dyn Fn(View<T>, ViewMut<T>) -> Result<()> + Sync + 'a;

/// [`fill`] for a result with a column of `rows` numbers for each sample.
pub fn columns<T: Real>(samples: View<T>, rows: usize, work: &ColumnWork<T>) -> Result<DMatrix<T>> {
    let mut out = zeros(rows, samples.ncols());
    fill(samples, out.as_mut_slice(), &|batch, out| {
        work(batch, ViewMut::from_slice(out, rows, batch.ncols()))
    })?;
    Ok(out)
}
