//! The choice between an exact fit and landmarks.

use serde::{Deserialize, Serialize};

use crate::{Error, Landmarks, Remedy, Result};

/// The memory budget of a fit, in bytes, when the caller gives none: 4 GiB.
pub const DEFAULT_MEMORY: u64 = 4 << 30;

/// Whether a fit works on the whole kernel matrix or on landmarks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    /// Exact while that is quick and fits the memory budget, and landmarks past that.
    #[default]
    Automatic,
    /// Exact, or an error if that does not fit the budget.
    Exact,
    /// These landmarks, or an error if they do not fit the budget.
    Landmarks(Landmarks),
}

impl Route {
    /// The landmarks that a fit to `samples` samples is to use, or `None` for the exact route.
    ///
    /// `bytes` gives the fit's memory for a number of landmarks, or for the exact route. If that
    /// route is not `quick` or does not fit, the automatic one takes as many of the `preferred`
    /// landmarks as fit `budget`.
    pub fn plan(
        self,
        samples: usize,
        budget: u64,
        quick: bool,
        preferred: Landmarks,
        bytes: impl Fn(Option<usize>) -> u64,
    ) -> Result<Option<Landmarks>> {
        /// Fewer landmarks than this approximate the exact fit too poorly.
        const FEWEST: usize = 32;
        let fits = |count| bytes(count) <= budget;
        let plan = match self {
            Self::Exact => None,
            Self::Automatic if quick && fits(None) => None,
            Self::Automatic => {
                let mut count = preferred.count.min(samples);
                while count > FEWEST && !fits(Some(count)) {
                    count = (count * 15 / 16).max(FEWEST);
                }
                Some(Landmarks { count, ..preferred })
            }
            Self::Landmarks(asked) => Some(Landmarks { count: asked.count.min(samples), ..asked }),
        };
        let needed = bytes(plan.map(|landmarks| landmarks.count));
        if needed <= budget {
            return Ok(plan);
        }
        let (what, remedy) = match plan {
            None => (format!("the exact fit to {samples} samples"), Remedy::Landmarks),
            Some(Landmarks { count, .. }) => {
                let remedy =
                    if fits(Some(FEWEST)) { Remedy::FewerLandmarks } else { Remedy::LargerBudget };
                (format!("a fit to {samples} samples with {count} landmarks"), remedy)
            }
        };
        Err(Error::Memory { what, needed, budget, remedy })
    }
}
