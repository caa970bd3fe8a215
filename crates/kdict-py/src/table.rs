//! The columns of a data frame, judged and read by the rules that files follow.

use kdict_data::{
    Categories, ColumnKind, Declared, LeftOut, Schema, Spelling, Verdict, judge_numbers,
    judge_texts,
};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Deserialize;

/// A training column: its numbers, its dates as seconds, or its distinct texts and their counts.
#[derive(FromPyObject)]
pub enum Cells<'py> {
    Numbers(PyReadonlyArray1<'py, f64>, bool),
    Texts(Vec<String>, Vec<usize>),
}

/// A column's kind, as Python holds it: a word, or the categories' names.
#[derive(Deserialize, IntoPyObject)]
#[serde(untagged)]
pub enum Kind {
    Word(String),
    Categories(Vec<String>),
}

/// A feature's kind and its texts' values, or else why the column is left out.
type Judged = (Option<Kind>, Vec<f64>, Option<String>);

impl From<&ColumnKind> for Kind {
    fn from(kind: &ColumnKind) -> Self {
        match kind {
            ColumnKind::Number => Self::Word("number".into()),
            ColumnKind::Date => Self::Word("date".into()),
            ColumnKind::Category(categories) => Self::Categories(categories.names().to_vec()),
        }
    }
}

pub fn schema(kinds: Vec<Kind>) -> PyResult<Schema> {
    let kind = |kind| match kind {
        Kind::Word(word) if word == "date" => Ok(ColumnKind::Date),
        Kind::Word(_) => Ok(ColumnKind::Number),
        Kind::Categories(names) => Categories::new(names).map(ColumnKind::Category),
    };
    let kinds = kinds.into_iter().map(kind).collect::<Result<Vec<_>, _>>();
    kinds.map(Schema::new).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// Judges a table's columns. Each is declared to hold `"categories"`, to be a `"feature"`, or
/// nothing. A fault is a `ValueError` of the column, the place of the text, and what is wrong.
#[pyfunction]
pub fn judge(columns: Vec<(Cells, String)>) -> PyResult<Vec<Judged>> {
    let verdict = |column: usize, is_needed: bool| {
        let declared = match columns[column].1.as_str() {
            "categories" => Declared::Categories,
            word if word == "feature" || is_needed => Declared::Feature,
            _ => Declared::Nothing,
        };
        match &columns[column].0 {
            Cells::Numbers(values, is_date) => {
                let kind = if *is_date { ColumnKind::Date } else { ColumnKind::Number };
                let useless = judge_numbers(values.as_array().iter().copied()).filter(|&why| {
                    declared == Declared::Nothing && (!is_date || why == LeftOut::Empty)
                });
                Ok(useless.map_or(
                    Verdict::Feature { kind, values: Vec::new(), note: None },
                    Verdict::LeftOut,
                ))
            }
            Cells::Texts(texts, counts) => {
                let counted: Vec<_> =
                    texts.iter().map(String::as_str).zip(counts.iter().copied()).collect();
                judge_texts(&counted, declared, &mut Spelling::default()).map_err(|error| {
                    PyValueError::new_err((column, error.index, error.to_string()))
                })
            }
        }
    };
    let mut verdicts =
        (0..columns.len()).map(|column| verdict(column, false)).collect::<PyResult<Vec<_>>>()?;
    let why =
        |verdict: &Verdict| if let Verdict::LeftOut(why) = verdict { Some(*why) } else { None };
    for column in kdict_data::last_features(&Vec::from_iter(verdicts.iter().map(why))) {
        verdicts[column] = verdict(column, true)?;
    }
    let judged = |verdict| match verdict {
        Verdict::Feature { kind, values, note } => (Some(Kind::from(&kind)), values, note),
        Verdict::LeftOut(why) => (None, Vec::new(), Some(why.to_string())),
    };
    Ok(verdicts.into_iter().map(judged).collect())
}

/// The values of later `texts` in a column of a model. A fault is as in [`judge`].
pub fn read(schema: Option<&Schema>, column: usize, texts: Vec<String>) -> PyResult<Vec<f64>> {
    let kind = schema.and_then(|it| it.kinds().get(column)).unwrap_or(&ColumnKind::Number);
    kind.read(&Vec::from_iter(texts.iter().map(String::as_str)), &mut Spelling::default())
        .map_err(|error| PyValueError::new_err((column, error.index, error.to_string())))
}
