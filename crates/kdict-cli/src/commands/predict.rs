//! `kdict predict`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use kdict_io::LabelUse;
use kdict_pipeline::Pipeline;
use kernel_core::DMatrix;

use crate::flags::{DataFlags, RunFlags};
use crate::model::{require_classifier, with_model};
use crate::output::{OutputFlag, Rows, Table};
use crate::samples::{Batches, Number};

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict predict model.kdict new.csv
  kdict predict model.kdict new.csv --probabilities -o predictions.csv
  kdict predict faces.kdict photos/
  zcat big.csv.gz | kdict predict model.kdict - -o labels.npy

Columns are matched by name, and a label column is passed over.")]
pub struct Predict {
    /// A model from `kdict fit`
    model: PathBuf,
    #[command(flatten)]
    output: OutputFlag,
    /// Add a column for each class with its score. The largest wins
    #[arg(long)]
    scores: bool,
    /// Add a column for each class with its calibrated probability
    #[arg(long, conflicts_with = "scores")]
    probabilities: bool,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        self.output.check(&self.data.inputs(Some(&self.model)))?;
        self.run.start_threads()?;
        with_model!(&self.model, |model| self.predict(&model))
    }

    fn predict<T: Number>(&self, model: &Pipeline<T>) -> Result<()> {
        require_classifier(model, &self.model)?;
        ensure!(
            !self.probabilities || model.model().has_probabilities(),
            "{}: this {} has no probabilities; use --scores, or fit with --rule ridge or --method auto",
            self.model.display(),
            model.kind()
        );
        let prefix = if self.scores { "score" } else { "probability" };
        let classes = model.classes().iter().filter(|_| self.scores || self.probabilities);
        let headings: Vec<_> = classes.map(|name| format!("{prefix}_{name}")).collect();

        let source = (self.data.input(), self.data.options(LabelUse::Unused, None));
        let mut batches =
            Batches::open(model, source, headings.len(), self.output.progress(&self.run))?;
        let mut table = Table::new(self.output.path(), model.classes(), headings);
        while let Some(batch) = batches.next()? {
            let (labels, numbers) =
                self.decide(model, &batch.values).map_err(|error| batch.explain(error))?;
            let files = batch.files.as_deref();
            table.write(&Rows { files, labels: Some(&labels), numbers: &numbers })?;
        }
        table.finish()
    }

    fn decide<T: Number>(
        &self,
        model: &Pipeline<T>,
        samples: &DMatrix<T>,
    ) -> kernel_core::Result<(Vec<usize>, DMatrix<T>)> {
        if self.scores {
            let scores = model.scores(samples)?;
            return Ok((scores.column_iter().map(|scores| scores.imax()).collect(), scores));
        }
        let numbers = match self.probabilities {
            true => model.probabilities(samples)?,
            false => DMatrix::zeros(0, samples.ncols()),
        };
        Ok((model.predict(samples)?, numbers))
    }
}
