//! From a file's samples to a model's, and from a model's errors back to the file.

use std::any::Any;

use anyhow::{Result, anyhow};
use kdict_io::{Dataset, Input, KeptColumn, ReadOptions, Reader};
use kdict_pipeline::{Data, Pipeline, Precision, Targets};
use kernel_core::kernel::TILE;
use kernel_core::{DMatrix, Error, Remedy};

use crate::doubts::doubts;
use crate::flags::RunFlags;
use crate::model::layout_of;
use crate::terminal::Progress;

/// A precision that models work in and files are written in.
pub trait Number: Precision + kdict_io::Real {}

impl Number for f32 {}
impl Number for f64 {}

/// Samples in a model's precision, with where they came from.
pub struct Samples<T: Number> {
    pub values: DMatrix<T>,
    /// All else that was read. Its own samples have moved to `values`.
    pub file: Dataset,
    source: String,
}

impl<T: Number> Samples<T> {
    /// Reads a whole training file, and tells the user what they may not expect.
    pub fn read(input: Input, options: &ReadOptions, run: &RunFlags) -> Result<Self> {
        let progress = run.progress("reading");
        let file = kdict_io::read(input.clone(), options)?;
        drop(progress);
        file.report.notes().into_iter().chain(doubts(&file)).for_each(|note| run.note(note));
        Ok(Self::new(file, &input))
    }

    pub fn new(mut file: Dataset, source: &Input) -> Self {
        let mut samples = std::mem::take(&mut file.samples);
        let values = match (&mut samples as &mut dyn Any).downcast_mut::<DMatrix<T>>() {
            Some(same) => std::mem::take(same),
            None => samples.map(T::of),
        };
        Self { values, file, source: source.to_string() }
    }

    /// The class names, if there are labels.
    pub fn classes(&self) -> &[String] {
        self.file.labels.as_ref().map_or(&[], |labels| labels.names())
    }

    /// The samples with their targets and weights.
    pub fn data(&self) -> Data<'_, T> {
        let labels = self.file.labels.as_ref().map(|labels| Targets::Classes(labels.ids()));
        let targets = labels.or(self.file.targets.as_deref().map(Targets::Values));
        let data = Data::new(&self.values, targets.unwrap_or(Targets::None));
        Data { weights: self.file.weights.as_deref(), ..data }
    }

    /// The columns that go before the results: the images' paths, or those of `--keep`.
    pub fn take_kept(&mut self) -> Vec<KeptColumn> {
        let files = self.file.files.take();
        let files = files.map(|cells| KeptColumn { heading: "file".into(), cells });
        files.into_iter().chain(self.file.kept.drain(..)).collect()
    }

    /// A model's error about these samples, in the terms of the file and the flags.
    pub fn explain(&self, error: Error) -> anyhow::Error {
        let source = &self.source;
        let first = |suspect: &dyn Fn(f64) -> bool| {
            let at = self.values.iter().position(|value| suspect(value.wide()))?;
            let (sample, feature) = (at / self.values.nrows(), at % self.values.nrows());
            Some(format!("{source}, {}", self.file.locate(sample, feature)))
        };
        let too_large = |limit: f64| {
            let place = first(&|value| value.abs() > limit)?;
            Some(anyhow!(
                "{place}: the value is too large to work with in {}; rescale the data",
                T::NAME
            ))
        };
        let missing = || {
            let why = match self.file.layout.image {
                Some(_) => "a model of images needs every pixel",
                None => {
                    "this model was not fitted to take missing cells; fill it in, or fit the model again"
                }
            };
            Some(anyhow!("{}: the cell is missing, and {why}", first(&f64::is_nan)?))
        };
        let explained = match error {
            Error::Negative { kernel, .. } => Some(match first(&|value| value < 0.0) {
                Some(place) => anyhow!("{place}: the {kernel} kernel takes no negative values"),
                None => anyhow!(
                    "the {kernel} kernel takes no negative values, and the preprocessing gives some; fit with --preprocess none"
                ),
            }),
            Error::TooLarge { limit, .. } => too_large(limit),
            Error::NotFinite { .. } => too_large(f64::MAX).or_else(missing),
            Error::Memory { needed, remedy, .. } => {
                let advice = memory_advice(needed, remedy);
                Some(anyhow!(error.to_string().replace(&remedy.to_string(), &advice)))
            }
            _ => None,
        };
        explained.unwrap_or_else(|| anyhow!("{source}: {error}"))
    }
}

fn memory_advice(needed: u64, remedy: Remedy) -> String {
    let other = match remedy {
        Remedy::Landmarks => ", or leave out --exact",
        Remedy::FewerLandmarks => ", or lower --landmarks",
        Remedy::FewerAtoms => ", or lower --atoms",
        Remedy::CoarserLevel => ", or raise --levels, or add --landmarks N",
        Remedy::LargerBudget | Remedy::Batches => "",
    };
    format!("raise the budget with --memory {}MiB{other}", needed.div_ceil(1 << 20))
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
        input: Input,
        options: ReadOptions,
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
        let batch = Samples::new(batch, &self.input);
        self.progress.message(format!("{} samples done", self.done));
        self.done += batch.values.ncols();
        Ok(Some(batch))
    }

    /// Tells the user what they may not expect of the file, such as unseen categories.
    pub fn finish(self, run: &RunFlags) {
        drop(self.progress);
        self.reader.report().notes().into_iter().for_each(|note| run.note(note));
    }
}
