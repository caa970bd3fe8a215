//! Mirrored and shifted copies of images, to train on beside the originals.

use kernel_core::linalg::zeros;
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, check};

use crate::{ImageShape, PixelOrder};

/// `images`, a column each, with left and right swapped. `shape` is theirs as they are seen, and
/// their pixels are stored in this `order`.
///
/// # Errors
/// If the images are empty, not finite or of another size.
pub fn mirrored<T: Real>(
    images: &impl Columns<T>,
    shape: ImageShape,
    order: PixelOrder,
) -> Result<DMatrix<T>> {
    moved(images, shape, order, &|row, column| (row, shape.width - 1 - column))
}

/// `images`, laid out as for [`mirrored`], moved so many pixels `down` and to the `right`. The gap
/// repeats the pixels at the edge.
///
/// # Errors
/// As [`mirrored`].
pub fn shifted<T: Real>(
    images: &impl Columns<T>,
    shape: ImageShape,
    order: PixelOrder,
    (down, right): (isize, isize),
) -> Result<DMatrix<T>> {
    let back = |place: usize, by: isize, side: usize| place.saturating_sub_signed(by).min(side - 1);
    let source = |row, column| (back(row, down, shape.height), back(column, right, shape.width));
    moved(images, shape, order, &source)
}

/// `images` with each pixel taken from the row and the column that `source` gives for it.
fn moved<T: Real>(
    images: &impl Columns<T>,
    shape: ImageShape,
    order: PixelOrder,
    source: &dyn Fn(usize, usize) -> (usize, usize),
) -> Result<DMatrix<T>> {
    check::samples(shape.values(), images)?;
    let (size, count) = images.whole().shape();
    let start = |(row, column)| shape.index(order, row, column);
    let mut sources = vec![0; size];
    for row in 0..shape.height {
        for column in 0..shape.width {
            let (to, from) = (start((row, column)), start(source(row, column)));
            (0..shape.channels).for_each(|channel| sources[to + channel] = from + channel);
        }
    }
    let mut out = zeros(size, count);
    for index in 0..count {
        let image = images.col(index);
        out.col_mut(index).iter_mut().zip(&sources).for_each(|(out, &from)| *out = image[from]);
    }
    Ok(out)
}
