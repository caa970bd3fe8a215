//! A sample that equals a training row takes that row's target, as far as training repeats agree.

use kdict::ridge::Goals;
use kernel_core::{Columns, DMatrix, Real, Result, View, check, parallel};

/// The model's own estimate counts as one of these numbers of copies.
const TRUSTS: [f64; 9] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
/// Recall must save this share of the squared error on all training samples.
const LEAST_GAIN: f64 = 0.01;
/// Only the commonest rows are kept.
const MOST_ROWS: usize = 20_000;

/// How often each distinct row occurs, and the variance of its copies' targets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Repeats {
    pub copies: f64,
    pub variance: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Recall {
    /// The number of copies that the model's own estimate counts as.
    pub trust: f64,
    /// By rising hash.
    pub rows: Vec<Recalled>,
}

/// A row's hash, its copies, and the non-zero entries of its mean target.
type Recalled = (u64, f64, Vec<(usize, f64)>);

impl Recall {
    /// Asks how well a row's other copies foretell each copy, beside the `held_out` estimates of
    /// the `validated` rows. `None` if they add next to nothing.
    pub fn fit<T: Real>(
        (samples, rows): (View<T>, &[usize]),
        (goals, repeats): (&Goals, &[Repeats]),
        (held_out, validated): (&DMatrix<f64>, &[usize]),
    ) -> Option<Self> {
        let misses = goals.gather(validated).dense() - held_out;
        let error = |trust: f64| -> f64 {
            let of_row = |(&row, miss): (&usize, f64)| {
                let Repeats { copies, variance } = repeats[row];
                copies * ((copies + trust).powi(2) * variance + trust * trust * miss)
                    / (copies - 1.0 + trust).powi(2)
            };
            validated.iter().zip(misses.column_iter().map(|it| it.norm_squared())).map(of_row).sum()
        };
        let trust = TRUSTS.into_iter().min_by(|&a, &b| error(a).total_cmp(&error(b)))?;
        if error(trust) >= (1.0 - LEAST_GAIN) * error(1e9) {
            return None;
        }
        let mut order: Vec<usize> = (0..rows.len()).collect();
        parallel::sort(&mut order, &|a, b| repeats[b].copies.total_cmp(&repeats[a].copies));
        let entry = |row: usize| {
            (hash(samples.col(rows[row])), repeats[row].copies, goals.of(row).to_vec())
        };
        let mut rows: Vec<_> = order.into_iter().take(MOST_ROWS).map(entry).collect();
        rows.sort_by_key(|row| row.0);
        Some(Self { trust, rows })
    }

    pub fn check(&self, outputs: usize) -> Result<()> {
        check::positive("the trust in the model", self.trust)?;
        let widest = self.rows.iter().flat_map(|row| &row.2).map(|it| it.0.saturating_add(1)).max();
        check::size("outputs of a recalled row", outputs, widest.unwrap_or(0).max(outputs))
    }

    /// Moves the `estimate` for a sample towards the targets of equal training rows.
    pub fn adjust<T: Real>(&self, sample: &[T], estimate: &mut [f64]) {
        let Ok(at) = self.rows.binary_search_by_key(&hash(sample), |row| row.0) else { return };
        let (_, copies, target) = &self.rows[at];
        let share = copies / (copies + self.trust);
        estimate.iter_mut().for_each(|value| *value *= 1.0 - share);
        target.iter().for_each(|&(output, value)| estimate[output] += share * value);
    }
}

/// Model files hold these hashes, so the formula never changes.
fn hash<T: Real>(sample: &[T]) -> u64 {
    sample.iter().fold(0, |hash: u64, value| {
        // Every NaN is one missing cell, and adding 0 makes the two zeros one.
        let bits = if value.wide().is_nan() { u64::MAX } else { (value.wide() + 0.0).to_bits() };
        let mixed = u128::from(hash ^ bits ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        (mixed >> 64) as u64 ^ mixed as u64
    })
}
