//! `kdict learn`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use kdict_io::LabelUse;
use kdict_pipeline::{Kind, Spec};

use crate::flags::{DataFlags, DictionaryFlags, FittingFlags, KernelFlags, RunFlags, refuse_idle};
use crate::model::save;
use crate::output::check_output;
use crate::samples::{Number, Samples, read_all};
use crate::summary::show_saved;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict learn data.csv --atoms 64 --sparsity 4 -o dictionary.kdict
  kdict learn patches.npy --kernel linear --image 8x8 -o patches.kdict

A label column is left out. `kdict transform` then codes samples, and `kdict atoms` draws the atoms.")]
pub struct Learn {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    data: DataFlags,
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
        let data = read_all(&self.data, &self.data.options(LabelUse::Unused, None), &self.run)?;
        let samples = Samples::<T>::new(data, &self.data.input());
        let mut model = (self.spec().resolve(Kind::Dictionary, samples.layout.features)?)
            .fit(&samples.values, &self.run.progress("learning"))
            .map_err(|error| samples.explain(error))?;
        save(&mut model, &samples.layout, &self.fitting, Some(&self.output))?;
        show_saved(&model, Some(&self.output), &self.run)
    }
}
