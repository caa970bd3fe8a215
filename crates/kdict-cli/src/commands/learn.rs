//! `kdict learn`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use kdict_io::{LabelUse, ReadOptions, Reader};
use kdict_pipeline::{KernelName, Kind, Pipeline, Spec, Start};
use kernel_core::Columns;
use kernel_core::random::{shuffled, stream};

use crate::doubts::fewer_atoms;
use crate::flags::{
    CodingFlags, DataFlags, DictionaryFlags, FittingFlags, KernelFlags, ReadFlags, RunFlags,
    TrainingFlags, count, no_effect, refuse_idle, resolve,
};
use crate::model::{layout_of, save, with_model, write};
use crate::output::check_output;
use crate::patches::patches;
use crate::samples::{Number, Samples};
use crate::summary::show_saved;

/// An online fit holds about this many values at a time, and takes their samples in random order.
const HELD_VALUES: usize = 1 << 22;

/// The flags that `--resume` refuses, since the stored model fixes their values.
const SETTLED: [&str; 19] = [
    "atoms",
    "sparsity",
    "selection",
    "alpha",
    "l2",
    "tolerance",
    "positive_codes",
    "positive_atoms",
    "start",
    "batch_size",
    "patch",
    "kernel",
    "preprocess",
    "precision",
    "landmarks",
    "memory",
    "categorical",
    "include",
    "grey",
];

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict learn data.csv --atoms 64 --sparsity 4 -o dictionary.kdict
  kdict learn photos/ --patch 8 --atoms 256 -o patches.kdict
  kdict learn spectra.csv --alpha 0.1 --positive-codes --positive-atoms -o parts.kdict
  kdict learn huge.npy --online --alpha 0.15 -o first.kdict
  kdict learn more.npy --resume first.kdict -o second.kdict

A label column is left out. A table is standardised, unless the kernel is linear or you set its scale
or --preprocess. --patch, --online, --start and --positive-atoms select the linear kernel, which
leaves missing cells out of a code. `kdict transform` then codes samples, and `kdict atoms` draws
the atoms.")]
pub struct Learn {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Learn from square patches of this side. DATA is a picture, or a folder of them
    #[arg(long, value_name = "SIDE", value_parser = clap::value_parser!(u16).range(2..=64))]
    patch: Option<u16>,
    /// The most patches, drawn at random [default: 50000]
    #[arg(long, value_name = "N", value_parser = count, requires = "patch")]
    patches: Option<usize>,
    /// Go on from a model that was learned with --online, under its settings
    #[arg(long, value_name = "MODEL", conflicts_with_all = SETTLED)]
    resume: Option<PathBuf>,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    dictionary: DictionaryFlags,
    #[command(flatten)]
    coding: CodingFlags,
    #[command(flatten)]
    kernel: KernelFlags,
    #[command(flatten)]
    fitting: FittingFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Learn {
    pub fn run(self) -> Result<()> {
        self.run.start_threads()?;
        let spec = self.spec()?;
        refuse_idle(&spec, Kind::Dictionary)?;
        let has_flags = self.data.read != ReadFlags::default();
        no_effect("a flag for reading tables", self.patch.is_some() && has_flags, "with --patch")?;
        check_output(&self.output, &["kdict"], &self.data.inputs(self.coding.start_file()))?;
        match &self.resume {
            Some(path) => with_model!(path, |model| {
                ensure!(
                    model.learner().is_some(),
                    "{}: this model was not learned with --online; use --start",
                    path.display()
                );
                self.stream(spec, Some(model))
            }),
            None => super::in_precision!(self.fitting.precision, self.learn(spec)),
        }
    }

    fn spec(&self) -> Result<Spec> {
        let mut spec = Spec {
            coding: self.coding.spec()?,
            ..self.dictionary.add_to(self.fitting.spec(&self.kernel))
        };
        if self.patch.is_some() || spec.coding.is_linear() {
            spec.kernel.name.get_or_insert(KernelName::Linear);
        }
        // The cosine basis has a flat atom. It takes up a patch's brightness, so the others need not.
        let is_plain = spec.kernel.name == Some(KernelName::Linear) && spec.preprocess.is_none();
        if self.patch.is_some() && is_plain && !spec.coding.positive_atoms {
            spec.coding.start.get_or_insert(Start::Dct);
        }
        Ok(Spec { iterations: self.coding.frozen.then_some(0).or(spec.iterations), ..spec })
    }

    fn options(&self) -> ReadOptions {
        self.training.add_to(self.data.read.options(LabelUse::Unused))
    }

    fn learn<T: Number>(&self, spec: Spec) -> Result<()> {
        let model = match self.patch {
            Some(side) => {
                let (seed, grey) = (self.fitting.seed, self.options().grey);
                let file =
                    patches(&self.data.path, side.into(), self.patches, seed, grey, &self.run)?;
                self.fit::<T>(spec, &Samples::new(file, &self.data.input()))?
            }
            None if self.coding.online => return self.stream::<T>(spec, None),
            None => {
                self.fit(spec, &Samples::read(self.data.input(), &self.options(), &self.run)?)?
            }
        };
        self.finish(&model)
    }

    fn fit<T: Number>(&self, spec: Spec, samples: &Samples<T>) -> Result<Pipeline<T>> {
        let mut model = resolve(spec, Kind::Dictionary, &samples.file.layout)?
            .fit(&samples.values, &self.run.progress("learning"))
            .map_err(|error| samples.explain(error))?;
        save(&mut model, &samples.file, self.fitting.record(), None)?;
        Ok(model)
    }

    /// Learns from a stretch of the file at a time. The first one starts the model, if there is none.
    fn stream<T: Number>(&self, spec: Spec, mut model: Option<Pipeline<T>>) -> Result<()> {
        let (input, passes) = (self.data.input(), spec.iterations.unwrap_or(1));
        no_effect(
            "--iterations",
            passes > 1 && !self.data.path.is_file() && !self.data.path.is_dir(),
            "on a stream",
        )?;
        for _ in 0..passes {
            let layout = model.as_ref().map(layout_of).transpose()?;
            let mut reader =
                Reader::open(input.clone(), &ReadOptions { layout, ..self.options() })?;
            let size = (HELD_VALUES / reader.layout().features).next_multiple_of(1024).max(1024);
            while let Some(file) = reader.next_batch(size)? {
                let samples = Samples::<T>::new(file, &input);
                let Some(model) = &mut model else {
                    model = Some(self.fit(Spec { iterations: Some(1), ..spec.clone() }, &samples)?);
                    continue;
                };
                let (seen, progress) = (model.training_samples(), self.run.progress("learning"));
                progress.message(format!("learning: {seen} samples so far"));
                let order =
                    shuffled(samples.values.ncols(), &mut stream(self.fitting.seed, seen as u64));
                model
                    .partial_fit(&samples.values.gather(&order))
                    .map_err(|error| samples.explain(error))?;
            }
        }
        self.finish(&model.context("there are no samples")?)
    }

    fn finish<T: Number>(&self, model: &Pipeline<T>) -> Result<()> {
        write(model, &self.output)?;
        fewer_atoms(model, self.dictionary.atoms).iter().for_each(|note| self.run.note(note));
        show_saved(model, Some(&self.output), &self.run)
    }
}
