//! The entry point for reading: picks the format's reader and hands out batches.

use crate::batch::{Batch, LABELS};
use crate::dataset::Dataset;
use crate::error::{Error, Result, bail, error};
use crate::features::Features;
use crate::image::folder::Images;
use crate::input::{Format, Input};
use crate::layout::Layout;
use crate::options::{Has, ReadOptions};
use crate::plan::{LabelForm, Plan};
use crate::report::Report;
use crate::sides::{self, Sides};
use crate::source::{Opened, Source};
use crate::texts::Texts;
use crate::{array, memory, text, workbook};
use kdict_data::Schema;
use nalgebra::DMatrix;
use std::path::Path;

/// Reads a whole input. The format is told from the content.
///
/// # Errors
/// If the input cannot be read, is damaged or past a limit, has a cell that does not belong in its
/// column, or does not suit the options. [`Error::kind`](crate::Error::kind) says which.
pub fn read(input: Input, options: &ReadOptions) -> Result<Dataset> {
    let mut reader = Reader::open(input, options)?;
    let data =
        reader.next(usize::MAX, true).and_then(|data| data.ok_or_else(|| reader.no_samples()));
    data.map_err(|error| error.in_file(&reader.name))
}

/// Reads an input in batches. Tables, LIBSVM files under a model's layout, IDX, C-ordered `.npy`
/// and image folders take the memory of one batch.
///
/// Without a model's layout, the first batch decides the kind of each column, and none is left out.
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
    plan: Plan,
    features: Features,
    options: ReadOptions,
    /// Labels from a file of their own.
    labels: Option<Texts>,
    /// The number of rows that the source has given, with or without a label.
    rows: usize,
}

impl Reader {
    /// Opens an input and reads enough of it to know its layout.
    ///
    /// # Errors
    /// As [`read`], for the start of the input.
    pub fn open(input: Input, options: &ReadOptions) -> Result<Self> {
        let name = input.to_string();
        let mut options = options.clone();
        if let Some(layout) = &mut options.layout {
            if !layout.is_consistent() {
                return Err(
                    error!(Options, "the model's record of its columns is damaged").in_file(name)
                );
            }
            if layout.schema.kinds().is_empty() {
                layout.schema = Schema::numbers(layout.features);
            }
        }
        let labels = match &options.labels_file {
            Some(path) => Some(read_labels(path, &options).map_err(|e| e.in_file(path.display()))?),
            None => None,
        };
        let count = labels.as_ref().map(Texts::len);
        let (source, mut plan) =
            open_source(input, &options, count).map_err(|e| e.in_file(&name))?;
        if labels.is_some() {
            plan.label_form = LabelForm::Text;
        }
        let features = Features::new(&plan, options.day_first);
        Ok(Self { name, source, plan, features, options, labels, rows: 0 })
    }

    /// How the input is being read.
    pub fn layout(&self) -> &Layout {
        &self.plan.layout
    }

    /// An account of the input so far.
    pub fn report(&self) -> &Report {
        &self.plan.report
    }

    /// The next `size` samples, or as many as are left, have labels and fit the memory limit.
    ///
    /// # Errors
    /// As [`read`]. An input with no samples at all is an error.
    pub fn next_batch(&mut self, size: usize) -> Result<Option<Dataset>> {
        let size = size.min(self.options.budget().samples(self.layout().features)).max(1);
        match self.next(size, false) {
            Ok(None) if self.report().samples == 0 => Err(self.no_samples()),
            batch => batch,
        }
        .map_err(|error| error.in_file(&self.name))
    }

    fn no_samples(&self) -> Error {
        let cause = if self.rows > 0 { ": no row has a label" } else { "" };
        error!(Malformed, "there are no samples{cause}")
    }

    fn next(&mut self, size: usize, whole: bool) -> Result<Option<Dataset>> {
        let mut batch = Batch::default();
        while batch.values.is_empty() {
            batch = self.fill(size)?;
            if batch.values.is_empty() {
                return Ok(None);
            }
            sides::drop_unlabelled(&mut batch, &mut self.plan, &self.options);
        }
        let sides = Sides::read(&batch, &mut self.plan, &self.options, whole);
        let features = self.features.settle(&mut batch, &mut self.plan, whole);
        let Sides { labels, targets, weights, groups, kept } = match (sides, features) {
            (Ok(sides), Ok(())) => sides,
            (Err(side), Err(features)) => return Err(features.and(&side)),
            (Err(error), _) | (_, Err(error)) => return Err(error),
        };

        let width = self.layout().features;
        let count = batch.values.len() / width;
        self.plan.report.samples += count;
        batch.values.shrink_to_fit();
        Ok(Some(Dataset {
            samples: DMatrix::from_vec(width, count, batch.values),
            layout: self.layout().clone(),
            files: Some(batch.files).filter(|files| !files.is_empty()),
            report: self.report().clone(),
            places: (batch.has_lines, batch.places),
            labels,
            targets,
            weights,
            groups,
            kept,
        }))
    }

