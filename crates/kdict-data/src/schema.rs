//! The kinds of column, and how a text is read under each.

use crate::categories::Categories;
use crate::cell::{is_no_quantity, truth};
use crate::date::{Date, iso_text};
use crate::fault::{CellError, Fault};
use crate::number::{Amount, DecimalMark, amount, any_number, is_infinite, may_be_thousands};
use std::sync::Arc;

/// What a feature's values mean in a matrix of samples. A missing cell is NaN under every kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    /// The number itself.
    Number,
    /// Seconds since the start of 1970 in UTC.
    Date,
    /// An index into the names, or [`UNSEEN`](crate::UNSEEN). Booleans are `false` and `true`.
    Category(Categories),
}

/// A kind for each feature. It is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schema(Arc<[ColumnKind]>);

impl Schema {
    /// The schema with these kinds.
    pub fn new(kinds: impl IntoIterator<Item = ColumnKind>) -> Self {
        Self(kinds.into_iter().collect())
    }

    /// The schema of plain numbers.
    pub fn numbers(features: usize) -> Self {
        Self::new(std::iter::repeat_n(ColumnKind::Number, features))
    }

    /// Each feature's kind.
    pub fn kinds(&self) -> &[ColumnKind] {
        &self.0
    }

    /// Whether every feature is a [`Number`](ColumnKind::Number).
    pub fn is_numeric(&self) -> bool {
        self.0.iter().all(|kind| *kind == ColumnKind::Number)
    }
}

/// How a column writes its numbers and dates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spelling {
    /// The decimal mark.
    pub mark: DecimalMark,
    /// Whether `01/02/2024` is in February. While it is `None`, a date such as `31/01/2024` sets it.
    pub day_first: Option<bool>,
}

impl ColumnKind {
    /// The values of a later column's distinct texts.
    ///
    /// Numbers may be written as booleans if all of the texts are.
    ///
    /// # Errors
    /// For the first text that is neither missing nor of this kind. No text is an error among
    /// categories.
    pub fn read(&self, texts: &[&str], spelling: &mut Spelling) -> Result<Vec<f64>, CellError> {
        match self {
            Self::Number => match truths(texts) {
                Some(values) => Ok(values),
                None => each(texts, |_, text| number(text, spelling.mark)),
            },
            Self::Date => {
                let dates: Vec<_> = texts.iter().map(|text| Date::parse(text.trim())).collect();
                read_dates(texts, &dates, spelling)
            }
            Self::Category(categories) => {
                Ok(texts.iter().map(|text| categories.value(text)).collect())
            }
        }
    }

    /// A text that [`read`](Self::read) takes for `value`. It is empty for a missing or unseen one.
    ///
    /// ```
    /// assert_eq!(kdict_data::ColumnKind::Date.write(86_400.0), "1970-01-02");
    /// ```
    pub fn write(&self, value: f64) -> String {
        match self {
            _ if !value.is_finite() => String::new(),
            Self::Number => value.to_string(),
            Self::Date => iso_text(value),
            Self::Category(categories) => {
                let name = categories.names().get(value as usize).filter(|_| value >= 0.0);
                name.cloned().unwrap_or_default()
            }
        }
    }
}

impl std::fmt::Display for ColumnKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Number => "number",
            Self::Date => "date",
            Self::Category(_) => "category",
        })
    }
}

/// Zeros and ones, if every text is a boolean or missing.
pub(crate) fn truths(texts: &[&str]) -> Option<Vec<f64>> {
    let value = |text| truth(text).map(f64::from).or(is_no_quantity(text).then_some(f64::NAN));
    texts.iter().map(|text| value(text)).collect()
}

fn each(
    texts: &[&str],
    read: impl Fn(usize, &str) -> Result<f64, Fault>,
) -> Result<Vec<f64>, CellError> {
    let value = |(index, text): (usize, &&str)| match read(index, text.trim()) {
        Ok(value) => Ok(value),
        Err(_) if is_no_quantity(text) => Ok(f64::NAN),
        Err(fault) => Err(fault.at(index, text)),
    };
    texts.iter().enumerate().map(value).collect()
}

fn number(text: &str, mark: DecimalMark) -> Result<f64, Fault> {
    mark.number(text).ok_or_else(|| match amount(text) {
        _ if is_infinite(text) => Fault::Infinite,
        _ if may_be_thousands(text) => Fault::Thousands,
        _ if any_number(text).is_some() => Fault::DecimalMark,
        Some(Amount::Unread | Amount::Worded("-")) => Fault::Notation,
        Some(_) => Fault::Unit,
        None => Fault::NotANumber,
    })
}

pub(crate) fn read_dates(
    texts: &[&str],
    dates: &[Option<Date>],
    spelling: &mut Spelling,
) -> Result<Vec<f64>, CellError> {
    let shows_order = |date: &&Date| date.day_first.is_some() != date.month_first.is_some();
    let shown = || Some(dates.iter().flatten().find(shows_order)?.day_first.is_some());
    spelling.day_first = spelling.day_first.or_else(shown);
    each(texts, |index, _| {
        let date = dates[index].ok_or(Fault::NotADate)?;
        match spelling.day_first {
            None if date.day_first != date.month_first => Err(Fault::DayOrMonth),
            Some(false) => date.month_first.ok_or(Fault::UnclearDate),
            _ => date.day_first.ok_or(Fault::UnclearDate),
        }
    })
}
