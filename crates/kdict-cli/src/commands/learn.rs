//! `kdict learn`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use kdict_io::LabelUse;
use kdict_pipeline::{Kind, Spec};

use crate::doubts::fewer_atoms;
use crate::flags::{
    DataFlags, DictionaryFlags, FittingFlags, KernelFlags, RunFlags, TrainingFlags, refuse_idle,
    resolve,
};
use crate::model::save;
use crate::output::check_output;
use crate::samples::{Number, Samples};
use crate::summary::show_saved;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict learn data.csv --atoms 64 --sparsity 4 -o dictionary.kdict
  kdict learn patches.npy --kernel linear --image 8x8 -o patches.kdict

A label column is left out. A table is standardised, unless the kernel is linear or you set its scale
or --preprocess. `kdict transform` then codes samples, and `kdict atoms` draws the atoms.")]
pub struct Learn {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    dictionary: DictionaryFlags,
    #[command(flatten)]
    kernel: KernelFlags,
    #[command(flatten)]
    fitting: FittingFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Learn {
    pub fn run(self) -> Result<()> {
        refuse_idle(&self.spec(), Kind::Dictionary)?;
        check_output(&self.output, &["kdict"], &self.data.inputs(None))?;
        self.run.start_threads()?;
        super::in_precision!(self.fitting.precision, self.learn())
    }

    fn spec(&self) -> Spec {
        self.dictionary.add_to(self.fitting.spec(&self.kernel))
    }

    fn learn<T: Number>(&self) -> Result<()> {
        let options = self.training.add_to(self.data.read.options(LabelUse::Unused));
        let samples = Samples::<T>::read(self.data.input(), &options, &self.run)?;
        let mut model = resolve(self.spec(), Kind::Dictionary, &samples.file.layout)?
            .fit(&samples.values, &self.run.progress("learning"))
            .map_err(|error| samples.explain(error))?;
        save(&mut model, &samples.file, &self.fitting, Some(&self.output))?;
        fewer_atoms(&model, self.dictionary.atoms).iter().for_each(|note| self.run.note(note));
        show_saved(&model, Some(&self.output), &self.run)
    }
}
