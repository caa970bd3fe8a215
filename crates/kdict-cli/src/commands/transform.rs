//! `kdict transform`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use kdict_pipeline::{Kind, Model, Pipeline};
use kernel_core::linalg::zeros;
use kernel_core::{ColumnsMut, DMatrix};

use crate::flags::{DataFlags, RunFlags, no_effect};
use crate::model::{refuse_detector, with_model};
use crate::output::{OutputFlags, Rows, Table};
use crate::samples::Number;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict transform dictionary.kdict data.csv -o codes.csv
  kdict transform pca.kdict new.csv --residuals -o scores.npy

A dictionary gives a weight for each atom, then the residual: the sample's distance from its
reconstruction in feature space, which is large for samples unlike the training data. Python's
`reconstruction_errors` gives its square. Trained atoms give their shares in the prediction.")]
pub struct Transform {
    /// A model from `kdict learn`, `kdict pca --save` or `kdict fit --method nldd`
    model: PathBuf,
    #[command(flatten)]
    output: OutputFlags,
    /// Add the residual to component scores too
    #[arg(long)]
    residuals: bool,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Transform {
    pub fn run(self) -> Result<()> {
        self.output.check(&self.data.inputs(Some(&self.model)))?;
        self.run.start_threads()?;
        with_model!(&self.model, |model| self.transform(&model))
    }

    fn transform<T: Number>(&self, model: &Pipeline<T>) -> Result<()> {
        let codes = model.model().has_codes();
        let (path, has_shares) = (self.model.display(), model.model().trained().is_some());
        refuse_detector(model, &self.model)?;
        no_effect("--residuals", self.residuals && has_shares, "on trained atoms")?;
        ensure!(
            has_shares || model.kind() != Kind::Regressor,
            "{path}: a regressor makes no sparse codes; use `kdict predict`"
        );
        ensure!(
            has_shares || codes || !model.kind().is_classifier(),
            "{path}: this classifier's ridge rule makes no sparse codes; use `kdict predict --scores`, \
             or fit with --rule per-class"
        );
        no_effect(
            "--residuals",
            self.residuals && codes,
            "on sparse codes, which always have them",
        )?;
        let headings = headings(model.model(), codes || self.residuals);
        let mut batches = self.output.batches(model, &self.data, headings.len(), &self.run)?;
        let mut table = Table::new(self.output.path(), &[], headings);
        while let Some(mut batch) = batches.next()? {
            let numbers = self.rows(model, &batch.values).map_err(|error| batch.explain(error))?;
            table.write(&Rows { kept: &batch.take_kept(), labels: None, numbers: &numbers })?;
        }
        table.finish()?;
        batches.finish(&self.run);
        Ok(())
    }

    fn rows<T: Number>(
        &self,
        model: &Pipeline<T>,
        samples: &DMatrix<T>,
    ) -> kernel_core::Result<DMatrix<T>> {
        let last = model.model().outputs();
        if model.model().has_codes() {
            let mut rows = zeros(last + 1, samples.ncols());
            for (sample, code) in model.encode(samples)?.iter().enumerate() {
                rows.col_mut(sample)[..last].copy_from_slice(&code.dense(last));
                rows[(last, sample)] = code.residual;
            }
            return Ok(rows);
        }
        let scores = model.transform(samples)?;
        if self.residuals { with_residuals(scores, model, samples) } else { Ok(scores) }
    }
}

/// The component `scores` of `samples`, above a row of their residuals.
pub fn with_residuals<T: Number>(
    scores: DMatrix<T>,
    model: &Pipeline<T>,
    samples: &DMatrix<T>,
) -> kernel_core::Result<DMatrix<T>> {
    let last = scores.nrows();
    let mut rows = scores.insert_row(last, T::ZERO);
    for (sample, error) in model.reconstruction_errors(samples)?.into_iter().enumerate() {
        rows[(last, sample)] = error.sqrt();
    }
    Ok(rows)
}

/// The name of each atom or component, and of the `residual` if there is one.
pub fn headings<T: Number>(model: &Model<T>, residual: bool) -> Vec<String> {
    let numbered = |stem: String, count: usize| (1..=count).map(move |at| format!("{stem}{at}"));
    let mut headings: Vec<_> = match model {
        Model::KernelPca(pca) => numbered("pc".into(), pca.components()).collect(),
        Model::Mkpca(pca) => (pca.levels().iter())
            .flat_map(|it| numbered(format!("level{}_pc", it.level()), it.components()))
            .collect(),
        _ => numbered("atom".into(), model.outputs()).collect(),
    };
    headings.extend(residual.then(|| "residual".to_owned()));
    headings
}
