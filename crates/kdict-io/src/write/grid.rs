//! A contact sheet of images.

use crate::error::{Result, bail, error};
use crate::limits::MAX_PIXELS;
use image::{ExtendedColorType, ImageEncoder, codecs::png::PngEncoder};
use kdict_data::{ImageShape, PixelOrder};
use nalgebra::DMatrix;

/// Small images are enlarged by a whole factor, up to this many pixels a side.
const TILE: usize = 64;
/// Mid grey shows the edges of both dark and light images.
const BACKGROUND: u8 = 128;
const GAP: usize = 2;

/// Draws the columns of `images` as a PNG grid, `per_row` to a row.
///
/// Each image is stretched from its own lowest value (black) to its highest (white). The channels
/// of a colour image are stretched together.
///
/// # Errors
/// If there is nothing to draw, the shape does not fit the samples, or the picture is too large.
pub fn image_grid_png(
    images: &DMatrix<f64>,
    shape: ImageShape,
    order: PixelOrder,
    per_row: usize,
) -> Result<Vec<u8>> {
    if images.is_empty() || per_row == 0 {
        bail!(Options, "there are no images to draw");
    }
    if !shape.is_valid() || shape.values() != images.nrows() {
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

    let ((width, height), channels) = (canvas(scale), shape.channels);
    let mut sheet = vec![BACKGROUND; width * height * channels];
    for (index, image) in images.column_iter().enumerate() {
        let (left, top) =
            (GAP + index % across * cell(scale).0, GAP + index / across * cell(scale).1);
        let (low, range) = (image.min(), image.max() - image.min());
        for y in 0..shape.height * scale {
            for x in 0..shape.width * scale {
                let from = shape.index(order, y / scale, x / scale);
                let to = ((top + y) * width + left + x) * channels;
                for channel in 0..channels {
                    let level =
                        if range > 0.0 { (image[from + channel] - low) / range } else { 0.0 };
                    sheet[to + channel] = (255.0 * level).round() as u8;
                }
            }
        }
    }
    let mut png = Vec::new();
    let colour = if channels == 1 { ExtendedColorType::L8 } else { ExtendedColorType::Rgb8 };
    PngEncoder::new(&mut png)
        .write_image(&sheet, width as u32, height as u32, colour)
        .map_err(std::io::Error::other)?;
    Ok(png)
}
