//! PNG, JPEG and PGM files, alone or in a folder with a subfolder for each class.

use crate::batch::{Batch, LABELS};
use crate::error::{Error, Result, bail, error, quoted};
use crate::input::Stream;
use crate::layout::Layout;
use crate::limits::{MAX_FEATURES, MAX_PIXELS, check_width};
use crate::memory::grow;
use crate::options::ReadOptions;
use crate::plan::{LabelForm, Plan};
use crate::report::Report;
use crate::source::{Opened, Source};
use image::imageops::{FilterType, resize};
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageError, ImageReader, Luma};
use kdict_data::ImageShape;
use rayon::prelude::*;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::{Path, PathBuf};
use std::{cmp::Ordering, fs};

const EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "pgm", "ppm", "pnm"];
/// Pictures that cannot be read. Passing over them would lose samples unnoticed.
const OTHER_PICTURES: [&str; 7] = ["bmp", "gif", "tif", "tiff", "webp", "heic", "avif"];

type Grey = ImageBuffer<Luma<u16>, Vec<u16>>;

pub(crate) fn has_image_extension(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|found| extensions.iter().any(|other| found.eq_ignore_ascii_case(other)))
}

struct Entry {
    /// The path within the folder.
    name: String,
    class: Option<String>,
    picture: Picture,
}

enum Picture {
    File(PathBuf),
    Decoded(Grey),
}

pub(crate) struct Images {
    entries: std::vec::IntoIter<Entry>,
    layout: Layout,
    shape: ImageShape,
}

impl Images {
    pub fn folder(folder: &Path, options: &ReadOptions) -> Result<Opened> {
        let entry = |path: PathBuf, class| {
            let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned();
            Entry { name, class, picture: Picture::File(path) }
        };
        let (loose, classes) = list(folder)?;
        let mut entries: Vec<_> = loose.into_iter().map(|path| entry(path, None)).collect();
        for class in classes {
            let (files, deeper) = list(&class)?;
            for deeper in deeper {
                if !list(&deeper)?.0.is_empty() {
                    let error = error!(
                        Malformed,
                        "these images are two folders deep; give the folder whose subfolders are the classes"
                    );
                    return Err(error.in_file(deeper.display()));
                }
            }
            let name = class.file_name().map(|name| name.to_string_lossy().into_owned());
            entries.extend(files.into_iter().map(|path| entry(path, name.clone())));
        }
        Self::open(entries, options)
    }

    pub fn single(name: String, stream: Stream, options: &ReadOptions) -> Result<Opened> {
        let picture = Picture::Decoded(decode(Cursor::new(options.budget().read_all(stream)?))?);
        Self::open(vec![Entry { name, class: None, picture }], options)
    }

    fn open(mut entries: Vec<Entry>, options: &ReadOptions) -> Result<Opened> {
        options.allow_only(&[], "images")?;
        let Some(first) = entries.first() else {
            bail!(Malformed, "there are no PNG, JPEG or PGM images here or in a subfolder");
        };
        let known = options.layout.as_ref();
        let shape = match options.image.or(known.and_then(|layout| layout.image)) {
            Some(shape) => shape,
            None => first.with_picture(|picture| Ok(shape_of(picture)))?,
        };
        if shape.pixels() == 0 || check_width(shape.pixels()).is_err() {
            bail!(
                TooLarge,
                "images of {shape} are outside the limit of 1 to {MAX_FEATURES} pixels; resize them with --image, such as --image 64x64"
            );
        }
        let mut layout = known.cloned().unwrap_or_else(|| Layout::plain(shape.pixels()));
        if layout.features != shape.pixels() {
            bail!(
                Mismatch,
                "the model needs {} features, but the images are {shape}",
                layout.features
            );
        }
        layout.image.get_or_insert(shape);
        layout.resize |= options.image.is_some();

        let loose = entries.iter().find(|entry| entry.class.is_none());
        if let Some(loose) = loose.filter(|_| options.needs_own_labels()) {
            bail!(
                Options,
                "{} has no class; put the images in a subfolder for each class",
                quoted(&loose.name)
            );
        }
        if loose.is_some() || !options.wants_own_labels() {
            entries.iter_mut().for_each(|entry| entry.class = None);
        }
        Ok((
            Box::new(Self { entries: entries.into_iter(), layout: layout.clone(), shape }),
            Plan::without_columns(layout, LabelForm::Listed),
        ))
    }

