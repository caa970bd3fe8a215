//! The one way in: picks the format's reader and hands out batches.

use crate::error::{Result, bail};
use crate::images::Images;
use crate::input::{Format, Input};
use crate::labels::Labels;
use crate::layout::Layout;
use crate::limits::Budget;
use crate::options::ReadOptions;
use crate::source::{Batch, Opened, Source};
use crate::{array, memory, text};
use nalgebra::DMatrix;
use std::path::Path;

/// Samples from a file, or one batch of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    /// One sample in each column. Every value is finite.
    pub samples: DMatrix<f64>,
    /// The samples' classes. Each batch numbers its own; see [`Labels::ids_in`].
    pub labels: Option<Labels>,
    /// How the file was read.
    pub layout: Layout,
    /// For image files, each sample's path within the folder.
    pub files: Option<Vec<String>>,
}

/// Reads a whole input. The format is told from the content.
pub fn read(input: Input, options: &ReadOptions) -> Result<Dataset> {
    let mut reader = Reader::open(input, options)?;
    let batch = reader.fill(usize::MAX).map_err(|error| error.in_file(&reader.name))?;
    Ok(reader.dataset(batch))
}

/// Reads an input in batches. Tables, LIBSVM files under a model's layout, IDX, C-ordered `.npy`
/// and image folders take the memory of one batch.
///
/// ```
/// use kdict_io::{Input, ReadOptions, Reader};
///
/// let input = Input::bytes("points.csv", b"1,2\n3,4\n5,6\n".as_slice());
/// let mut reader = Reader::open(input, &ReadOptions::default())?;
/// let mut sizes = Vec::new();
/// while let Some(batch) = reader.next_batch(2)? {
///     sizes.push(batch.samples.ncols());
/// }
/// assert_eq!(sizes, [2, 1]);
/// # Ok::<(), kdict_io::Error>(())
/// ```
pub struct Reader {
    name: String,
    source: Box<dyn Source>,
    layout: Layout,
    /// Labels from a file of their own.
    labels: Option<Labels>,
    budget: Budget,
    delivered: usize,
}

impl Reader {
    /// Opens an input and reads enough of it to know its layout.
    pub fn open(input: Input, options: &ReadOptions) -> Result<Self> {
        let name = input.to_string();
        let budget = options.budget();
        let labels = match &options.labels_file {
            Some(path) => Some(read_labels(path, budget).map_err(|e| e.in_file(path.display()))?),
            None => None,
        };
        let count = labels.as_ref().map(|labels| labels.ids().len());
        let (source, layout) = open_source(input, options, count).map_err(|e| e.in_file(&name))?;
        Ok(Self { name, source, layout, labels, budget, delivered: 0 })
    }

    /// How the input is being read.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The next `size` samples, or as many as are left or fit the memory limit.
    /// An input with no samples at all is an error.
    pub fn next_batch(&mut self, size: usize) -> Result<Option<Dataset>> {
        let size = size.min(self.budget.samples(self.layout.features)).max(1);
        let batch = self.fill(size).map_err(|error| error.in_file(&self.name))?;
        Ok((!batch.values.is_empty()).then(|| self.dataset(batch)))
    }

    fn fill(&mut self, size: usize) -> Result<Batch> {
        let width = self.layout.features;
        let declared = self.source.remaining().unwrap_or(0).min(size);
        self.budget.check(declared, width)?;
        // Small steps keep the text in cache, and find an oversized input before it is stored.
        let step = ((1 << 20) / width).max(16);
        let (mut batch, mut count) = (Batch::default(), 0);
        // Only a saving: if the memory is really needed and not there, `append` says so.
        memory::reserve(&mut batch.values, declared * width).ok();
        while count < size {
            match self.source.append(step.min(size - count), &mut batch)? {
                0 => break,
                added => count += added,
            }
            self.budget.check(count, width)?;
            self.budget.check_text(batch.text_bytes)?;
        }
        let range = self.delivered..self.delivered + count;
        self.delivered = range.end;
        if self.delivered == 0 {
            bail!(Malformed, "there are no samples");
        }
        if let Some(labels) = &self.labels {
            let (total, at_end) = (labels.ids().len(), count < size);
            if range.end > total || (at_end && range.end < total) {
                let bound = if at_end { "" } else { "at least " };
                bail!(Mismatch, "there are {bound}{} samples, but --labels has {total}", range.end);
            }
            batch.labels.extend(labels, range)?;
        }
        Ok(batch)
    }

    fn dataset(&self, mut batch: Batch) -> Dataset {
        let width = self.layout.features;
        batch.values.shrink_to_fit();
        Dataset {
            samples: DMatrix::from_vec(width, batch.values.len() / width, batch.values),
            labels: Some(batch.labels.finish()).filter(|labels| !labels.ids().is_empty()),
            layout: self.layout.clone(),
            files: Some(batch.files).filter(|files| !files.is_empty()),
        }
    }
}

fn open_source(input: Input, options: &ReadOptions, label_count: Option<usize>) -> Result<Opened> {
    if options.layout.as_ref().is_some_and(|layout| !layout.is_consistent()) {
        bail!(Options, "the model's record of its columns is damaged");
    }
    if options.label.is_some() && options.labels_file.is_some() {
        bail!(Options, "give --label or --labels, not both");
    }
    let (source, mut layout) = match input.folder() {
        Some(folder) => Images::folder(folder, options)?,
        None => {
            let name = input.to_string();
            let content = input.open()?;
            match content.format {
                Format::Text => text::open(content.stream, options)?,
                Format::Image => Images::single(name, content.stream, options)?,
                _ => array::open(content, options, label_count)?,
            }
        }
    };
    if let Some(image) = options.image {
        if image.pixels() != layout.features {
            bail!(Options, "--image {image} does not fit samples of {} values", layout.features);
        }
        if let Some(known) = layout.image.replace(image).filter(|known| *known != image) {
            bail!(Options, "--image {image} does not fit images of {known}");
        }
    }
    Ok((source, layout))
}

fn read_labels(path: &Path, budget: Budget) -> Result<Labels> {
    let content = Input::path(path).open()?;
    match content.format {
        Format::Text => text::read_labels(content.stream, budget),
        Format::Image => bail!(Unsupported, "this is an image, not a list of labels"),
        _ => array::read_labels(content, budget),
    }
}
