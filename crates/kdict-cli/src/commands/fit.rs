//! `kdict fit`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::doubts::fewer_atoms;
use crate::flags::PredictorFlags;
use crate::model::save;
use crate::output::check_output;
use crate::samples::Number;
use crate::summary::show_saved;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict fit train.csv -o model.kdict
  kdict fit train.csv --label species --ignore id -o model.kdict
  kdict fit houses.xlsx --label price --regress -o prices.kdict
  kdict fit claims.csv --quick --class-weights fraud=20 -o fraud.kdict
  kdict fit zip.train.gz --label first --image 16x16 -o usps.kdict
  kdict fit train-images-idx3-ubyte.gz --labels train-labels-idx1-ubyte.gz -o fashion.kdict
  kdict fit faces/ --image 32x32 -o faces.kdict
  kdict fit train.csv --method nldd --atoms 50 --sparsity 5 -o nldd.kdict")]
pub struct Fit {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    flags: PredictorFlags,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        let PredictorFlags { data, labels, fitting, run, .. } = &self.flags;
        self.flags.check()?;
        check_output(&self.output, &["kdict"], &data.inputs(labels.file.as_deref()))?;
        run.start_threads()?;
        super::in_precision!(fitting.precision, self.fit())
    }

    fn fit<T: Number>(&self) -> Result<()> {
        let PredictorFlags { dictionary, fitting, run, .. } = &self.flags;
        let (samples, settings) = self.flags.read::<T>(None)?;
        let mut model = settings
            .fit_data(samples.data(), samples.classes(), &run.progress("fitting"))
            .map_err(|error| samples.explain(error))?;
        save(&mut model, &samples.file, fitting.record(), Some(&self.output))?;
        fewer_atoms(&model, dictionary.atoms).iter().for_each(|note| run.note(note));
        show_saved(&model, Some(&self.output), run)
    }
}
