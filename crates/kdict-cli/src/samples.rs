//! From a file's samples to a model's, and from a model's errors back to the file.

use std::any::Any;

use anyhow::{Result, anyhow};
use kdict_io::{Dataset, Input, Layout, ReadOptions, Reader};
use kdict_pipeline::{Pipeline, Precision};
use kernel_core::kernel::TILE;
use kernel_core::{DMatrix, Error};

use crate::doubts::doubts;
use crate::flags::{DataFlags, RunFlags};
use crate::model::layout_of;
use crate::terminal::Progress;

/// A precision that models work in and files are written in.
pub trait Number: Precision + kdict_io::Real {}

impl Number for f32 {}
impl Number for f64 {}

pub fn read_all(data: &DataFlags, options: &ReadOptions, run: &RunFlags) -> Result<Dataset> {
    let progress = run.progress("reading");
    let data = kdict_io::read(data.input(), options)?;
    drop(progress);
    doubts(&data).for_each(|doubt| run.note(doubt));
    Ok(data)
}

/// Samples in a model's precision, with where they came from.
pub struct Samples<T: Number> {
    pub values: DMatrix<T>,
    pub layout: Layout,
    /// For image files, each sample's path.
    pub files: Option<Vec<String>>,
    pub labels: Option<kdict_io::Labels>,
    source: String,
    /// The number of samples in earlier batches.
    offset: usize,
}

impl<T: Number> Samples<T> {
    pub fn new(data: Dataset, source: &Input) -> Self {
        let Dataset { mut samples, labels, layout, files, .. } = data;
        let values = match (&mut samples as &mut dyn Any).downcast_mut::<DMatrix<T>>() {
            Some(same) => std::mem::take(same),
            None => samples.map(T::of),
        };
        Self { values, layout, files, labels, source: source.to_string(), offset: 0 }
    }

    /// A model's error about these samples, in the terms of the file and the flags.
    pub fn explain(&self, error: Error) -> anyhow::Error {
        let source = &self.source;
        let first = |suspect: &dyn Fn(f64) -> bool| {
            let at = self.values.iter().position(|value| suspect(value.wide()))?;
            let (sample, feature) = (at / self.values.nrows(), at % self.values.nrows());
            let name = self.layout.feature_names().map(|names| format!("\"{}\"", names[feature]));
            let name = name.unwrap_or_else(|| (feature + 1).to_string());
            Some(format!("{source}, sample {}, feature {name}", self.offset + sample + 1))
        };
        let too_large = |limit: f64| {
            let place = first(&|value| value.abs() > limit)?;
            Some(anyhow!(
                "{place}: the value is too large to work with in {}; rescale the data",
                T::NAME
            ))
        };
        let explained = match error {
            Error::Negative { kernel, .. } => Some(match first(&|value| value < 0.0) {
                Some(place) => anyhow!("{place}: the {kernel} kernel takes no negative values"),
                None => anyhow!(
                    "the {kernel} kernel takes no negative values, and the preprocessing gives some; fit with --preprocess none"
                ),
            }),
            Error::TooLarge { limit, .. } => too_large(limit),
            Error::NotFinite { .. } => too_large(f64::MAX),
            Error::Memory { .. } => Some(anyhow!("{error} (see --landmarks and --memory)")),
            _ => None,
        };
        explained.unwrap_or_else(|| anyhow!("{source}: {error}"))
    }
}

/// A file's samples in batches, with the columns that a model was fitted to.
pub struct Batches {
    reader: Reader,
    input: Input,
    size: usize,
    done: usize,
    progress: Progress,
}

impl Batches {
    /// `outputs` is the number of values that each sample will give.
    pub fn open<T: Number>(
        model: &Pipeline<T>,
        (input, options): (Input, ReadOptions),
        outputs: usize,
        progress: Progress,
    ) -> Result<Self> {
        let options = ReadOptions { layout: Some(layout_of(model)?), ..options };
        let reader = Reader::open(input.clone(), &options)?;
        // Whole tiles, a few for each thread, and more while they stay within a few megabytes.
        let threads = rayon::current_num_threads();
        let widest = model.features().max(model.chain().outputs()).max(outputs);
        let tiles = ((1 << 18) / (widest * TILE)).clamp(2, 16) * threads;
        let size = (tiles * TILE).min((1 << 24) / widest + 1);
        Ok(Self { reader, input, size, done: 0, progress })
    }

    pub fn next<T: Number>(&mut self) -> Result<Option<Samples<T>>> {
        let Some(batch) = self.reader.next_batch(self.size)? else { return Ok(None) };
        let batch = Samples { offset: self.done, ..Samples::new(batch, &self.input) };
        self.progress.message(format!("{} samples done", self.done));
        self.done += batch.values.ncols();
        Ok(Some(batch))
    }
}
