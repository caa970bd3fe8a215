//! The reproducing kernels of a separable multi-resolution analysis.

use std::fmt;
use std::str::FromStr;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::averaged::Profile;
use super::tiles::PreparedFactors;
use super::{Factors, Wavelet};
use crate::kernel::{Form, Prepared};
use crate::random::stream;
use crate::{Columns, Error, Kernel, Real, Result, View};

/// The largest level in magnitude, which keeps 2^level well inside the range of a double.
pub(super) const LEVEL_LIMIT: i32 = 1000;

pub(super) fn check_level(level: i32) -> Result<()> {
    if (-LEVEL_LIMIT..=LEVEL_LIMIT).contains(&level) {
        return Ok(());
    }
    Err(Error::setting("the level", level, format!("from -{LEVEL_LIMIT} to {LEVEL_LIMIT}")))
}

/// Which space of level j a [`WaveletKernel`] reproduces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Band {
    /// V_j, everything of scale 2^j and larger: K_j(x, y) = Π_d Σ_k φ_jk(x_d) φ_jk(y_d).
    #[default]
    Approximation,
    /// W_j, what the next finer level adds: K_(j−1) − K_j.
    Detail,
    /// The part of W_j that oscillates along every axis: Π_d Σ_k ψ_jk(x_d) ψ_jk(y_d).
    Diagonal,
}

impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Approximation => "approximation",
            Self::Detail => "detail",
            Self::Diagonal => "diagonal",
        })
    }
}

impl FromStr for Band {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [Self::Approximation, Self::Detail, Self::Diagonal]
            .into_iter()
            .find(|band| band.to_string().eq_ignore_ascii_case(name))
            .ok_or_else(|| Error::setting("the band", name, "approximation, detail or diagonal"))
    }
}

/// Where the cells of a [`WaveletKernel`] lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grid {
    /// One cell has its corner at the origin, as in the paper. In few dimensions the features are
    /// then sparse, but moving the data changes the kernel.
    #[default]
    Fixed,
    /// The mean of the raw kernel over all positions of the grid, which depends on x − y alone.
    /// In the approximation band and normalised, it is Π_d Φ((x_d − y_d) / 2^j), where Φ is the
    /// autocorrelation of φ.
    Averaged,
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Fixed => "fixed",
            Self::Averaged => "averaged",
        })
    }
}

impl FromStr for Grid {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [Self::Fixed, Self::Averaged]
            .into_iter()
            .find(|grid| grid.to_string().eq_ignore_ascii_case(name))
            .ok_or_else(|| Error::setting("the grid", name, "fixed or averaged"))
    }
}

/// The tensor kernel of Wu, Gong and Shang's multi-resolution kernel PCA, built on
/// φ_jk(x) = 2^(−j/2) φ(2^(−j) x − k). A larger level j is coarser.
///
/// ```
/// use kernel_core::{Kernel, Wavelet, WaveletKernel};
///
/// let kernel = WaveletKernel::new(Wavelet::daubechies(2)?).level(0).normalised(false);
/// assert!((kernel.eval(&[0.0_f64], &[1.0]) + 0.5).abs() < 1e-14);
/// # Ok::<(), kernel_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaveletKernel {
    /// The scaling function and its wavelet.
    pub wavelet: Wavelet,
    /// From −1000 to 1000, or `None` for the [natural level](Self::natural_level) of the training
    /// samples. Until the kernel is fitted, an open level counts as 0.
    pub level: Option<i32>,
    /// The space that the kernel reproduces.
    pub band: Band,
    /// Whether the kernel is scaled to a unit diagonal. In many dimensions the raw diagonal
    /// varies over hundreds of orders of magnitude.
    pub normalised: bool,
    /// Whether the grid is fixed, or averaged over.
    #[serde(default)]
    pub grid: Grid,
}

impl WaveletKernel {
    /// The normalised approximation kernel on the fixed grid, at a level chosen from the data.
    pub fn new(wavelet: Wavelet) -> Self {
        Self {
            wavelet,
            level: None,
            band: Band::default(),
            normalised: true,
            grid: Grid::default(),
        }
    }

    /// Sets the level.
    pub fn level(self, level: i32) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Sets the band.
    pub fn band(self, band: Band) -> Self {
        Self { band, ..self }
    }

