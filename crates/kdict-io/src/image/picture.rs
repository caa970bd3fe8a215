//! One picture at full size, to be changed and written back.

use super::{decode, listing};
use crate::error::{Error, Result, bail, error};
use crate::input::{Format, Input};
use crate::limits::{Budget, MAX_VALUES};
use crate::memory::reserve;
use crate::write::file::write_atomic;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use kdict_data::ImageShape;
use std::path::{Path, PathBuf};

/// High enough that saving adds no visible blocks.
const JPEG_QUALITY: u8 = 95;

/// The number of bits in each of a picture's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitDepth {
    /// Values from 0 to 255.
    Eight,
    /// Values from 0 to 65,535.
    Sixteen,
}

impl BitDepth {
    /// The value of white.
    pub fn peak(self) -> f32 {
        if self == Self::Eight { 255.0 } else { 65_535.0 }
    }
}

/// An upright picture in its own units.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// Its size, with one channel or three.
    pub shape: ImageShape,
    /// Row by row, with each pixel's channels together, from 0 to [`BitDepth::peak`].
    pub values: Vec<f32>,
    /// Each pixel's opacity in the same units, if it has any.
    pub alpha: Option<Vec<f32>>,
    /// The units.
    pub depth: BitDepth,
    /// Its ICC colour profile, which is written back to PNG and JPEG.
    pub profile: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Png,
    Jpeg,
    Pnm,
}

impl Picture {
    /// Reads a PNG, JPEG or PNM file.
    ///
    /// # Errors
    /// If the input is no such picture, is damaged, or has more than
    /// [`MAX_PIXELS`](crate::limits::MAX_PIXELS).
    pub fn read(input: Input) -> Result<Self> {
        let name = input.to_string();
        Self::decode(input).map_err(|error| error.in_file(name))
    }

