//! From a picture's file to its pixels.

use crate::error::{Error, Result, bail, error};
use crate::limits::MAX_PIXELS;
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageError, ImageReader, Luma, Rgb};
use kdict_data::ImageShape;
use std::io::{BufRead, Cursor, Seek};

const START_OF_SCAN: u8 = 0xda;

pub(super) type Levels<P> = ImageBuffer<P, Vec<u16>>;

fn unreadable(error: ImageError) -> Error {
    match error {
        ImageError::Limits(_) => {
            error!(TooLarge, "too large: the image is past the decoder's memory limit")
        }
        _ => error!(Malformed, "cannot decode the image ({error})"),
    }
}

fn decoder<'a>(file: impl BufRead + Seek + 'a) -> Result<impl ImageDecoder + 'a> {
    let decoder =
        ImageReader::new(file).with_guessed_format()?.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    let pixels = u64::from(width) * u64::from(height);
    if pixels == 0 || pixels > MAX_PIXELS as u64 || decoder.total_bytes() > 4 * MAX_PIXELS as u64 {
        bail!(
            TooLarge,
            "an image of {height}x{width} is outside the limit of 1 to {MAX_PIXELS} pixels"
        );
    }
    Ok(decoder)
}

/// A picture's upright shape, from its header. It has three channels if its file can hold colour.
pub(super) fn shape(bytes: &[u8]) -> Result<ImageShape> {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let mut decoder = decoder(Cursor::new(bytes))?;
    let (mut width, mut height) = decoder.dimensions();
    if let Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH =
        decoder.orientation().map_err(unreadable)?
    {
        std::mem::swap(&mut width, &mut height);
    }
    let channels = if decoder.color_type().has_color() { 3 } else { 1 };
    Ok(ImageShape { height: height as usize, width: width as usize, channels })
}

/// A picture turned upright, and its colour profile.
pub(super) fn upright(bytes: &[u8]) -> Result<(DynamicImage, Option<Vec<u8>>)> {
    let mut decoder = decoder(Cursor::new(bytes))?;
    // The decoder accepts both faults: it pads a truncated JPEG with grey, and shifts the pixels
    // of a PNM file with Windows line ends.
    match bytes {
        [0xff, 0xd8, segments @ ..] if !has_jpeg_end(segments) => {
            bail!(Malformed, "the JPEG file ends too soon; it is truncated")
        }
        [b'P', b'4'..=b'6', b'\r', b'\n', ..] => {
            bail!(
                Malformed,
                "this binary PGM, PPM or PBM image has Windows line ends, which the format forbids; save it as PNG"
            )
        }
        _ => {}
    }
    let (orientation, profile) =
        (decoder.orientation().map_err(unreadable)?, decoder.icc_profile().ok().flatten());
    let mut picture = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    picture.apply_orientation(orientation);
    Ok((picture, profile))
}

/// Whether the end marker follows the first scan. One before that belongs to a thumbnail.
fn has_jpeg_end(mut rest: &[u8]) -> bool {
    while let [0xff, marker, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        let length =
            if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
        rest = rest.get(length..).unwrap_or_default();
    }
    memchr::memmem::find(rest, &[0xff, 0xd9]).is_some()
}

/// Whether any pixel is not a shade of grey.
pub(super) fn has_colour(picture: &DynamicImage) -> bool {
    let (colour, bytes) = (picture.color(), picture.as_bytes());
    let size = usize::from(colour.bytes_per_pixel() / colour.channel_count());
    // Comparing (red, green) with (green, blue) tests all three channels at once.
    let differs = |pixel: &[u8]| pixel[..2 * size] != pixel[size..3 * size];
    colour.has_color() && bytes.chunks_exact(colour.bytes_per_pixel().into()).any(differs)
}

fn on_white(level: u16, alpha: u16) -> u16 {
    (0xffff - (0xffff - u32::from(level)) * u32::from(alpha) / 0xffff) as u16
}

/// The picture as a viewer shows it, on white, in grey.
pub(super) fn grey(picture: DynamicImage) -> Levels<Luma<u16>> {
    if !picture.color().has_alpha() {
        return picture.into_luma16();
    }
    let translucent = picture.into_luma_alpha16();
    Levels::from_fn(translucent.width(), translucent.height(), |column, row| {
        let [level, alpha] = translucent[(column, row)].0;
        Luma([on_white(level, alpha)])
    })
}

/// The same in colour.
pub(super) fn colour(picture: DynamicImage) -> Levels<Rgb<u16>> {
    if !picture.color().has_alpha() {
        return picture.into_rgb16();
    }
    let translucent = picture.into_rgba16();
    Levels::from_fn(translucent.width(), translucent.height(), |column, row| {
        let [levels @ .., alpha] = translucent[(column, row)].0;
        Rgb(levels.map(|level| on_white(level, alpha)))
    })
}
