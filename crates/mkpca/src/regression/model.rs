//! A fitted wavelet regression.

use kernel_core::linalg::zeros;
use kernel_core::{Columns, DMatrix, Error, Real, Result, check, parallel};
use serde::{Deserialize, Serialize};

use super::check_features;
use super::grid::{Grid, Placement};
use super::quadratic::terms;
use super::table::{Extent, into_cube};
use super::tree::Tree;

/// The mean of some piecewise quadratic functions. See [`WaveletRegression`](super::WaveletRegression).
#[derive(Clone, Debug)]
pub struct WaveletRegressionModel<T: Real> {
    pub(super) features: Vec<Extent>,
    pub(super) outputs: Vec<Extent>,
    pub(super) trees: Vec<Tree<T>>,
}

/// A [`WaveletRegressionModel`] as plain data, for storing it.
#[derive(Clone, Debug, PartialEq)]
pub struct RegressionParts<T: Real> {
    /// All that is not in the matrix.
    pub summary: RegressionSummary,
    /// A column for each cell of each grid, with the Legendre coefficients of each output in turn.
    pub coefficients: DMatrix<T>,
}

/// All of a [`WaveletRegressionModel`] but its coefficients.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegressionSummary {
    /// The scaling of each feature.
    pub features: Vec<Extent>,
    /// The scaling of each output.
    pub outputs: Vec<Extent>,
    /// For each grid, where it lies along each feature.
    pub placements: Vec<Vec<Placement>>,
    /// For each grid, how many halvings led to each of its cells, depth first.
    pub depths: Vec<Vec<u8>>,
}

impl<T: Real> WaveletRegressionModel<T> {
    /// The predictions: a row for each output, a column for each sample.
    ///
    /// A feature outside its training range counts as the nearest end of that range, and no
    /// prediction leaves the range of the training targets.
    ///
    /// # Errors
    /// Those of [`check::samples`].
    pub fn predict(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        /// Enough samples to bring the top of a tree into the cache, and keep it there.
        const BATCH: usize = 4096;
        check::samples(self.features(), samples)?;
        let (samples, outputs, place) =
            (samples.whole(), self.outputs(), into_cube(&self.features));
        let mut out = zeros(outputs, samples.ncols());
        parallel::chunks(out.as_mut_slice(), (outputs * BATCH, 1), |batch, out| {
            let members = (batch * BATCH..).take(out.len() / outputs);
            let points: Vec<_> = members.map(|at| place(samples.col(at))).collect();
            let mut sums = vec![0.0; out.len()];
            for tree in &self.trees {
                for (point, sums) in points.iter().zip(sums.chunks_mut(outputs)) {
                    tree.add_values(point, sums);
                }
            }
            for ((out, sum), output) in out.iter_mut().zip(sums).zip(self.outputs.iter().cycle()) {
                *out = T::of(output.restored(sum / self.trees.len() as f64));
            }
        });
        Ok(out)
    }

    /// The number of features in a sample.
    pub fn features(&self) -> usize {
        self.features.len()
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.outputs.len()
    }

    /// The number of cells that have a quadratic of their own, over all grids.
    pub fn cells(&self) -> usize {
        self.trees.iter().map(|tree| tree.depths.len()).sum()
    }

    /// The model as plain data.
    pub fn to_parts(&self) -> RegressionParts<T> {
        let (rows, trees) = (terms(self.features()) * self.outputs(), || self.trees.iter());
        let coefficients = trees().flat_map(|tree| &tree.coefficients).copied();
        RegressionParts {
            summary: RegressionSummary {
                features: self.features.clone(),
                outputs: self.outputs.clone(),
                placements: trees().map(|tree| tree.grid.placements.clone()).collect(),
                depths: trees().map(|tree| tree.depths.clone()).collect(),
            },
            coefficients: DMatrix::from_iterator(rows, self.cells(), coefficients),
        }
    }

    /// The model that [`to_parts`](Self::to_parts) took apart, to the bit.
    ///
    /// # Errors
    /// [`Error::Shape`], [`Error::Setting`], or those of [`check::matrix`], for parts that do not
    /// belong together.
    pub fn from_parts(parts: RegressionParts<T>) -> Result<Self> {
        let RegressionParts { summary, coefficients } = parts;
        let RegressionSummary { features, outputs, placements, depths } = summary;
        check_features(features.len())?;
        features.iter().chain(&outputs).try_for_each(Extent::check)?;
        check::matrix("coefficients", &coefficients)?;
        let (rows, cells) = (terms(features.len()) * outputs.len(), depths.iter().map(Vec::len));
        check::size("coefficients of a cell", rows, coefficients.nrows())?;
        check::size("cells", cells.sum(), coefficients.ncols())?;
        check::size("placements of grids", depths.len(), placements.len())?;

        let (mut trees, mut rest) = (Vec::new(), coefficients.as_slice());
        for (placements, depths) in placements.into_iter().zip(depths) {
            check::size("axes of a grid", features.len(), placements.len())?;
            placements.iter().try_for_each(Placement::check)?;
            let (own, others) = rest.split_at(rows * depths.len());
            let tree = Tree::new(Grid::new(placements), depths, own.to_vec());
            let untiled = || Error::setting("a grid's list of cells", "damaged", "a tiling");
            trees.push(tree.ok_or_else(untiled)?);
            rest = others;
        }
        Ok(Self { features, outputs, trees })
    }
}
