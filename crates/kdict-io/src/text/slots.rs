//! Puts cells where the plan wants them, with the rows shared among threads.

use super::lines::Line;
use crate::batch::{Batch, TextColumns};
use crate::error::Result;
use crate::plan::Plan;
use crate::report::Usage;
use kdict_data::DecimalMark;
use rayon::prelude::*;

/// The least share of a block that is worth a thread's while.
const FEWEST_VALUES: usize = 4096;
/// Enough runs to even out the threads' work, and few enough to merge their texts cheaply.
const RUNS_PER_THREAD: usize = 8;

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
    #[inline]
    pub fn put(&mut self, slot: &Slot, cell: &str, mark: DecimalMark, sample: &mut [f64]) {
        if let Some(feature) = slot.feature {
            let may_be_number =
                !slot.is_text && cell.bytes().next().is_some_and(|b| !b.is_ascii_alphabetic());
            sample[feature] =
                may_be_number.then(|| mark.number(cell)).flatten().unwrap_or_else(|| {
                    self.texts.at(feature).push(cell);
                    f64::NAN
                });
        }
        if let Some(side) = slot.side {
            self.sides.at(side).push(cell);
        }
    }
}

/// Parses rows in parallel runs, each into its part of `values`.
pub(super) fn parse_runs(
    lines: &[Line],
    values: &mut [f64],
    parse: impl Fn(&[Line], &mut [f64]) -> Result<Run> + Sync,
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
pub(super) fn store(runs: &[Run], lines: &[Line], batch: &mut Batch) {
    let Batch { texts, sides, places, text_bytes, .. } = batch;
    rayon::scope(|scope| {
        scope.spawn(|_| texts.merge(&runs.iter().map(|run| &run.texts).collect::<Vec<_>>()));
        scope.spawn(|_| sides.merge(&runs.iter().map(|run| &run.sides).collect::<Vec<_>>()));
        places.extend(lines.iter().map(|line| line.number));
        *text_bytes += lines.iter().map(|line| line.text.len()).sum::<usize>();
    });
}
