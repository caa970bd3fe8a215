//! The second pass: how much of each cell's detail is signal.
//!
//! Every cell is in a hidden state, which gives the ratio of signal to noise in its detail. A
//! cell's state depends on its parent's, since edges and peaks show at many levels. The chances of
//! those transitions are learned for each depth, by expectation maximisation.

use kernel_core::{Real, dispatch};

use super::cells::Cell;
use super::table::Energy;

/// State 0 has no signal, and the others have ratios of 1, 4, 16 and so on.
const STATES: usize = 16;
const RATIO_STEP: f64 = 4.0;
/// The rounds of learning. More change the fit by under 1%.
const ROUNDS: usize = 2;
/// The prior chances of the transitions count for this many cells.
const PRIOR_CELLS: f64 = 5.0;
/// A parent's noise counts for this many degrees of freedom in the estimate of a half's.
const NOISE_FREEDOM: f64 = 40.0;
/// A variance of noise below this, in targets of variance 1, is rounding.
const LEAST_NOISE: f64 = 1e-13;

/// A number for each state.
type Chances = [f64; STATES];
/// For each state of a parent, the chances of a half's states.
type Transitions = [Chances; STATES];

/// The ratio of signal to noise in each cell's detail that shrinks it as its posterior does.
pub(super) fn signal_ratios(cells: &[Cell]) -> Vec<f64> {
    let details = details_over_noise(cells);
    let ratio = |state: usize| if state == 0 { 0.0 } else { RATIO_STEP.powi(state as i32 - 1) };
    let noise_shares: Chances = std::array::from_fn(|state| 1.0 / (1.0 + ratio(state)));
    let prior = prior();
    let depths = cells.iter().map(|cell| cell.depth + 1).max().unwrap_or(0);
    let (mut transitions, mut chances) = (vec![prior; depths], vec![[0.0; STATES]; cells.len()]);
    for _ in 0..=ROUNDS {
        let mut counts = vec![prior.map(|row| row.map(|chance| chance * PRIOR_CELLS)); depths];
        dispatch!(|_simd| {
            upward(cells, &details, &noise_shares, &transitions, &mut chances);
            downward(cells, &transitions, &mut chances, &mut counts);
        });
        counts.iter_mut().flatten().for_each(normalise);
        transitions = counts;
    }
    chances.iter().map(|chances| (1.0 / inner(chances, &noise_shares) - 1.0).max(0.0)).collect()
}

/// Each cell's detail in units of the noise there, which may differ from place to place.
fn details_over_noise(cells: &[Cell]) -> Vec<Energy> {
    let blend = |own: Energy, prior: f64, freedom: f64| {
        ((own.squares + freedom * prior) / (own.freedom + freedom)).max(LEAST_NOISE)
    };
    // With too few samples to tell, all the variance of the targets is noise. That guess must fade
    // fast, or it would swamp a small noise.
    let mut noise = vec![blend(cells[0].noise, 1.0, (-cells[0].noise.freedom / 4.0).exp())];
    for cell in &cells[1..] {
        noise.push(blend(cell.noise, noise[cell.parent], NOISE_FREEDOM));
    }
    let scaled = |(cell, noise): (&Cell, f64)| Energy {
        squares: cell.detail.squares / noise,
        ..cell.detail
    };
    cells.iter().zip(noise).map(scaled).collect()
}

/// Detail mostly weakens by a state or two from a cell to its half, often ends, and seldom starts.
fn prior() -> Transitions {
    const USUAL_FALL: f64 = 1.5;
    const ENDING: f64 = 0.5;
    const STARTING: f64 = 0.003;
    let mut prior: Transitions = std::array::from_fn(|parent| {
        std::array::from_fn(|half| match (parent, half) {
            (0, 0) => 1.0,
            (0, _) => STARTING * 0.5_f64.powi(half as i32),
            _ => {
                // Student's density with four degrees of freedom, whose tails allow any jump.
                let surprise = half as f64 - parent as f64 + USUAL_FALL;
                (1.0 + surprise * surprise / 4.0).powf(-2.5) + if half == 0 { ENDING } else { 0.0 }
            }
        })
    });
    prior.iter_mut().for_each(normalise);
    prior
}

/// Sets `chances` in proportion to the likelihood of all detail within each cell, given its state.
#[inline(always)]
fn upward(
    cells: &[Cell],
    details: &[Energy],
    noise_shares: &Chances,
    transitions: &[Transitions],
    chances: &mut [Chances],
) {
    /// Keeps products of likelihoods from underflowing.
    const LEAST_EXPONENT: f64 = -100.0;
    let logarithms = noise_shares.map(f64::ln);
    chances.fill([1.0; STATES]);
    for (index, (cell, detail)) in cells.iter().zip(details).enumerate().rev() {
        let mut exponents = [0.0; STATES];
        for state in 0..STATES {
            exponents[state] =
                (detail.freedom * logarithms[state] - detail.squares * noise_shares[state]) / 2.0;
        }
        let largest =
            exponents.into_iter().fold(f64::MIN, |most, it| if it > most { it } else { most });
        for state in 0..STATES {
            chances[index][state] *= (exponents[state] - largest).max(LEAST_EXPONENT).fast_exp();
        }
        normalise(&mut chances[index]);
        if index > 0 {
            let own = chances[index];
            for (chance, row) in chances[cell.parent].iter_mut().zip(&transitions[cell.depth]) {
                *chance *= inner(row, &own);
            }
        }
    }
}

/// Turns the result of [`upward`] into posteriors, and adds the expected transitions to `counts`.
#[inline(always)]
fn downward(
    cells: &[Cell],
    transitions: &[Transitions],
    chances: &mut [Chances],
    counts: &mut [Transitions],
) {
    /// A state of the parent that is less likely than this is passed over.
    const NEGLIGIBLE: f64 = 1e-6;
    for (index, cell) in cells.iter().enumerate().skip(1) {
        let (own, mut posterior) = (chances[index], [0.0; STATES]);
        // A cell without detail would only count the chances that it was given.
        let counted = f64::from(cell.detail.freedom > 0.0);
        let rows = transitions[cell.depth].iter().zip(&mut counts[cell.depth]);
        for ((row, counts), &chance) in rows.zip(&chances[cell.parent]) {
            if chance > NEGLIGIBLE {
                let factor = chance / inner(row, &own);
                for state in 0..STATES {
                    let joint = factor * row[state] * own[state];
                    posterior[state] += joint;
                    counts[state] += counted * joint;
                }
            }
        }
        normalise(&mut posterior);
        chances[index] = posterior;
    }
}

/// The inner product, summed by halves so that it vectorises.
#[inline(always)]
fn inner(a: &Chances, b: &Chances) -> f64 {
    let mut sums = [0.0; 4];
    for (a, b) in a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0) {
        for lane in 0..4 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

#[inline(always)]
fn normalise(chances: &mut Chances) {
    let factor = inner(chances, &[1.0; STATES]).recip();
    for chance in chances {
        *chance *= factor;
    }
}
