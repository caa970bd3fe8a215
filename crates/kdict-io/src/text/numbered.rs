//! Whether a first row of numbers is a header, such as pandas' `0,1,2`, wavelengths or years.

use super::body::{Body, Row, have_row_names};
use kdict_data::{Look, any_number, is_digits};

/// This many numbers rise or fall together by a chance of 1 in 240 million.
const STEADY_NAMES: usize = 12;
/// With fewer rows below, nothing can be said of how the first differs from them.
pub(super) const FEWEST_BELOW: usize = 4;
/// This many evenly spaced years in a first row make it a header.
const STEADY_YEARS: usize = 4;
const YEARS: std::ops::Range<f64> = 1900.0..2100.0;

/// What a first row is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FirstRow {
    Sample,
    InDoubt,
    Header,
}

/// `named` says that one of the row's other cells is a column's name.
pub(super) fn judge(row: &Row, below: &[Row], body: &Body, named: bool) -> FirstRow {
    let values = numbers(row);
    if values.is_empty() || below.is_empty() {
        return FirstRow::Sample;
    }
    let by_name = match (named, is_steady(&values)) {
        (true, true) => FirstRow::Header,
        (true, false) => FirstRow::InDoubt,
        (false, _) => FirstRow::Sample,
    };
    let guesses = [
        as_count(row, &values, below, body),
        as_years(&values, below),
        as_axis(row, &values, below),
    ];
    guesses.into_iter().fold(by_name, FirstRow::max)
}

/// Columns that are numbered from 0, as pandas does, or from 1.
fn as_count(row: &Row, values: &[f64], below: &[Row], body: &Body) -> FirstRow {
    let counts = |values: &[f64]| values.array_windows().all(|[a, b]| a + 1.0 == *b);
    let is_whole = row.cells.iter().filter(|cell| is_digits(cell)).count() == values.len();
    // An index has no name, and one more cell may name the labels.
    let corner = row.cells.iter().take_while(|cell| cell.is_empty()).count();
    let others = body.used().saturating_sub(corner + values.len());
    if !is_whole || !counts(values) || others > usize::from(values.len() > 1) {
        return FirstRow::Sample;
    }
    let has_fractions =
        |row: &Row| row.cells.iter().any(|c| c.contains(['.', ',']) && Look::of(c) == Look::Number);
    let enough = below.len() >= FEWEST_BELOW;
    let above_fractions = enough && values.len() > 1 && below.iter().all(has_fractions);
    let above_text = body
        .looks
        .iter()
        .zip(&row.cells)
        .any(|(&look, cell)| look == Look::Text && is_digits(cell));
    let above_index = corner == 1 && have_row_names(below);
    match values[0] {
        0.0 if above_fractions || above_text || above_index => FirstRow::Header,
        0.0 if enough || values.len() > 3 => FirstRow::InDoubt,
        1.0 if above_fractions && values.len() > 2 => FirstRow::InDoubt,
        _ => FirstRow::Sample,
    }
}

/// A column for each year, or for every few, above rows that are not years too.
fn as_years(values: &[f64], below: &[Row]) -> FirstRow {
    let is_year = |value: &f64| YEARS.contains(value) && value.fract() == 0.0;
    let steps: Vec<_> = values.array_windows().map(|[a, b]| b - a).collect();
    let is_even = steps.iter().all(|step| *step == steps[0] && (1.0..=10.0).contains(&step.abs()));
    let is_like = |row: &Row| numbers(row).into_iter().filter(is_year).count() == values.len();
    match values.len() {
        _ if !values.iter().all(is_year) || !is_even || below.iter().any(is_like) => {
            FirstRow::Sample
        }
        STEADY_YEARS.. => FirstRow::Header,
        2.. => FirstRow::InDoubt,
        _ => FirstRow::Sample,
    }
}

/// Positions along an axis rise or fall, as the rows below do not, or lie far from them.
fn as_axis(row: &Row, values: &[f64], below: &[Row]) -> FirstRow {
    if !is_steady(values) {
        FirstRow::Sample
    } else if values.len() >= STEADY_NAMES && !below.iter().any(|row| is_steady(&numbers(row))) {
        FirstRow::Header
    } else if values.len() > 2 && below.len() >= FEWEST_BELOW && is_far(row, below) {
        FirstRow::InDoubt
    } else {
        FirstRow::Sample
    }
}

fn numbers(row: &Row) -> Vec<f64> {
    row.cells.iter().filter_map(|cell| any_number(cell)).collect()
}

fn is_steady(values: &[f64]) -> bool {
    values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b)
}

/// Whether each of a row's numbers is further from those below it than they are from each other.
fn is_far(row: &Row, below: &[Row]) -> bool {
    row.cells.iter().enumerate().all(|(column, cell)| {
        let values = below.iter().filter_map(|row| any_number(row.cell(column)));
        let (low, high) =
            values.fold((f64::INFINITY, f64::NEG_INFINITY), |(l, h), v| (l.min(v), h.max(v)));
        any_number(cell).is_none_or(|value| (low - value).max(value - high) > high - low)
    })
}
