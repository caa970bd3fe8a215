//! Mirror images.

use kernel_core::linalg::zeros;
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, check};

use crate::{ImageShape, PixelOrder};

/// `images`, a column each, with left and right swapped. `shape` is theirs as they are seen, their
/// pixels are stored in this `order`, and each pixel's `channels` lie side by side.
///
/// # Errors
/// If the images are empty, not finite or of another size.
pub fn mirrored<T: Real>(
    images: &impl Columns<T>,
    shape: ImageShape,
    channels: usize,
    order: PixelOrder,
) -> Result<DMatrix<T>> {
    check::samples(shape.pixels().saturating_mul(channels), images)?;
    // Each line is reversed, in runs that keep their own order.
    let (size, count) = images.whole().shape();
    let (line, run) = match order {
        PixelOrder::RowMajor => (shape.width * channels, channels),
        PixelOrder::ColumnMajor => (size, shape.height * channels),
    };
    let sources =
        (0..size).map(|at| (at / line + 1) * line - (at % line / run + 1) * run + at % run);
    let (sources, mut out) = (Vec::from_iter(sources), zeros(size, count));
    for index in 0..count {
        let image = images.col(index);
        out.col_mut(index).iter_mut().zip(&sources).for_each(|(out, &at)| *out = image[at]);
    }
    Ok(out)
}
