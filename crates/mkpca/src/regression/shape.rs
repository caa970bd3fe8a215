//! The shape and size of the cells, chosen by held-out error.
//!
//! Cells should be long along a feature that matters little. The smallest should be large where the
//! noise has outliers, which a small cell would fit as peaks.

use kernel_core::random::Stream;
use kernel_core::{Columns, Observer, Result, parallel};
use rand::seq::index;

use super::grid::Grid;
use super::table::Table;
use super::tree::Tree;

/// The most rows on which shapes are compared.
const MOST_ROWS: usize = 24_000;
const FOLDS: usize = 4;
/// A step makes the cells four times as long or as short along one feature.
const STEP: i32 = 2;
const MOST_STEPS: usize = 5;
/// A step is taken if it lowers the held-out error by this many standard errors.
const CONFIDENCE: f64 = 1.25;

/// The samples in a smallest cell, for each term of its quadratic, unless the search changes that.
const USUAL_CELL: f64 = 3.0;

#[derive(Clone, PartialEq)]
pub(super) struct Shape {
    /// For each feature, by how many halvings it lags behind the one that matters most.
    pub delays: Vec<u8>,
    /// A cell with at most this many samples for each term of its quadratic is not halved.
    pub smallest_cell: f64,
}

impl Shape {
    /// Starts from square cells of the usual size, and takes steps while they clearly help.
    pub fn choose(table: &Table, random: &mut Stream, observer: &dyn Observer) -> Result<Self> {
        let mut best = Self { delays: vec![0; table.features.len()], smallest_cell: USUAL_CELL };
        if table.len() < FOLDS {
            return Ok(best);
        }
        let rows = index::sample(random, table.len(), table.len().min(MOST_ROWS)).into_vec();
        // Every shape is tried on the same random grids, so that the comparison is fair.
        let errors = |shape: &Self| held_out_errors(table, &rows, shape, &mut random.clone());
        let (mut least, mut tried) = (errors(&best), vec![best.clone()]);
        for step in 0..MOST_STEPS {
            observer.report("shaping cells", step, MOST_STEPS)?;
            let mut rivals = Vec::new();
            for shape in best.neighbours(sizes_to_try(table)) {
                if !tried.contains(&shape) {
                    tried.push(shape.clone());
                    rivals.push((errors(&shape), shape));
                }
            }
            rivals.retain(|rival| is_clearly_lower(&rival.0, &least));
            let total = |errors: &[f64]| errors.iter().sum::<f64>();
            let winner = rivals.into_iter().min_by(|a, b| total(&a.0).total_cmp(&total(&b.0)));
            let Some(winner) = winner else { break };
            (least, best) = winner;
        }
        Ok(best)
    }

    /// The shapes one step away, and those with other `sizes` of the smallest cell.
    fn neighbours(&self, sizes: &[f64]) -> Vec<Self> {
        let stretched = |(axis, step): (usize, i32)| {
            let mut moved: Vec<i32> = self.delays.iter().map(|&delay| delay.into()).collect();
            moved[axis] += step;
            let least = moved.iter().copied().min().unwrap_or(0);
            Self { delays: moved.iter().map(|delay| (delay - least) as u8).collect(), ..*self }
        };
        let steps = (0..self.delays.len()).flat_map(|axis| [(axis, STEP), (axis, -STEP)]);
        let resized = |&smallest_cell| Self { smallest_cell, ..self.clone() };
        steps.map(stretched).chain(sizes.iter().map(resized)).collect()
    }
}

/// The sizes of the smallest cell that held-out rows can judge.
fn sizes_to_try(table: &Table) -> &'static [f64] {
    const SIZES: [f64; 4] = [USUAL_CELL / 2.0, USUAL_CELL, 4.0 * USUAL_CELL, 16.0 * USUAL_CELL];
    let repeats: f64 = table.rows.iter().map(|row| row.scatter.freedom).sum();
    if repeats > table.len() as f64 {
        // New samples will fall on known points, which a held-out row never does.
        &[]
    } else if table.len() > MOST_ROWS {
        // A sample of the rows needs small cells sooner than the whole does.
        &SIZES[1..]
    } else {
        &SIZES
    }
}

/// The weighted squared error of each of `rows`, under one tree that was fitted without its fold.
fn held_out_errors(table: &Table, rows: &[usize], shape: &Shape, random: &mut Stream) -> Vec<f64> {
    let fold = |(fold, grid): (usize, Grid)| -> Vec<f64> {
        let others = rows.iter().enumerate().filter(|(place, _)| place % FOLDS != fold);
        let tree = Tree::fit(table, others.map(|(_, &row)| row), &grid, shape.smallest_cell);
        let error = |&row: &usize| {
            let mut misses: Vec<f64> = table.targets.col(row).iter().map(|it| -it).collect();
            tree.add_values(&table.rows[row].point, &mut misses);
            table.rows[row].weight * misses.iter().map(|miss| miss * miss).sum::<f64>()
        };
        rows.iter().skip(fold).step_by(FOLDS).map(error).collect()
    };
    parallel::map(Grid::draw(FOLDS, &shape.delays, random).into_iter().enumerate(), fold).concat()
}

/// Whether `errors` sum to less than `others`, and by more than chance. For the second test the
/// largest hundredth of the differences is clipped, since one wild target could hide all the rest.
fn is_clearly_lower(errors: &[f64], others: &[f64]) -> bool {
    let gains = || others.iter().zip(errors).map(|(other, error)| other - error);
    let mut sizes: Vec<f64> = gains().map(f64::abs).collect();
    let most = *sizes.select_nth_unstable_by(errors.len() / 100, |a, b| b.total_cmp(a)).1;
    let clipped = || gains().map(|gain| gain.min(most).max(-most));
    let chance = clipped().map(|gain| gain * gain).sum::<f64>().sqrt();
    gains().sum::<f64>() > 0.0 && clipped().sum::<f64>() > CONFIDENCE * chance
}
