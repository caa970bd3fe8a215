//! Decisions that do not ignore rare classes.

use kernel_core::{DMatrix, Error, Result, check};

/// A class is rare once the largest is this many times its size.
const RARE: f64 = 2.0;
/// A class of up to this many samples is too small for its probabilities to be calibrated.
const TINY: f64 = 3.0;
/// The correctly classified samples of larger classes that are needed for each tiny class, before
/// its boost is set from their margins.
const WITNESSES: usize = 10;

/// What to add to each class's logit before choosing the label, given the held-out `logits` of
/// samples of the classes `truth`, and the classes' `sizes`.
///
/// A rare class gains the square root of its rarity, which is halfway from the best accuracy to the
/// best balanced accuracy. The regression shrinks a tiny class's scores further than that makes up
/// for, so it gets the largest boost that takes no sample away from a larger class.
///
/// # Errors
/// Unless `logits` has a row for each of `sizes` and a column for each of `truth`, and
/// each of `truth` is a row.
pub fn boosts(logits: &DMatrix<f64>, truth: &[usize], sizes: &[f64]) -> Result<Vec<f64>> {
    check::size("rows of logits", sizes.len(), logits.nrows())?;
    check::size("columns of logits", truth.len(), logits.ncols())?;
    if let Some(class) = truth.iter().find(|&&class| class >= sizes.len()) {
        return Err(Error::setting("a class", class, format!("below {}", sizes.len())));
    }
    let largest = sizes.iter().copied().fold(0.0, f64::max);
    // The square root is phased in, so that classes of about one size are left alone.
    let root = |rarity: f64| rarity.sqrt().min(rarity / RARE).max(1.0).ln();
    let mut boosts: Vec<f64> = sizes.iter().map(|size| root(largest / size)).collect();

    let is_tiny = |class: usize| sizes[class] <= TINY && largest > RARE * sizes[class];
    let tiny: Vec<usize> = (0..sizes.len()).filter(|&class| is_tiny(class)).collect();
    if tiny.is_empty() {
        return Ok(boosts);
    }
    let is_witness = |&at: &usize| !is_tiny(truth[at]) && logits.column(at).argmax().0 == truth[at];
    let witnesses: Vec<usize> = (0..truth.len()).filter(is_witness).collect();
    if witnesses.len() >= WITNESSES * tiny.len() {
        for class in tiny {
            let margins = witnesses.iter().map(|&at| logits[(truth[at], at)] - logits[(class, at)]);
            boosts[class] = boosts[class].max(0.99 * margins.fold(f64::INFINITY, f64::min));
        }
    }
    Ok(boosts)
}