    /// The pictures in a folder and its subfolders, or else `path` itself.
    ///
    /// # Errors
    /// If a folder cannot be read, holds a picture of another format, or holds none.
    pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
        if !path.is_dir() {
            return Ok(vec![path.to_owned()]);
        }
        let (mut files, folders) = listing::list(path)?;
        for folder in folders {
            files.extend(listing::list(&folder)?.0);
        }
        if files.is_empty() {
            return Err(error!(Malformed, "there are no pictures").in_file(path.display()));
        }
        Ok(files)
    }

    fn decode(input: Input) -> Result<Self> {
        let budget = Budget { values: MAX_VALUES };
        let content = input.open(budget)?;
        if content.format != Format::Image {
            bail!(Unsupported, "this is not a PNG, JPEG or PNM image");
        }
        let (picture, profile) = decode::upright(&budget.read_all(content.stream)?)?;
        let colour = picture.color();
        let channels = if colour.has_color() { 3 } else { 1 };
        let shape = ImageShape {
            height: picture.height() as usize,
            width: picture.width() as usize,
            channels,
        };
        let size = usize::from(colour.bytes_per_pixel() / colour.channel_count());
        let level = |bytes: &[u8]| match *bytes {
            [first, second] => f32::from(u16::from_ne_bytes([first, second])),
            _ => f32::from(bytes[0]),
        };
        let plane = |range: std::ops::Range<usize>| {
            let mut values = Vec::new();
            reserve(&mut values, shape.pixels() * range.len())?;
            for pixel in picture.as_bytes().chunks_exact(colour.bytes_per_pixel().into()) {
                values.extend(
                    pixel[range.start * size..range.end * size].chunks_exact(size).map(level),
                );
            }
            Ok::<_, Error>(values)
        };
        // A CMYK file has been turned into RGB, which its profile does not describe.
        let space: &[u8] = if channels == 3 { b"RGB " } else { b"GRAY" };
        Ok(Self {
            shape,
            values: plane(0..channels)?,
            alpha: colour.has_alpha().then(|| plane(channels..channels + 1)).transpose()?,
            depth: if size == 1 { BitDepth::Eight } else { BitDepth::Sixteen },
            profile: profile.filter(|profile| profile.get(16..20) == Some(space)),
        })
    }

    /// Says, before any long work, whether [`write`](Self::write) would refuse this name.
    ///
    /// # Errors
    /// If the ending is not that of PNG, JPEG or PNM, or the format cannot hold the picture's
    /// colour, transparency or depth.
    pub fn check_output(&self, path: impl AsRef<Path>) -> Result<()> {
        self.ending(path.as_ref()).map(drop)
    }

    fn ending(&self, path: &Path) -> Result<Ending> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let refuse = |cause: &str| {
            Err(error!(Options, "{cause}; end the name in .png").in_file(path.display()))
        };
        match extension.as_str() {
            "png" => Ok(Ending::Png),
            "jpg" | "jpeg" | "pgm" | "ppm" | "pnm" if self.alpha.is_some() => {
                refuse("this format would lose the transparency")
            }
            "jpg" | "jpeg" if self.depth == BitDepth::Sixteen => {
                refuse("JPEG would lose half of the 16 bits")
            }
            "pgm" if self.shape.channels == 3 => refuse("PGM would lose the colour"),
            "jpg" | "jpeg" => Ok(Ending::Jpeg),
            "pgm" | "ppm" | "pnm" => Ok(Ending::Pnm),
            _ => refuse("pictures are written as PNG, JPEG or PNM"),
        }
    }

    /// Writes the picture whole or not at all, in the format of the name's ending. Values are
    /// rounded, and clipped to black and white.
    ///
    /// # Errors
    /// As [`check_output`](Self::check_output), if the values do not fill the shape, and if the file
    /// cannot be written.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let (ending, shape) = (self.ending(path.as_ref())?, self.shape);
        let is_filled = self.values.len() == shape.values()
            && self.alpha.as_ref().is_none_or(|alpha| alpha.len() == shape.pixels());
        if !is_filled || !shape.is_valid() {
            bail!(Mismatch, "{} values do not fill a picture of {shape}", self.values.len());
        }
        let mut file = Vec::new();
        match ending {
            Ending::Png => self.encode(PngEncoder::new(&mut file))?,
            Ending::Jpeg => self.encode(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY))?,
            Ending::Pnm => {
                let magic = if shape.channels == 3 { "P6" } else { "P5" };
                file.extend(
                    format!("{magic}\n{} {}\n{}\n", shape.width, shape.height, self.depth.peak())
                        .bytes(),
                );
                self.append_levels(u16::to_be_bytes, &mut file);
            }
        }
        write_atomic(path, file)
    }

    fn append_levels(&self, order: fn(u16) -> [u8; 2], bytes: &mut Vec<u8>) {
        for (index, pixel) in self.values.chunks_exact(self.shape.channels).enumerate() {
            for value in pixel.iter().chain(self.alpha.as_ref().map(|alpha| &alpha[index])) {
                match self.depth {
                    BitDepth::Eight => bytes.push(value.round() as u8),
                    BitDepth::Sixteen => bytes.extend(order(value.round() as u16)),
                }
            }
        }
    }

    fn encode(&self, mut encoder: impl ImageEncoder) -> Result<()> {
        use ExtendedColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
        let types = if self.depth == BitDepth::Eight {
            [L8, La8, Rgb8, Rgba8]
        } else {
            [L16, La16, Rgb16, Rgba16]
        };
        let colour = types[self.shape.channels - 1 + usize::from(self.alpha.is_some())];
        let mut bytes = Vec::new();
        self.append_levels(u16::to_ne_bytes, &mut bytes);
        if let Some(profile) = &self.profile {
            encoder.set_icc_profile(profile.clone()).map_err(std::io::Error::other)?;
        }
        let (width, height) = (self.shape.width as u32, self.shape.height as u32);
        Ok(encoder.write_image(&bytes, width, height, colour).map_err(std::io::Error::other)?)
    }
}
