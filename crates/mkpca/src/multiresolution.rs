//! Kernel PCA at several levels of a multi-resolution analysis.

use std::ops::RangeInclusive;

use kernel_core::linalg::zeros;
use kernel_core::wavelet::MOST_LEVELS;
use kernel_core::{
    Band, Columns, DMatrix, Error, Grid, Observer, Real, Result, Wavelet, WaveletKernel, check,
    parallel,
};
use serde::{Deserialize, Serialize};

use crate::kernel_pca::shared_methods;
use crate::{KernelPca, KernelPcaModel, Options};

/// Multi-resolution kernel PCA (Wu, Gong and Shang): [`KernelPca`] on the [`WaveletKernel`] of each
/// of a range of levels. A larger level is coarser, and level j has cells of width 2^j.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mkpca {
    /// The scaling function and its wavelet.
    pub wavelet: Wavelet,
    /// At most 64 levels, or `None` for the [default](Self::default_levels) of the training samples.
    pub levels: Option<RangeInclusive<i32>>,
    /// The band of every level.
    pub band: Band,
    /// Whether the kernels are scaled to a unit diagonal.
    pub normalised: bool,
    /// Whether the grid is fixed, or averaged over. Only a fixed one is exact in linear time.
    #[serde(default)]
    pub grid: Grid,
    /// All other settings. The number of components and the memory budget are those of each level.
    pub options: Options,
}

impl Default for Mkpca {
    fn default() -> Self {
        Self::new(Wavelet::default())
    }
}

impl Mkpca {
    /// The normalised approximation kernels on the fixed grid, at levels chosen from the data.
    pub fn new(wavelet: Wavelet) -> Self {
        let WaveletKernel { wavelet, band, normalised, grid, .. } = WaveletKernel::new(wavelet);
        Self { wavelet, levels: None, band, normalised, grid, options: Options::default() }
    }

    /// Sets the levels.
    pub fn levels(self, levels: RangeInclusive<i32>) -> Self {
        Self { levels: Some(levels), ..self }
    }

    /// Sets the band.
    pub fn band(self, band: Band) -> Self {
        Self { band, ..self }
    }

    /// Chooses between the normalised and the raw kernels.
    pub fn normalised(self, normalised: bool) -> Self {
        Self { normalised, ..self }
    }

    /// Sets the grid.
    pub fn grid(self, grid: Grid) -> Self {
        Self { grid, ..self }
    }

    shared_methods!(MkpcaModel<T>);

    /// Four levels around the [natural level](WaveletKernel::natural_level), from two below it.
    /// In 16 dimensions or more they start one below it, since even near neighbours are then
    /// too far apart for finer cells.
    pub fn default_levels<T: Real>(samples: &impl Columns<T>) -> RangeInclusive<i32> {
        let below = if samples.whole().nrows() < 16 { 2 } else { 1 };
        let finest = WaveletKernel::natural_level(samples).saturating_sub(below);
        finest..=finest.saturating_add(3)
    }

    /// [`fit`](Self::fit), reporting to an observer that may cancel it.
    pub fn fit_observed<T: Real>(
        &self,
        samples: &impl Columns<T>,
        observer: &dyn Observer,
    ) -> Result<MkpcaModel<T>> {
        let fit = |level: KernelPca<WaveletKernel>| level.fit_observed(samples, observer);
        MkpcaModel::from_levels(self.each_level(samples)?.map(fit).collect::<Result<_>>()?)
    }

    /// [`fit_transform`](Self::fit_transform), reporting to an observer that may cancel it.
    pub fn fit_transform_observed<T: Real>(
        &self,
        samples: &impl Columns<T>,
        observer: &dyn Observer,
    ) -> Result<(MkpcaModel<T>, DMatrix<T>)> {
        let fit = |level: KernelPca<WaveletKernel>| level.fit_transform_observed(samples, observer);
        let (levels, scores): (_, Vec<_>) =
            self.each_level(samples)?.map(fit).collect::<Result<_>>()?;
        Ok((MkpcaModel::from_levels(levels)?, stacked(&scores)))
    }

    fn each_level<T: Real>(
        &self,
        samples: &impl Columns<T>,
    ) -> Result<impl Iterator<Item = KernelPca<WaveletKernel>>> {
        check::matrix("samples", samples)?;
        let levels = self.levels.clone().unwrap_or_else(|| Self::default_levels(samples));
        if levels.is_empty() || levels.clone().nth(MOST_LEVELS).is_some() {
            let range = format!("{} to {}", levels.start(), levels.end());
            let allowed = format!("from fine to coarse, and hold at most {MOST_LEVELS}");
            return Err(Error::setting("the range of levels", range, allowed));
        }
        let kernel = WaveletKernel::new(self.wavelet.clone())
            .band(self.band)
            .normalised(self.normalised)
            .grid(self.grid);
        Ok(levels.map(move |level| KernelPca {
            kernel: kernel.clone().level(level),
            options: self.options,
        }))
    }
}

/// The principal axes of some samples at several resolutions.
#[derive(Clone, Debug)]
pub struct MkpcaModel<T: Real> {
    levels: Vec<KernelPcaModel<T, WaveletKernel>>,
}

impl<T: Real> MkpcaModel<T> {
    /// The model with these [`levels`](Self::levels): at least one, all for the same features.
    pub fn from_levels(levels: Vec<KernelPcaModel<T, WaveletKernel>>) -> Result<Self> {
        check::at_least_one("the number of levels", levels.len())?;
        for level in &levels {
            check::size("features at every level", levels[0].features(), level.features())?;
        }
        Ok(Self { levels })
    }

    /// Each level's model, from fine to coarse.
    pub fn levels(&self) -> &[KernelPcaModel<T, WaveletKernel>] {
        &self.levels
    }

    /// The number of components, over all levels.
    pub fn components(&self) -> usize {
        self.levels.iter().map(KernelPcaModel::components).sum()
    }

    /// The number of features in a sample.
    pub fn features(&self) -> usize {
        self.levels[0].features()
    }

    /// The scores of `samples` at every level, with the rows of the finest first.
    pub fn transform(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        let scores = self.levels.iter().map(|level| level.transform(samples));
        Ok(stacked(&scores.collect::<Result<Vec<_>>>()?))
    }
}

fn stacked<T: Real>(parts: &[DMatrix<T>]) -> DMatrix<T> {
    let rows = parts.iter().map(DMatrix::nrows).sum();
    let mut out = zeros(rows, parts[0].ncols());
    parallel::chunks(out.as_mut_slice(), (rows, 4096), |index, mut column| {
        for part in parts {
            let (own, rest) = column.split_at_mut(part.nrows());
            own.copy_from_slice(part.col(index));
            column = rest;
        }
    });
    out
}
