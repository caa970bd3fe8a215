//! A weighted sum of the averaged kernel over levels.

use serde::{Deserialize, Serialize};

use super::Wavelet;
use super::averaged::Profile;
use super::tensor::check_level;
use crate::kernel::Prepared;
use crate::{Error, Kernel, Real, Result, View, check};

/// The scales of more levels than this differ by more than the digits of a double.
pub const MOST_LEVELS: usize = 64;

/// k(x, y) = Σ_j w_j Π_d Φ((x_d − y_d) / 2^j): the normalised approximation kernel on the
/// [averaged grid](super::Grid::Averaged), summed over consecutive levels j.
///
/// [`Scales`](super::Scales) learns the levels and their weights from data.
///
/// ```
/// use kernel_core::{Kernel, LevelSum, Wavelet};
///
/// // Haar's Φ is a triangle. Level 0 does not reach this far, and level 1 gives 1/4.
/// let kernel = LevelSum { wavelet: Wavelet::haar(), finest: 0, weights: vec![0.2, 0.8] };
/// assert_eq!(kernel.eval(&[3.0], &[4.5]), 0.2);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LevelSum {
    /// The scaling function φ, whose autocorrelation is Φ.
    pub wavelet: Wavelet,
    /// The level of the first weight. All levels lie from −1000 to 1000.
    pub finest: i32,
    /// From 1 to 64 weights, from fine to coarse. None is negative, and not all are zero.
    pub weights: Vec<f64>,
}

impl LevelSum {
    /// Each level with its weight, from fine to coarse.
    pub fn levels(&self) -> impl DoubleEndedIterator<Item = (i32, f64)> {
        let level = |place: usize| self.finest.saturating_add(place as i32);
        self.weights.iter().enumerate().map(move |(place, &weight)| (level(place), weight))
    }

    fn profile(&self) -> Profile {
        Profile::new(&self.wavelet, self.levels().rev().filter(|&(_, weight)| weight > 0.0))
    }
}

impl<T: Real> Kernel<T> for LevelSum {
    fn eval(&self, x: &[T], y: &[T]) -> T {
        self.profile().eval(x, y)
    }

    fn diagonal(&self, _: &[T]) -> T {
        T::of(self.weights.iter().rev().sum())
    }

    fn fit(&self, _: View<T>) -> Result<Self> {
        if !(1..=MOST_LEVELS).contains(&self.weights.len()) {
            let allowed = format!("from 1 to {MOST_LEVELS}");
            return Err(Error::setting("the number of levels", self.weights.len(), allowed));
        }
        for (level, weight) in self.levels() {
            check_level(level)?;
            check::non_negative("a level's weight", weight)?;
        }
        check::positive("the sum of the levels' weights", self.weights.iter().sum())?;
        Ok(self.clone())
    }

    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        self.profile().prepare(samples)
    }
}
