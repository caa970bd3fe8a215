//! `kdict eval`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use kdict_io::{Input, LabelUse, Labels, ReadOptions};
use kdict_pipeline::{Answers, Data, Evaluation, Kind, Pipeline, Targets};

use crate::evaluation::{Outcome, ReportFlags};
use crate::flags::{DataFlags, LabelsFlag, RunFlags, WeightsFlag};
use crate::model::{layout_of, require_predictor, with_model};
use crate::samples::{Batches, Number};
use crate::summary::ranked;
use crate::terminal::some_of;

/// More labels than this that the model has never seen are surely the wrong column.
const MOST_UNKNOWN: usize = 1000;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict eval model.kdict test.csv
  kdict eval model.kdict test.csv --report report.html
  kdict eval model.kdict test.npy --labels test-labels.npy --json")]
pub struct Eval {
    /// A model from `kdict fit`
    model: PathBuf,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    labels: LabelsFlag,
    #[command(flatten)]
    weights: WeightsFlag,
    #[command(flatten)]
    run: RunFlags,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        let mut inputs = self.data.inputs(self.labels.file.as_deref());
        inputs.push(Input::path(&self.model));
        self.report.check(&inputs)?;
        self.run.start_threads()?;
        self.report.deliver(&with_model!(&self.model, |model| self.compare(&model))?)
    }

    fn compare<T: Number>(&self, model: &Pipeline<T>) -> Result<Outcome> {
        require_predictor(model, &self.model)?;
        let options = self.labels.add_to(self.data.read.options(LabelUse::Required));
        let regress = model.kind() == Kind::Regressor;
        let options = ReadOptions { regress, ..self.weights.add_to(options) };
        let (mut classes, known) = (model.classes().to_vec(), model.classes().len());
        let mut batches =
            Batches::open(model, self.data.input(), options, known, self.run.progress("reading"))?;
        let mismatch = |unknown: &[String]| {
            let (input, unknown, known) =
                (self.data.input(), some_of(unknown), some_of(model.classes()));
            format!(
                "{input}: the labels ({unknown}) are not the model's classes ({known}); check --label"
            )
        };
        let (mut evaluation, mut shares_a_class) = (Evaluation::new(known), regress);
        while let Some(batch) = batches.next()? {
            let answers =
                Answers::of(model, &batch.values).map_err(|error| batch.explain(error))?;
            let labels = batch.file.labels.as_ref().map(|labels| place_among(labels, &mut classes));
            ensure!(classes.len() <= known + MOST_UNKNOWN, mismatch(&classes[known..]));
            shares_a_class |= labels.iter().flatten().any(|&class| class < known);
            let Data { targets, weights, .. } = batch.data();
            evaluation.add(
                &answers,
                labels.as_deref().map_or(targets, Targets::Classes),
                weights,
            )?;
        }
        batches.finish(&self.run);
        ensure!(shares_a_class, mismatch(&classes[known..]));
        ensure!(evaluation.headline().is_some(), "{}: every weight is 0", self.data.input());
        if classes.len() > known {
            let unknown = some_of(&classes[known..]);
            self.run.note(format_args!(
                "labels that the model has not seen count as errors: {unknown}"
            ));
        }
        let importances =
            model.model().choices().and_then(|choices| choices.importances.as_deref());
        Ok(Outcome {
            title: format!("{} on {}", self.model.display(), self.data.input()),
            evaluation,
            classes,
            is_weighted: self.weights.column.is_some(),
            folds: None,
            importances: ranked(importances.unwrap_or_default(), &layout_of(model)?),
        })
    }
}

/// Each sample's class as an index into `classes`, which gain those that they lack.
fn place_among(labels: &Labels, classes: &mut Vec<String>) -> Vec<usize> {
    let mut added = vec![None; labels.names().len()];
    let places = labels.ids_in(classes).into_iter().zip(labels.ids());
    let place = |(place, &own): (Option<usize>, &usize)| {
        place.or(added[own]).unwrap_or_else(|| {
            classes.push(labels.names()[own].clone());
            *added[own].insert(classes.len() - 1)
        })
    };
    places.map(place).collect()
}
