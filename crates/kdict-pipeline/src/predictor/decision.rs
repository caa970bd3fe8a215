//! From a mix's scores to the classes' probabilities and decision scores.

use kernel_core::simd::{add_scaled, softmax};
use kernel_core::{ColumnsMut, DMatrix, Result, check};

/// From an estimate s of a class's indicator to a logit: `linear` · s + `log` · ln s, with s
/// kept above 0 by a bend of width `softness`.
///
/// The logarithm is right where classes overlap, and the straight line where they do not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Link {
    pub linear: f64,
    pub log: f64,
    pub softness: f64,
}

impl Link {
    /// The bent estimate, and the root in its formula.
    #[inline]
    pub fn bend(&self, score: f64) -> (f64, f64) {
        let root = (score * score + self.softness * self.softness).sqrt();
        // Below 0, the sum would cancel.
        let sum = if score > 0.0 { score + root } else { self.softness.powi(2) / (root - score) };
        (sum / 2.0, root)
    }
}

/// Each vector has an entry for each class.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decision {
    pub labels: Vec<usize>,
    pub link: Link,
    pub offsets: Vec<f64>,
    /// The least probabilities: N rows cannot show that anything is much rarer than 1 in N.
    /// Without them, the logits are the scores as they are.
    pub floors: Option<Vec<f64>>,
    /// The logarithms of the user's class weights.
    pub costs: Vec<f64>,
    /// What is added before the label is chosen, in favour of rare classes.
    pub boosts: Vec<f64>,
}

impl Decision {
    /// The logits as they are, for classes numbered from 0.
    pub fn plain(link: Link, offsets: Vec<f64>) -> Self {
        let (labels, zeros) = ((0..offsets.len()).collect(), vec![0.0; offsets.len()]);
        Self { labels, link, offsets, floors: None, costs: zeros.clone(), boosts: zeros }
    }

    pub fn check(&self) -> Result<()> {
        check::at_least_one("the number of classes", self.labels.len())?;
        let mut each = [&self.offsets, &self.costs, &self.boosts].into_iter().chain(&self.floors);
        each.try_for_each(|values| {
            check::size("calibrated classes", self.labels.len(), values.len())
        })
    }

    /// The probabilities, or without floors the logits, from the two kinds of members' sums.
    pub fn estimate(&self, targets: &DMatrix<f64>, mut logits: DMatrix<f64>) -> DMatrix<f64> {
        let link = self.link;
        if link != Link::default() {
            let linked = |score: f64| link.linear * score + link.log * link.bend(score).0.ln();
            logits.iter_mut().zip(targets).for_each(|(logit, &score)| *logit += linked(score));
        }
        (0..logits.ncols()).for_each(|at| add_scaled(logits.col_mut(at), 1.0, &self.offsets));
        if let Some(floors) = &self.floors {
            softmax(logits.as_mut_slice(), floors.len());
            logits *= 1.0 - floors.iter().sum::<f64>();
            (0..logits.ncols()).for_each(|at| add_scaled(logits.col_mut(at), 1.0, floors));
        }
        logits
    }

    /// Replaces [estimates](Self::estimate) by decision scores.
    pub fn score(&self, estimates: &mut DMatrix<f64>) {
        if self.floors.is_some() {
            estimates.apply(|probability| *probability = probability.ln());
        }
        for at in 0..estimates.ncols() {
            add_scaled(estimates.col_mut(at), 1.0, &self.costs);
            add_scaled(estimates.col_mut(at), 1.0, &self.boosts);
        }
    }
}
