//! What `eval` and `cv` found: as text, as JSON and as a page.

mod classes;
mod page;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use classes::ByClass;
use kdict_io::{Input, write_atomic};
use kdict_pipeline::{Evaluation, rounded};
use serde_json::{Map, Value, json};

use crate::output::check_output;
use crate::terminal::{columns, show, show_json};

#[derive(Args)]
pub struct ReportFlags {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Also write a page with the figures, their plots and the columns' importance
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl ReportFlags {
    pub fn check(&self, inputs: &[Input]) -> Result<()> {
        self.report.iter().try_for_each(|path| check_output(path, &["html"], inputs))
    }

    pub fn deliver(&self, outcome: &Outcome) -> Result<()> {
        if let Some(path) = &self.report {
            write_atomic(path, page::html(outcome)?)?;
        }
        if self.json { show_json(outcome.to_json()) } else { show(outcome.to_text()) }
    }
}

pub struct Outcome {
    /// What was measured, on what.
    pub title: String,
    pub evaluation: Evaluation,
    pub classes: Vec<String>,
    pub is_weighted: bool,
    /// Each fold's accuracy or RMSE, and their deviation.
    pub folds: Option<(Vec<Option<f64>>, Option<f64>)>,
    /// The columns, from the most important.
    pub importances: Vec<(String, f64)>,
}

/// A figure's key in JSON, its name, its value and how that is written.
type Figure = (&'static str, &'static str, Option<f64>, fn(Option<f64>) -> String);

fn decimals(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.4}"))
}

/// For a figure in the data's own units, which may be of any size.
fn digits(value: Option<f64>) -> String {
    value.map_or("-".into(), rounded)
}

impl Outcome {
    /// The first is the one that each fold has too.
    fn figures(&self) -> Vec<Figure> {
        match &self.evaluation {
            Evaluation::Classes(it) => vec![
                ("accuracy", "accuracy", it.accuracy(), decimals),
                ("balanced_accuracy", "balanced accuracy", it.balanced_accuracy(), decimals),
                ("macro_precision", "mean precision", it.macro_precision(), decimals),
                ("macro_f1", "mean F1", it.macro_f1(), decimals),
                ("log_loss", "log-loss", it.log_loss(), decimals),
                ("roc_auc", "ROC AUC", it.roc_auc(), decimals),
            ],
            Evaluation::Values(it) => vec![
                ("rmse", "RMSE", it.rmse(), digits),
                ("mae", "MAE", it.mae(), digits),
                ("r2", "R²", it.r2(), decimals),
            ],
        }
    }

    fn samples(&self) -> usize {
        match &self.evaluation {
            Evaluation::Classes(scores) => scores.samples(),
            Evaluation::Values(scores) => scores.samples(),
        }
    }

    fn by_class(&self) -> Option<ByClass<'_>> {
        match &self.evaluation {
            Evaluation::Classes(scores) => Some(ByClass { scores, names: &self.classes }),
            Evaluation::Values(_) => None,
        }
    }

    /// A name and a text for each figure that is defined.
    fn lines(&self) -> Vec<Vec<String>> {
        let (figures, samples) = (self.figures(), self.samples());
        let basis = match self.by_class() {
            _ if self.is_weighted => format!("{samples} samples, weighted"),
            Some(ByClass { scores, .. }) => {
                let right = scores.pairs().filter(|(pair, _)| pair.0 == pair.1).map(|it| it.1);
                format!("{} of {samples}", right.sum::<usize>())
            }
            None => format!("{samples} samples"),
        };
        let (_, name, value, write) = figures[0];
        let folds = self.folds.as_ref().map(|(each, deviation)| {
            let each = Vec::from_iter(each.iter().copied().map(write)).join(" ");
            ("folds", format!("{each}  (deviation {})", write(*deviation)))
        });
        let first = (name, format!("{}  ({basis})", write(value)));
        let defined = figures[1..].iter().filter(|figure| figure.2.is_some());
        let others = defined.map(|&(_, name, value, write)| (name, write(value)));
        let lines = folds.into_iter().chain([first]).chain(others);
        lines.map(|(name, text)| vec![name.to_owned(), text]).collect()
    }

    fn to_text(&self) -> String {
        let figures = columns(&self.lines(), 2);
        let Some(classes) = self.by_class() else { return figures };
        let (title, table) = match classes.matrix() {
            Some(rows) => ("confusion matrix (rows: true, columns: predicted)", columns(&rows, 1)),
            None => (
                "commonest mistakes (--json has the confusion matrix)",
                columns(&classes.mistakes(), 2),
            ),
        };
        format!("{figures}\n\n{}\n\n{title}\n{table}", columns(&classes.figures(), 1))
    }

    fn to_json(&self) -> Map<String, Value> {
        let figures =
            self.figures().into_iter().map(|(key, _, value, _)| (key.into(), json!(value)));
        let mut json: Map<_, _> = figures.collect();
        json.insert("samples".into(), self.samples().into());
        self.by_class().iter().for_each(|classes| classes.add_to(&mut json));
        if let Some((each, deviation)) = &self.folds {
            json.extend([("folds".into(), json!(each)), ("deviation".into(), json!(deviation))]);
        }
        json
    }
}
