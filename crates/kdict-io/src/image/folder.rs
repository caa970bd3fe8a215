//! Pictures as samples: alone, or in a folder with a subfolder for each class.

use super::decode::{self, Levels};
use super::listing::list;
use super::size;
use crate::batch::{Batch, LABELS};
use crate::error::{Error, Result, bail, error, quoted};
use crate::input::Stream;
use crate::layout::Layout;
use crate::limits::{Budget, MAX_FEATURES};
use crate::memory::grow;
use crate::options::{Has, ReadOptions};
use crate::plan::{LabelForm, Plan};
use crate::report::{COLOUR_DROPPED, Report};
use crate::source::{Opened, Source};
use image::Pixel;
use image::imageops::{FilterType, resize};
use kdict_data::ImageShape;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

struct Entry {
    /// The path within the folder.
    name: String,
    class: Option<String>,
    file: File,
}

enum File {
    Path(PathBuf),
    Bytes(Vec<u8>),
}

impl Entry {
    fn with_bytes<T>(&self, budget: Budget, action: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        match &self.file {
            File::Bytes(bytes) => action(bytes),
            File::Path(path) => {
                let act = || action(&budget.read_all(std::fs::File::open(path)?)?);
                act().map_err(|error: Error| error.in_file(path.display()))
            }
        }
    }
}

pub(crate) struct Images {
    entries: std::vec::IntoIter<Entry>,
    layout: Layout,
    shape: ImageShape,
    budget: Budget,
}

/// What was done to an image to make it a sample.
#[derive(Clone, Copy)]
struct Changes {
    resized: bool,
    greyed: bool,
}

impl Images {
    pub fn folder(folder: &Path, options: &ReadOptions) -> Result<Opened> {
        let entry = |path: PathBuf, class| {
            let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned();
            Entry { name, class, file: File::Path(path) }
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
        let file = File::Bytes(options.budget().read_all(stream)?);
        Self::open(vec![Entry { name, class: None, file }], options)
    }

    fn open(mut entries: Vec<Entry>, options: &ReadOptions) -> Result<Opened> {
        options.allow_only(&[Has::Colour], "images")?;
        if entries.is_empty() {
            bail!(Malformed, "there are no PNG, JPEG or PNM images here or in a subfolder");
        }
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
        let (shape, mut layout) = match &options.layout {
            Some(layout) => (model_shape(&entries[0], layout, options)?, layout.clone()),
            None => {
                let shape = training_shape(&entries, options)?;
                (shape, Layout { resize: true, ..Layout::plain(shape.values()) })
            }
        };
        if !shape.is_valid() || shape.values() > MAX_FEATURES {
            bail!(
                TooLarge,
                "images of {shape} are outside the limit of 1 to {MAX_FEATURES} values; resize them with --image, such as --image 64x64"
            );
        }
        layout.image.get_or_insert(shape);
        layout.resize |= options.image.is_some();
        let source = Self {
            entries: entries.into_iter(),
            layout: layout.clone(),
            shape,
            budget: options.budget(),
        };
        Ok((Box::new(source), Plan::without_columns(layout, LabelForm::Listed)))
    }

    fn copy(&self, bytes: &[u8], sample: &mut [f64]) -> Result<Changes> {
        let (picture, _) = decode::upright(bytes)?;
        let (found, size) = (
            ImageShape::new(picture.height() as usize, picture.width() as usize),
            self.shape.grey(),
        );
        if found != size && !self.layout.resize {
            bail!(
                Mismatch,
                "this image is {found}, not {size}; --image {size} resizes every image"
            );
        }
        let greyed = self.shape.channels == 1 && decode::has_colour(&picture);
        match self.shape.channels {
            1 => self.place(decode::grey(picture), sample),
            _ => self.place(decode::colour(picture), sample),
        }
        Ok(Changes { resized: found != size, greyed })
    }

    fn place<P: Pixel<Subpixel = u16> + 'static>(&self, mut levels: Levels<P>, sample: &mut [f64]) {
        let (width, height) = (self.shape.width as u32, self.shape.height as u32);
        if levels.dimensions() != (width, height) {
            levels = resize(&levels, width, height, FilterType::Triangle);
        }
        for (column, row, pixel) in levels.enumerate_pixels() {
            let start = self.shape.index(self.layout.order, row as usize, column as usize);
            for (value, &level) in sample[start..].iter_mut().zip(pixel.channels()) {
                // 65535 / 257 = 255, and 8-bit levels come back exactly.
                *value = f64::from(level) / 257.0;
            }
        }
    }
}

/// The shape that a model takes, which it may know only by its number of features.
fn model_shape(first: &Entry, layout: &Layout, options: &ReadOptions) -> Result<ImageShape> {
    let shape = match options.image.or(layout.image) {
        Some(shape) => shape,
        None => first.with_bytes(options.budget(), decode::shape)?.grey(),
    };
    shape.holding(layout.features).filter(|_| layout.schema.is_numeric()).ok_or_else(|| {
        error!(Mismatch, "the model needs {} features, but the images are {shape}", layout.features)
    })
}

fn training_shape(entries: &[Entry], options: &ReadOptions) -> Result<ImageShape> {
    let budget = options.budget();
    let shapes: Vec<_> =
        entries.par_iter().map(|entry| entry.with_bytes(budget, decode::shape)).collect();
    let shapes = shapes.into_iter().collect::<Result<Vec<_>>>()?;
    // Grey pictures are often saved with three equal channels. A damaged one is reported later.
    let has_colour = |(entry, shape): (&Entry, &ImageShape)| {
        shape.channels == 3
            && entry
                .with_bytes(budget, decode::upright)
                .is_ok_and(|(picture, _)| decode::has_colour(&picture))
    };
    let channels =
        if !options.grey && entries.par_iter().zip(&shapes).any(has_colour) { 3 } else { 1 };
    Ok(match options.image {
        Some(image) => ImageShape { channels: channels.max(image.channels), ..image },
        None => size::choose(&shapes, channels, budget),
    })
}

impl Source for Images {
    fn append(&mut self, count: usize, batch: &mut Batch, report: &mut Report) -> Result<usize> {
        let entries: Vec<_> = self.entries.by_ref().take(count).collect();
        let samples = grow(&mut batch.values, entries.len() * self.layout.features)?;
        let samples = samples.par_chunks_mut(self.layout.features).zip(&entries);
        let changes: Vec<_> = samples
            .map(|(sample, entry)| entry.with_bytes(self.budget, |bytes| self.copy(bytes, sample)))
            .collect();
        let changes = changes.into_iter().collect::<Result<Vec<_>>>()?;
        if changes.iter().any(|changes| changes.resized) {
            report.remark(format!("images of other sizes are resized to {}", self.shape.grey()));
        }
        if changes.iter().any(|changes| changes.greyed) {
            report.remark(COLOUR_DROPPED.to_owned());
        }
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