    /// Chooses between the normalised and the raw kernel.
    pub fn normalised(self, normalised: bool) -> Self {
        Self { normalised, ..self }
    }

    /// Sets the grid.
    pub fn grid(self, grid: Grid) -> Self {
        Self { grid, ..self }
    }

    /// The level whose cells are about as wide as the median distance between distinct samples.
    /// There the kernel reaches about as far as the default Gaussian, and outliers do not move it.
    pub fn natural_level<T: Real>(samples: &impl Columns<T>) -> i32 {
        const PAIRS: usize = 1024;
        let count = samples.whole().ncols();
        let squared_distance = |(i, j): (usize, usize)| -> f64 {
            let pairs = samples.col(i).iter().zip(samples.col(j));
            pairs.map(|(a, b)| (a.wide() - b.wide()).powi(2)).sum()
        };
        let mut random = stream(0, 0);
        let pairs: Vec<(usize, usize)> = if count.saturating_mul(count) <= 2 * PAIRS {
            (0..count).flat_map(|i| (0..i).map(move |j| (i, j))).collect()
        } else {
            let mut draw = || random.random_range(0..count);
            (0..PAIRS).map(|_| (draw(), draw())).collect()
        };
        let mut squared: Vec<f64> =
            pairs.into_iter().map(squared_distance).filter(|&value| value > 0.0).collect();
        squared.sort_by(f64::total_cmp);
        squared.get(squared.len() / 2).map_or(0, |median| (median.log2() / 2.0).round() as i32)
    }

    /// 2^(−level): coordinates times this are in units of cells.
    pub fn cells_per_unit(&self) -> f64 {
        0.5_f64.powi(self.level.unwrap_or(0))
    }

    /// How many functions of one coordinate are not zero at a point: the shifts of φ, of ψ, or in
    /// the detail band of both.
    pub fn functions_per_coordinate(&self) -> usize {
        self.wavelet.support() * if self.band == Band::Detail { 2 } else { 1 }
    }
}

impl Default for WaveletKernel {
    fn default() -> Self {
        Self::new(Wavelet::default())
    }
}

impl<T: Real> Kernel<T> for WaveletKernel {
    fn eval(&self, x: &[T], y: &[T]) -> T {
        if self.grid == Grid::Averaged {
            return Profile::of(self, x.len()).eval(x, y);
        }
        let [x, y] = [x, y].map(|it| Factors::new(self, View::from_slice(it, it.len(), 1)));
        x.kernel_value(0, &y, 0)
    }

    fn diagonal(&self, x: &[T]) -> T {
        if self.normalised {
            return T::ONE;
        } else if self.grid == Grid::Averaged {
            return T::of(Profile::of(self, x.len()).diagonal());
        }
        let factors = Factors::new(self, View::from_slice(x, x.len(), 1));
        factors.kernel_value(0, &factors, 0)
    }

    fn fit(&self, samples: View<T>) -> Result<Self> {
        let level = self.level.unwrap_or_else(|| Self::natural_level(&samples));
        check_level(level)?;
        let fitted = self.clone().level(level);
        let usable = T::SMALLEST / T::EPSILON..=T::LARGEST * T::EPSILON;
        let mut diagonal = (0..samples.ncols()).map(|index| fitted.diagonal(samples.col(index)));
        if !samples.is_empty() && !diagonal.any(|value| usable.contains(&value)) {
            let what = format!(
                "the raw wavelet kernel at level {level} in {} dimensions",
                samples.nrows()
            );
            return Err(Error::OutOfRange { what, advice: "use the normalised kernel" });
        }
        Ok(fitted)
    }

    fn check(&self, samples: View<T>) -> Result<()> {
        let limit = f64::MAX / self.cells_per_unit();
        for column in 0..samples.ncols() {
            if let Some(row) = samples.col(column).iter().position(|x| x.wide().abs() > limit) {
                let value = samples[(row, column)].wide();
                return Err(Error::TooLarge { what: "samples", row, column, value, limit });
            }
        }
        Ok(())
    }

    fn form(&self) -> Form<'_> {
        match self.grid {
            Grid::Fixed => Form::Wavelet(self),
            Grid::Averaged => Form::Other,
        }
    }

    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        match self.grid {
            Grid::Fixed => Box::new(PreparedFactors::new(self, samples)),
            Grid::Averaged => Profile::of(self, samples.nrows()).prepare(samples),
        }
    }
}
