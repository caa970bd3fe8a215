//! `kdict fit`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::flags::ClassifierFlags;
use crate::model::save;
use crate::output::check_output;
use crate::samples::{Number, Samples};
use crate::summary::show_saved;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict fit train.csv -o model.kdict
  kdict fit train.csv --label species --ignore id -o model.kdict
  kdict fit zip.train.gz --label first --image 16x16 -o usps.kdict
  kdict fit train-images-idx3-ubyte.gz --labels train-labels-idx1-ubyte.gz -o fashion.kdict
  kdict fit faces/ --image 32x32 -o faces.kdict
  kdict fit train.csv --method nldd --atoms 50 --sparsity 5 -o nldd.kdict")]
pub struct Fit {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    flags: ClassifierFlags,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        let ClassifierFlags { data, labels, fitting, run, .. } = &self.flags;
        self.flags.check()?;
        check_output(&self.output, &["kdict"], &data.inputs(labels.file.as_deref()))?;
        run.start_threads()?;
        super::in_precision!(fitting.precision, self.fit())
    }

    fn fit<T: Number>(&self) -> Result<()> {
        let ClassifierFlags { fitting, run, .. } = &self.flags;
        let (data, labels, settings) = self.flags.read()?;
        let samples = Samples::<T>::new(data, &self.flags.data.input());
        let mut model = settings
            .fit_classifier(&samples.values, labels.ids(), labels.names(), &run.progress("fitting"))
            .map_err(|error| samples.explain(error))?;
        save(&mut model, &samples.layout, fitting, Some(&self.output))?;
        show_saved(&model, Some(&self.output), run)
    }
}
