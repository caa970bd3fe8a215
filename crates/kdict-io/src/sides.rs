//! The columns beside the features: labels or targets, weights, groups and kept columns.

use crate::batch::{Batch, LABELS};
use crate::error::{Error, Result, error, quoted};
use crate::labels::Labels;
use crate::options::{LabelUse, ReadOptions};
use crate::plan::{LabelForm, Plan};
use crate::report::Usage;
use crate::texts::Texts;
use kdict_data::{
    ColumnKind, DecimalMark, Declared, Spelling, Verdict, is_missing, is_no_quantity, judge_texts,
    na_is_a_code,
};

/// The class of a row that has no label and is kept all the same.
const NO_LABEL: &str = "?";

/// A column as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptColumn {
    /// Its name or, if it has none, `column` and its number.
    pub heading: String,
    /// Each sample's cell, without its quotes and outer spaces.
    pub cells: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Sides {
    pub labels: Option<Labels>,
    pub targets: Option<Vec<f64>>,
    pub weights: Option<Vec<f64>>,
    pub groups: Option<Vec<usize>>,
    pub kept: Vec<KeptColumn>,
}

/// Finds the rows that have no label and, if labels are required, drops them.
pub(crate) fn drop_unlabelled(batch: &mut Batch, plan: &mut Plan, options: &ReadOptions) {
    let Some(labels) = batch.sides.get(LABELS) else { return };
    let listed = plan.label_form == LabelForm::Listed;
    if plan.layout.schema.kinds().is_empty() && !options.regress {
        let keeps_na = na_is_a_code(labels.distinct());
        let is_class = |text: &&str| {
            !text.is_empty() && is_missing(text) && (listed || (keeps_na && *text == "NA"))
        };
        plan.layout.classes_like_missing =
            labels.distinct().filter(is_class).map(str::to_owned).collect();
    }
    let is_label = |text: &str| match options.regress {
        true => !is_no_quantity(text),
        false => {
            !is_missing(text)
                || (listed && !text.is_empty())
                || plan.layout.classes_like_missing.iter().any(|class| class == text)
        }
    };
    let labelled: Vec<_> = labels.distinct().map(is_label).collect();
    if !labelled.contains(&false) {
        return;
    }
    let labelled = labels.spread(&labelled);
    let missing = labelled.iter().filter(|&&labelled| !labelled).count();
    if let Some(column) = plan.find(Usage::Label).filter(|_| options.labels_file.is_none()) {
        plan.report.columns[column].missing += missing;
    }
    if matches!(options.labels, LabelUse::Required | LabelUse::IfAny) {
        plan.report.unlabelled_rows += missing;
        batch.retain_rows(&labelled);
    } else {
        let cells = labels.cells().zip(labelled).map(|(text, is)| if is { text } else { NO_LABEL });
        *batch.sides.at(LABELS) = cells.collect();
    }
}

impl Sides {
    /// `whole` says that the batch is the whole file.
    pub fn read(
        batch: &Batch,
        plan: &mut Plan,
        options: &ReadOptions,
        whole: bool,
    ) -> Result<Self> {
        let cells = |column: usize| batch.sides.get(plan.sides[column]?);
        let label = plan.find(Usage::Label).filter(|_| options.labels_file.is_none());
        let locate = |(row, error), column: Option<usize>| {
            let error = batch.locate(error, row);
            if let Some(column) = column { plan.locate(error, column) } else { error }
        };
        let mut sides = Self::default();
        let mut counts = Vec::new();
        if let Some(texts) = batch.sides.get(LABELS) {
            if options.regress {
                // A file of labels has been rewritten with decimal points.
                let mark = if label.is_some() { batch.mark } else { DecimalMark::Point };
                sides.targets = Some(numbers(texts, mark).map_err(|fault| locate(fault, label))?);
            } else {
                let labels = Labels::from_texts(texts, plan.label_form == LabelForm::Numbers);
                sides.labels = Some(labels.map_err(|fault| locate(fault, label))?);
            }
            let classes = sides.labels.as_ref().map(|labels| labels.names().len());
            counts.extend(
                label.map(|column| (column, 0, classes.unwrap_or(texts.distinct().count()))),
            );
        }
        if let Some((column, texts)) = plan.find(Usage::Weights).and_then(|c| Some((c, cells(c)?)))
        {
            sides.weights =
                Some(weights(texts, batch.mark).map_err(|fault| locate(fault, Some(column)))?);
            counts.push((column, 0, texts.distinct().count()));
        }
        if let Some((column, texts)) = plan.find(Usage::Group).and_then(|c| Some((c, cells(c)?))) {
            let (groups, named, lone) = groups(texts);
            sides.groups = Some(groups);
            counts.push((column, lone, named));
        }
        for &column in &plan.keep {
            let name = plan.report.columns[column].name.clone().filter(|name| !name.is_empty());
            sides.kept.push(KeptColumn {
                heading: name.unwrap_or_else(|| format!("column{}", column + 1)),
                cells: cells(column)
                    .into_iter()
                    .flat_map(Texts::cells)
                    .map(str::to_owned)
                    .collect(),
            });
        }
        for (column, missing, distinct) in counts {
            plan.report.columns[column].missing += missing;
            plan.report.columns[column].distinct = whole.then_some(distinct);
        }
        Ok(sides)
    }
}

/// Each cell's number. An error comes with its row.
pub(crate) fn numbers(texts: &Texts, mark: DecimalMark) -> Result<Vec<f64>, (usize, Error)> {
    let distinct: Vec<_> = texts.distinct().collect();
    match ColumnKind::Number.read(&distinct, &mut Spelling { mark, day_first: None }) {
        Ok(values) => Ok(texts.spread(&values)),
        Err(error) => Err((
            texts.first_cell(error.index),
            error!(Malformed, "{} {}", quoted(&error.text), error.fault),
        )),
    }
}

fn weights(texts: &Texts, mark: DecimalMark) -> Result<Vec<f64>, (usize, Error)> {
    let weights = numbers(texts, mark)?;
    match weights.iter().position(|weight| weight.is_nan() || *weight < 0.0) {
        Some(row) => {
            let text = quoted(texts.cell(row));
            Err((
                row,
                error!(
                    Malformed,
                    "{text} is not a weight; each row needs a number that is 0 or more"
                ),
            ))
        }
        None => Ok(weights),
    }
}

/// Each cell's group, the number of named groups, and the number of missing cells. Each missing
/// cell is a group of its own.
fn groups(texts: &Texts) -> (Vec<usize>, usize, usize) {
    let (values, named) =
        match judge_texts(&texts.counted(), Declared::Categories, &mut Spelling::default()) {
            Ok(Verdict::Feature { kind: ColumnKind::Category(names), values, .. }) => {
                (texts.spread(&values), names.names().len())
            }
            _ => (vec![f64::NAN; texts.len()], 0),
        };
    let mut next = named;
    let group = |value: f64| {
        next += usize::from(value.is_nan());
        if value.is_nan() { next - 1 } else { value as usize }
    };
    (values.into_iter().map(group).collect(), named, next - named)
}