    /// The next `size` rows as the source gives them.
    fn fill(&mut self, size: usize) -> Result<Batch> {
        let (width, budget) = (self.layout().features, self.options.budget());
        let declared = self.source.remaining().unwrap_or(0).min(size);
        budget.check(declared, width)?;
        // Small steps keep the text in cache, and find an oversized input before it is stored.
        let step = ((1 << 20) / width).max(16);
        let (mut batch, mut count) = (Batch::default(), 0);
        // This only saves reallocations. If memory does run out, `append` reports it.
        memory::reserve(&mut batch.values, declared * width).ok();
        while count < size {
            match self.source.append(step.min(size - count), &mut batch, &mut self.plan.report)? {
                0 => break,
                added => count += added,
            }
            budget.check(count, width)?;
            budget.check_text(batch.text_bytes)?;
            budget.check_held(batch.held_bytes())?;
        }
        let rows = self.rows..self.rows + count;
        self.rows = rows.end;
        batch.has_lines = !batch.places.is_empty();
        if !batch.has_lines {
            batch.places.push(rows.start + 1..rows.end + 1);
        }
        if let Some(labels) = self.labels.as_ref().filter(|_| rows.end > 0) {
            let (total, at_end) = (labels.len(), count < size);
            if rows.end > total || (at_end && rows.end < total) {
                let bound = if at_end { "" } else { "at least " };
                bail!(Mismatch, "there are {bound}{} samples, but --labels has {total}", rows.end);
            }
            *batch.sides.at(LABELS) = rows.map(|row| labels.cell(row)).collect();
        }
        Ok(batch)
    }
}

fn open_source(input: Input, options: &ReadOptions, label_count: Option<usize>) -> Result<Opened> {
    if options.label.is_some() && options.labels_file.is_some() {
        bail!(Options, "give --label or --labels, not both");
    }
    let model = options.layout.as_ref().and_then(|layout| layout.image);
    if let Some(image) = options.image.or(model).filter(|image| options.grey && image.channels == 3)
    {
        bail!(Options, "--grey does not suit images of {image}");
    }
    let (source, mut plan) = match input.folder() {
        Some(folder) => Images::folder(folder, options)?,
        None => {
            let name = input.to_string();
            let content = input.open(options.budget())?;
            match content.format {
                Format::Text => text::open(content.stream, options)?,
                Format::Image => Images::single(name, content.stream, options)?,
                Format::Workbook(kind) => {
                    options.allow_only(
                        &[Has::Columns, Has::Header, Has::Dates, Has::Sheets],
                        "a workbook",
                    )?;
                    let sheet =
                        workbook::read(content, kind, options.sheet.as_deref(), options.budget())?;
                    let (source, mut plan) = text::open_sheet(sheet.text, options)
                        .map_err(|e| e.with_note(sheet.remark.as_deref()))?;
                    sheet.remark.into_iter().for_each(|remark| plan.report.remark(remark));
                    (source, plan)
                }
                _ => array::open(content, options, label_count)?,
            }
        }
    };
    let layout = &mut plan.layout;
    if let Some(image) = options.image {
        let Some(image) = image.holding(layout.features) else {
            bail!(Options, "--image {image} does not fit samples of {} values", layout.features);
        };
        if let Some(known) = layout.image.replace(image).filter(|known| *known != image) {
            bail!(Options, "--image {image} does not fit images of {known}");
        }
    }
    Ok((source, plan))
}

fn read_labels(path: &Path, options: &ReadOptions) -> Result<Texts> {
    let content = Input::path(path).open(options.budget())?;
    match content.format {
        Format::Text => text::read_labels(content.stream, options),
        Format::Image => bail!(Unsupported, "this is an image, not a list of labels"),
        Format::Workbook(kind) => {
            text::sheet_labels(workbook::read(content, kind, None, options.budget())?.text, options)
        }
        _ => array::read_labels(content, options.budget()),
    }
}
