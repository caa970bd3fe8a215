//! A contact sheet of grey images.

use crate::error::{Result, bail, error};
use crate::limits::MAX_PIXELS;
use image::{GrayImage, Luma, codecs::png::PngEncoder};
use kdict_data::{ImageShape, PixelOrder};
use nalgebra::DMatrix;

/// Small images are enlarged by a whole factor, up to this many pixels a side.
const TILE: usize = 64;
/// Mid grey shows the edges of both dark and light images.
const BACKGROUND: Luma<u8> = Luma([128]);
const GAP: usize = 2;

/// Draws the columns of `images` as a PNG grid, `per_row` to a row.
///
/// Each image is stretched from its own lowest value (black) to its highest (white).
pub fn image_grid_png(
    images: &DMatrix<f64>,
    shape: ImageShape,
    order: PixelOrder,
    per_row: usize,
) -> Result<Vec<u8>> {
    if images.is_empty() || per_row == 0 {
        bail!(Options, "there are no images to draw");
    }
    if shape.pixels() != images.nrows() {
        bail!(Mismatch, "images of {shape} do not fit samples of {} values", images.nrows());
    }
    let across = per_row.min(images.ncols());
    let cell = |scale: usize| (shape.width * scale + GAP, shape.height * scale + GAP);
    let canvas = |scale| {
        (across * cell(scale).0 + GAP, images.ncols().div_ceil(across) * cell(scale).1 + GAP)
    };
    let scale = (1..=(TILE / shape.height.max(shape.width)).max(1))
        .rfind(|&scale| canvas(scale).0.saturating_mul(canvas(scale).1) <= MAX_PIXELS)
        .ok_or_else(|| {
            error!(TooLarge, "too large: the picture is past the limit of {MAX_PIXELS} pixels")
        })?;

    let mut sheet =
        GrayImage::from_pixel(canvas(scale).0 as u32, canvas(scale).1 as u32, BACKGROUND);
    for (index, image) in images.column_iter().enumerate() {
        let (left, top) =
            (GAP + index % across * cell(scale).0, GAP + index / across * cell(scale).1);
        let (low, range) = (image.min(), image.max() - image.min());
        for y in 0..shape.height * scale {
            for x in 0..shape.width * scale {
                let value = image[shape.index(order, y / scale, x / scale)];
                let level = if range > 0.0 { (value - low) / range * 255.0 } else { 0.0 };
                sheet.put_pixel((left + x) as u32, (top + y) as u32, Luma([level.round() as u8]));
            }
        }
    }
    let mut png = Vec::new();
    sheet.write_with_encoder(PngEncoder::new(&mut png)).map_err(std::io::Error::other)?;
    Ok(png)
}
