//! Puts cells where the plan wants them, with the rows shared among threads.

use super::lines::Rows;
use crate::batch::{Batch, TextColumns};
use crate::error::Result;
use crate::plan::Plan;
use crate::report::Usage;
use crate::texts::Texts;
use kdict_data::DecimalMark;
use rayon::prelude::*;

/// The fewest values in a run of rows. A smaller run is not worth handing to a thread.
const FEWEST_VALUES: usize = 4096;
/// Enough runs to even out the threads' work, and few enough to merge their texts cheaply.
const RUNS_PER_THREAD: usize = 4;

/// Where one column's cells go.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub feature: Option<usize>,
    pub side: Option<usize>,
    /// Whether its cells stay text even where they look like numbers.
    pub is_text: bool,
}

pub(super) fn slots(plan: &Plan) -> Vec<Slot> {
    let slot = |column: usize| Slot {
        feature: match plan.report.columns[column].usage {
            Usage::Feature(feature) => Some(feature),
            _ => None,
        },
        side: plan.sides[column],
        is_text: plan.is_text(column),
    };
    (0..plan.sides.len()).map(slot).collect()
}

/// What a run of rows holds beside its plain numbers.
#[derive(Default)]
pub(super) struct Run {
    pub texts: TextColumns,
    pub sides: TextColumns,
    /// The lines of the rows called "Total".
    pub totals: Vec<usize>,
    /// How many values are not whole, if that was asked.
    pub fractions: usize,
}

impl Run {
    pub fn put(&mut self, slot: &Slot, cell: &str, mark: DecimalMark, sample: &mut [f64]) {
        self.put_with(slot, cell, mark, sample, |texts| texts.push(cell));
    }

    /// `push` adds the cell to a column of text.
    #[inline(always)]
    pub fn put_with(
        &mut self,
        slot: &Slot,
        cell: &str,
        mark: DecimalMark,
        sample: &mut [f64],
        push: impl Fn(&mut Texts),
    ) {
        if let Some(feature) = slot.feature {
            let may_be_number =
                !slot.is_text && cell.bytes().next().is_some_and(|b| !b.is_ascii_alphabetic());
            let number = if may_be_number { mark.number(cell) } else { None };
            sample[feature] = number.unwrap_or(f64::NAN);
            if number.is_none() {
                push(self.texts.at(feature));
            }
        }
        if let Some(side) = slot.side {
            push(self.sides.at(side));
        }
    }
}

/// Parses rows in parallel runs, each into its part of `values`.
pub(super) fn parse_runs(
    lines: Rows,
    values: &mut [f64],
    parse: impl Fn(Rows, &mut [f64]) -> Result<Run> + Sync,
) -> Result<Vec<Run>> {
    let width = values.len() / lines.len();
    let share = lines.len().div_ceil(RUNS_PER_THREAD * rayon::current_num_threads());
    let rows = FEWEST_VALUES.div_ceil(width).max(share);
    let runs = lines.par_chunks(rows).zip(values.par_chunks_mut(rows * width));
    let runs: Vec<_> = runs.map(|(lines, values)| parse(lines, values)).collect();
    // Collected in two steps, so that the error is the first in the file.
    runs.into_iter().collect()
}

/// Adds to a batch what its rows hold beside their plain numbers.
pub(super) fn store(runs: &[Run], lines: Rows, batch: &mut Batch) {
    let Batch { texts, sides, .. } = batch;
    rayon::join(
        || texts.merge(&runs.iter().map(|run| &run.texts).collect::<Vec<_>>()),
        || sides.merge(&runs.iter().map(|run| &run.sides).collect::<Vec<_>>()),
    );
    let numbers = lines.numbers();
    if numbers.len() == lines.len() {
        batch.places.push(numbers);
    } else {
        lines.iter().for_each(|line| batch.places.push(line.number..line.number + 1));
    }
    batch.text_bytes += lines.bytes();
}
