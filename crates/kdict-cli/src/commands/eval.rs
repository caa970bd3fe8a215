//! `kdict eval`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use kdict_io::LabelUse;
use kdict_pipeline::Pipeline;

use crate::confusion::Confusion;
use crate::flags::{DataFlags, LabelsFlag, RunFlags};
use crate::model::{require_classifier, with_model};
use crate::samples::{Batches, Number};
use crate::terminal::{show, some_of};

/// More labels than this that the model has never seen are surely the wrong column.
const MOST_UNKNOWN: usize = 1000;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict eval model.kdict test.csv
  kdict eval model.kdict test.npy --labels test-labels.npy --json")]
pub struct Eval {
    /// A model from `kdict fit`
    model: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    labels: LabelsFlag,
    #[command(flatten)]
    run: RunFlags,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        self.run.start_threads()?;
        let confusion = with_model!(&self.model, |model| self.compare(&model))?;
        if self.json { show(confusion.to_json()) } else { show(confusion) }
    }

    fn compare<T: Number>(&self, model: &Pipeline<T>) -> Result<Confusion> {
        require_classifier(model, &self.model)?;
        let options = self.data.options(LabelUse::Required, self.labels.file.as_deref());
        let mut batches =
            Batches::open(model, (self.data.input(), options), 1, self.run.progress("reading"))?;
        let (mut confusion, known) = (Confusion::new(model.classes()), model.classes().len());
        let mismatch = |unknown: &[String]| {
            let (input, unknown, known) =
                (self.data.input(), some_of(unknown), some_of(model.classes()));
            format!(
                "{input}: the labels ({unknown}) are not the model's classes ({known}); check --label"
            )
        };
        while let Some(batch) = batches.next()? {
            let predicted = model.predict(&batch.values).map_err(|error| batch.explain(error))?;
            let labels = batch.labels.context("the data has no labels")?;
            let mut added = vec![None; labels.names().len()];
            let truths = labels.ids_in(&confusion.names).into_iter().zip(labels.ids());
            for ((truth, &own), predicted) in truths.zip(predicted) {
                let truth = truth.or(added[own]).unwrap_or_else(|| {
                    confusion.names.push(labels.names()[own].clone());
                    *added[own].insert(confusion.names.len() - 1)
                });
                confusion.add(truth, predicted);
            }
            ensure!(
                confusion.names.len() <= known + MOST_UNKNOWN,
                mismatch(&confusion.names[known..])
            );
        }
        drop(batches);
        let unknown = &confusion.names[known..];
        ensure!((0..known).any(|class| confusion.size(class) > 0), mismatch(unknown));
        if !unknown.is_empty() {
            let unknown = some_of(unknown);
            self.run.note(format_args!(
                "labels that the model has not seen count as errors: {unknown}"
            ));
        }
        Ok(confusion)
    }
}