    fn copy(&self, picture: &Grey, sample: &mut [f64]) -> Result<()> {
        let (found, shape) = (shape_of(picture), self.shape);
        if found != shape && !self.layout.resize {
            bail!(
                Mismatch,
                "this image is {found}, not {shape}; --image {shape} resizes every image"
            );
        }
        let resized = (found != shape).then(|| {
            resize(picture, shape.width as u32, shape.height as u32, FilterType::Triangle)
        });
        for (column, row, pixel) in resized.as_ref().unwrap_or(picture).enumerate_pixels() {
            // 65535 / 257 = 255, and 8-bit levels come back exactly.
            sample[shape.index(self.layout.order, row as usize, column as usize)] =
                f64::from(pixel[0]) / 257.0;
        }
        Ok(())
    }
}

impl Source for Images {
    fn append(&mut self, count: usize, batch: &mut Batch, _: &mut Report) -> Result<usize> {
        let entries: Vec<_> = self.entries.by_ref().take(count).collect();
        let samples = grow(&mut batch.values, entries.len() * self.layout.features)?;
        let samples = samples.par_chunks_mut(self.layout.features).zip(&entries);
        let results =
            samples.map(|(sample, entry)| entry.with_picture(|picture| self.copy(picture, sample)));
        results.find_first(Result::is_err).transpose()?;
        for entry in &entries {
            entry.class.iter().for_each(|class| batch.sides.at(LABELS).push(class));
            batch.files.push(entry.name.clone());
        }
        Ok(entries.len())
    }

    fn remaining(&self) -> Option<usize> {
        Some(self.entries.len())
    }
}

impl Entry {
    fn with_picture<T>(&self, action: impl FnOnce(&Grey) -> Result<T>) -> Result<T> {
        match &self.picture {
            Picture::Decoded(picture) => action(picture),
            Picture::File(path) => {
                let act = || action(&decode(BufReader::new(fs::File::open(path)?))?);
                act().map_err(|error| error.in_file(path.display()))
            }
        }
    }
}

fn shape_of(picture: &Grey) -> ImageShape {
    ImageShape { height: picture.height() as usize, width: picture.width() as usize }
}

/// Decodes a picture as a viewer shows it, upright and on white, in grey.
fn decode(file: impl BufRead + Seek) -> Result<Grey> {
    let unreadable = |error: ImageError| match error {
        ImageError::Limits(_) => {
            error!(TooLarge, "too large: the image is past the decoder's memory limit")
        }
        _ => error!(Malformed, "cannot decode the image ({error})"),
    };
    let mut decoder =
        ImageReader::new(file).with_guessed_format()?.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    let pixels = u64::from(width) * u64::from(height);
    if pixels == 0 || pixels > MAX_PIXELS as u64 || decoder.total_bytes() > 4 * MAX_PIXELS as u64 {
        bail!(
            TooLarge,
            "an image of {height}x{width} is outside the limit of 1 to {MAX_PIXELS} pixels"
        );
    }
    let orientation = decoder.orientation().map_err(unreadable)?;
    let picture = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    let mut grey = DynamicImage::ImageLuma16(if picture.color().has_alpha() {
        let translucent = picture.into_luma_alpha16();
        Grey::from_fn(width, height, |column, row| {
            let [level, alpha] = translucent[(column, row)].0.map(u32::from);
            Luma([(0xffff - (0xffff - level) * alpha / 0xffff) as u16])
        })
    } else {
        picture.into_luma16()
    });
    grey.apply_orientation(orientation);
    Ok(grey.into_luma16())
}

/// A folder's images and subfolders, in natural order. Hidden entries and other files are left out.
fn list(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut images, mut folders) = (Vec::new(), Vec::new());
    let unreadable = |error: std::io::Error| Error::from(error).in_file(folder.display());
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let (name, path) = (entry.file_name(), entry.path());
        if name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX" {
            continue;
        }
        if path.is_dir() {
            folders.push(path);
        } else if has_image_extension(&path) {
            images.push(path);
        } else if has_extension(&path, &OTHER_PICTURES) {
            let error = error!(
                Unsupported,
                "only PNG, JPEG and PGM images are read; convert or remove this one"
            );
            return Err(error.in_file(path.display()));
        }
    }
    for paths in [&mut images, &mut folders] {
        paths.sort_by(|a, b| natural_order(a, b));
    }
    Ok((images, folders))
}

/// Puts `2.png` before `10.png`.
fn natural_order(a: &Path, b: &Path) -> Ordering {
    fn runs(path: &Path) -> impl Iterator<Item = (usize, &[u8])> {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let runs = name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run))
    }
    runs(a).cmp(runs(b))
}
