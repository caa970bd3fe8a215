//! `kdict predict`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use kdict_pipeline::{Kind, Pipeline};
use kernel_core::DMatrix;

use crate::flags::{DataFlags, RunFlags, count, no_effect};
use crate::model::{require_predictor, with_model};
use crate::output::{OutputFlags, Rows, Table};
use crate::samples::Number;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict predict model.kdict new.csv
  kdict predict model.kdict new.csv --probabilities -o predictions.csv
  kdict predict prices.kdict new.csv --keep id --interval 0.9
  kdict predict faces.kdict photos/
  zcat big.csv.gz | kdict predict model.kdict - -o labels.npy

Columns are matched by name, and a label column is passed over.")]
pub struct Predict {
    /// A model from `kdict fit`
    model: PathBuf,
    #[command(flatten)]
    output: OutputFlags,
    /// Add a column for each class with its score. The largest wins
    #[arg(long)]
    scores: bool,
    /// Add a column for each class with its calibrated probability
    #[arg(long, conflicts_with = "scores")]
    probabilities: bool,
    /// Add a lower and an upper end that hold this share of the true values, such as 0.9
    #[arg(long, value_name = "COVERAGE", value_parser = coverage)]
    interval: Option<f64>,
    /// Add the numbers of the K trained atoms that count most, and their shares. `kdict atoms`
    /// lists the atoms in that order
    #[arg(long, value_name = "K", value_parser = count)]
    explain: Option<usize>,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    run: RunFlags,
}

fn coverage(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|&share| 0.0 < share && share < 1.0);
    share.ok_or("expected a share between 0 and 1, such as 0.9")
}

impl Predict {
    pub fn run(self) -> Result<()> {
        self.output.check(&self.data.inputs(Some(&self.model)))?;
        self.run.start_threads()?;
        with_model!(&self.model, |model| self.predict(&model))
    }

    fn predict<T: Number>(&self, model: &Pipeline<T>) -> Result<()> {
        require_predictor(model, &self.model)?;
        let mut headings = self.headings(model)?;
        let named = self.explain.map_or(0, |count| count.min(model.model().outputs()));
        ensure!(
            named == 0 || model.model().trained().is_some(),
            "{}: --explain needs trained atoms; fit with --atoms N",
            self.model.display()
        );
        headings.extend((1..=named).flat_map(|at| [format!("atom_{at}"), format!("share_{at}")]));
        let mut batches = self.output.batches(model, &self.data, headings.len(), &self.run)?;
        let mut table = Table::new(self.output.path(), model.classes(), headings);
        while let Some(mut batch) = batches.next()? {
            let answers = match model.kind() {
                Kind::Regressor => self.estimate(model, &batch.values).map(|it| (None, it)),
                _ => self.decide(model, &batch.values).map(|(labels, it)| (Some(labels), it)),
            };
            let (labels, numbers) = answers.map_err(|error| batch.explain(error))?;
            let numbers = with_atoms(numbers, model, &batch.values, named)
                .map_err(|error| batch.explain(error))?;
            let (kept, labels) = (&batch.take_kept(), labels.as_deref());
            table.write(&Rows { kept, labels, numbers: &numbers })?;
        }
        table.finish()?;
        batches.finish(&self.run);
        Ok(())
    }

    /// The headings of the numbers that the flags ask for, if the model has those.
    fn headings<T: Number>(&self, model: &Pipeline<T>) -> Result<Vec<String>> {
        if model.kind() == Kind::Regressor {
            no_effect("--scores", self.scores, "on a regressor")?;
            no_effect("--probabilities", self.probabilities, "on a regressor; see --interval")?;
            let count = if self.interval.is_some() { 3 } else { 1 };
            return Ok(["prediction", "lower", "upper"].map(String::from)[..count].to_vec());
        }
        no_effect("--interval", self.interval.is_some(), "on a classifier; see --probabilities")?;
        ensure!(
            !self.probabilities || model.model().has_probabilities(),
            "{}: this {} has no probabilities; use --scores, or fit with --rule ridge or --method auto",
            self.model.display(),
            model.kind()
        );
        let prefix = if self.scores { "score" } else { "probability" };
        let classes = model.classes().iter().filter(|_| self.scores || self.probabilities);
        Ok(classes.map(|name| format!("{prefix}_{name}")).collect())
    }

    fn estimate<T: Number>(
        &self,
        model: &Pipeline<T>,
        samples: &DMatrix<T>,
    ) -> kernel_core::Result<DMatrix<T>> {
        let ends = match self.interval {
            Some(coverage) => model.intervals(samples, coverage)?,
            None => DMatrix::zeros(0, samples.ncols()),
        };
        let mut rows = ends.insert_row(0, T::ZERO);
        rows.row_mut(0).copy_from_slice(&model.values(samples)?);
        Ok(rows)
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

/// Appends two rows to `numbers` for each of a sample's `count` heaviest atoms: the atom's number,
/// and its share.
fn with_atoms<T: Number>(
    numbers: DMatrix<T>,
    model: &Pipeline<T>,
    samples: &DMatrix<T>,
    count: usize,
) -> kernel_core::Result<DMatrix<T>> {
    if count == 0 {
        return Ok(numbers);
    }
    let first = numbers.nrows();
    let mut rows = numbers.resize_vertically(first + 2 * count, T::ZERO);
    for (sample, mut shares) in model.transform(samples)?.column_iter_mut().enumerate() {
        for row in (first..rows.nrows()).step_by(2) {
            let (atom, share) = shares.argmax();
            (rows[(row, sample)], rows[(row + 1, sample)]) = (T::count(atom + 1), share);
            shares[atom] = -T::ONE;
        }
    }
    Ok(rows)
}
