//! Mirrored and shifted images, in both orders of pixels.

use kdict_image::PixelOrder::{ColumnMajor, RowMajor};
use kdict_image::{ImageShape, mirrored, shifted};
use kernel_core::DMatrix;

/// An image of two channels, whose second is the first's negative.
fn image(pixels: [i8; 6]) -> DMatrix<f32> {
    DMatrix::from_iterator(12, 1, pixels.into_iter().flat_map(|it| [it, -it]).map(f32::from))
}

#[test]
fn copies_move_whole_pixels() {
    // The rows are 1 2 3 and 4 5 6.
    let (shape, rows, columns) = (
        ImageShape { height: 2, width: 3, channels: 2 },
        image([1, 2, 3, 4, 5, 6]),
        image([1, 4, 2, 5, 3, 6]),
    );
    assert_eq!(mirrored(&rows, shape, RowMajor), Ok(image([3, 2, 1, 6, 5, 4])));
    assert_eq!(mirrored(&columns, shape, ColumnMajor), Ok(image([3, 6, 2, 5, 1, 4])));
    assert_eq!(shifted(&rows, shape, RowMajor, (0, 1)), Ok(image([1, 1, 2, 4, 4, 5])));
    assert_eq!(shifted(&columns, shape, ColumnMajor, (-1, 0)), Ok(image([4, 4, 5, 5, 6, 6])));
    assert_eq!(shifted(&rows, shape, RowMajor, (isize::MAX, isize::MIN)), Ok(image([3; 6])));
    assert!(mirrored(&rows, shape.colour(), RowMajor).is_err());
}
