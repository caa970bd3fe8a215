//! Regression on up to three features, with multiwavelets at all levels together.
//!
//! A [`Grid`](grid::Grid) halves the space again and again. The function is a quadratic in each
//! cell, which differs from its parent's by a random step. One fit has three passes:
//!
//! 1. [`cells`] finds how much each halving lowers the squared error. That is the energy of the
//!    cell's wavelet coefficients, in a basis that is orthogonal on the samples.
//! 2. [`variances`] infers from those energies how large each step is likely to be.
//! 3. [`smooth`] finds the posterior mean of the quadratics under those variances.
//!
//! The model is the mean over several grids, which hides the edges of their cells.

mod cells;
mod grid;
mod model;
mod quadratic;
mod shape;
mod smooth;
mod table;
mod tree;
mod variances;

use kernel_core::random::stream;
use kernel_core::{
    Columns, DEFAULT_MEMORY, Error, Observer, Real, Remedy, Result, Silent, check, parallel,
};
use serde::{Deserialize, Serialize};

use self::grid::Grid;
pub use self::grid::Placement;
pub use self::model::{RegressionParts, RegressionSummary, WaveletRegressionModel};
use self::shape::Shape;
pub use self::table::Extent;
use self::table::Table;
use self::tree::Tree;

/// The most features. A quadratic in more has too many terms for cells of a useful size.
const MOST_FEATURES: usize = 3;

/// Regression on many samples of one to three features. It follows fine detail where the targets
/// have some, smooths where they have none, and needs no tuning or scaling.
///
/// The basis is Alpert's piecewise quadratic multiwavelets, of which a sample meets a few at each
/// level. Their variances follow a hidden Markov tree (Crouse, Nowak and Baraniuk, 1998).
///
/// ```
/// use mkpca::WaveletRegression;
/// use mkpca::kernel_core::DMatrix;
///
/// let x = DMatrix::from_fn(1, 2000, |_, index| index as f64 / 2000.0);
/// let y = x.map(|x| if x < 0.5 { x } else { (200.0 * x).sin() });
/// let model = WaveletRegression::default().fit(&x, &y, None)?;
/// let found = model.predict(&DMatrix::from_row_slice(1, 2, &[0.25, 0.7501]))?;
/// assert!((found[0] - 0.25).abs() < 0.01 && (found[1] - 150.02_f64.sin()).abs() < 0.01);
/// # Ok::<(), mkpca::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaveletRegression {
    /// How many grids are averaged, 16 by default. Time and the model's size grow in proportion,
    /// and more gain little.
    pub grids: usize,
    /// The memory budget of the fit, in bytes. It limits how many grids are fitted at once.
    pub memory: u64,
    /// Seeds the positions of the grids.
    pub seed: u64,
}

impl Default for WaveletRegression {
    fn default() -> Self {
        Self { grids: 16, memory: DEFAULT_MEMORY, seed: 0 }
    }
}

impl WaveletRegression {
    /// The most features in a sample.
    pub const MOST_FEATURES: usize = MOST_FEATURES;

    /// Sets the number of grids.
    pub fn grids(self, grids: usize) -> Self {
        Self { grids, ..self }
    }

    /// Sets the memory budget.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits `targets` to `samples`, which both have a column for each sample.
    ///
    /// The outputs share one choice of where to follow detail. Only the ratios of the weights
    /// matter, and a sample of weight 0 is left out.
    ///
    /// # Errors
    /// Those of [`check::supervised`], [`Error::Setting`] for more than three features or no
    /// grids, and [`Error::Memory`] past the budget.
    pub fn fit<T: Real>(
        &self,
        samples: &impl Columns<T>,
        targets: &impl Columns<T>,
        weights: Option<&[T]>,
    ) -> Result<WaveletRegressionModel<T>> {
        self.fit_observed(samples, targets, weights, &Silent)
    }

    /// [`fit`](Self::fit), reporting to an observer that may cancel it.
    ///
    /// # Errors
    /// Those of [`fit`](Self::fit), and [`Error::Cancelled`].
    pub fn fit_observed<T: Real>(
        &self,
        samples: &impl Columns<T>,
        targets: &impl Columns<T>,
        weights: Option<&[T]>,
        observer: &dyn Observer,
    ) -> Result<WaveletRegressionModel<T>> {
        let (samples, targets) = (samples.whole(), targets.whole());
        let weights = check::supervised(&samples, &targets, weights)?;
        check_features(samples.nrows())?;
        check::at_least_one("the number of grids", self.grids)?;
        let at_once = self.grids_at_once(samples.shape(), targets.nrows())?;
        let table = Table::new(samples, targets, weights);
        let trees = self.trees(&table, at_once, observer)?;
        let trees = trees.into_iter().map(Tree::rounded).collect();
        Ok(WaveletRegressionModel { features: table.features, outputs: table.outputs, trees })
    }

    fn trees(&self, table: &Table, at_once: usize, observer: &dyn Observer) -> Result<Vec<Tree>> {
        let mut random = stream(self.seed, 0);
        let shape = Shape::choose(table, &mut random, observer)?;
        let grids = Grid::draw(self.grids, &shape.delays, &mut random);
        let fit = |grid| Tree::fit(table, 0..table.len(), grid, shape.smallest_cell);
        let mut trees = Vec::new();
        for grids in grids.chunks(at_once) {
            observer.report("fitting wavelets", trees.len(), self.grids)?;
            trees.extend(parallel::map(grids, fit));
        }
        Ok(trees)
    }

    /// How many grids to fit side by side, within the threads and the budget.
    fn grids_at_once(&self, (features, count): (usize, usize), outputs: usize) -> Result<usize> {
        // The numbers for each sample if no cell is pruned: in the table and the model, and in the
        // three passes over one grid.
        let terms = quadratic::terms(features) as f64;
        let shared = 8.0 + outputs as f64 * (1.0 + self.grids as f64 / 2.0);
        let each = 4.0 + 32.0 / terms + terms + 2.0 * outputs as f64;
        let bytes = |at_once: usize| (8.0 * count as f64 * (shared + each * at_once as f64)) as u64;
        let fits = |at_once: &usize| bytes(*at_once) <= self.memory;
        (1..=parallel::threads()).rfind(fits).ok_or_else(|| Error::Memory {
            what: format!("wavelet regression on {count} samples"),
            needed: bytes(1),
            budget: self.memory,
            remedy: Remedy::LargerBudget,
        })
    }
}

fn check_features(features: usize) -> Result<()> {
    if (1..=MOST_FEATURES).contains(&features) {
        return Ok(());
    }
    let allowed = format!("from 1 to {MOST_FEATURES} for wavelet regression");
    Err(Error::setting("the number of features", features, allowed))
}
