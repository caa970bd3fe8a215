//! The wavelet families, and filters of the user's own.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::autocorrelation::Autocorrelation;
use super::filters::{COIFLETS, DAUBECHIES, SYMLETS};
use super::refinement::{Dyadic, MAX_TAPS, Refinement};
use crate::{Error, Result};

/// How far a user's filter may be from orthonormal. Published tables reach about 1e-12.
const TOLERANCE: f64 = 1e-9;

/// An orthonormal scaling function φ with its wavelet ψ, both supported on `[0, taps − 1]`.
///
/// It is written, parsed and serialised by its usual name: `haar`, `db2` to `db10`, `sym4` to
/// `sym10`, or `coif1` to `coif5`. The default is `db4`. Clones share their tables.
///
/// ```
/// let wavelet: kernel_core::Wavelet = "db2".parse()?;
/// assert!((wavelet.scaling(1.0) - (1.0 + 3_f64.sqrt()) / 2.0).abs() < 1e-15);
/// # Ok::<(), kernel_core::Error>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Wavelet(Arc<Shared>);

struct Shared {
    name: Option<String>,
    filter: Vec<f64>,
    refinement: OnceLock<Refinement>,
    autocorrelation: OnceLock<Autocorrelation>,
}

impl Wavelet {
    /// The Haar wavelet, whose φ is 1 on `[0, 1)`.
    pub fn haar() -> Self {
        Self::unchecked(Some("haar".into()), &[FRAC_1_SQRT_2; 2])
    }

    /// Daubechies' wavelet with `order` vanishing moments, from 2 to 10. Order 1 is Haar's.
    pub fn daubechies(order: usize) -> Result<Self> {
        if order == 1 { Ok(Self::haar()) } else { Self::tabled("db", order, 2, &DAUBECHIES) }
    }

    /// The nearly symmetric wavelet with `order` vanishing moments, from 4 to 10.
    pub fn symlet(order: usize) -> Result<Self> {
        Self::tabled("sym", order, 4, &SYMLETS)
    }

    /// The Coiflet with `6 * order` taps, for an order from 1 to 5.
    pub fn coiflet(order: usize) -> Result<Self> {
        Self::tabled("coif", order, 1, &COIFLETS)
    }

    /// The wavelet of a low-pass filter h, with φ(x) = √2 Σ hₙ φ(2x − n).
    ///
    /// The filter must have an even number of taps, at most 64, sum to √2, be orthonormal to its
    /// own even shifts within 1e-9, and give a continuous φ (or Haar's).
    pub fn from_filter(filter: &[f64]) -> Result<Self> {
        let taps = filter.len();
        if !(2..=MAX_TAPS).contains(&taps) || taps % 2 == 1 {
            let allowed = format!("even, from 2 to {MAX_TAPS}");
            return Err(Error::setting("the filter's length", taps, allowed));
        }
        let near = |value: f64, target: f64| (value - target).abs() <= TOLERANCE;
        let sum: f64 = filter.iter().sum();
        if !near(sum, SQRT_2) {
            return Err(Error::setting(
                "the filter's sum",
                sum,
                format!("√2 within {TOLERANCE:e}"),
            ));
        }
        for shift in (0..taps).step_by(2) {
            let product: f64 = filter.iter().zip(&filter[shift..]).map(|(a, b)| a * b).sum();
            let target = f64::from(shift == 0);
            if !near(product, target) {
                let found =
                    format!("not orthonormal: its product with its shift by {shift} is {product}");
                return Err(Error::setting(
                    "the filter",
                    found,
                    format!("{target} within {TOLERANCE:e}"),
                ));
            }
        }
        let wavelet = Self::unchecked(None, filter);
        if !wavelet.refinement().converges() {
            return Err(Error::unsupported("the filter", "continuous scaling function"));
        }
        Ok(wavelet)
    }

    fn tabled(family: &str, order: usize, first: usize, table: &[&[f64]]) -> Result<Self> {
        let name = format!("{family}{order}");
        match order.checked_sub(first).and_then(|place| table.get(place)) {
            Some(filter) => Ok(Self::unchecked(Some(name), filter)),
            None => Err(unknown(&name)),
        }
    }

    fn unchecked(name: Option<String>, filter: &[f64]) -> Self {
        let (refinement, autocorrelation) = (OnceLock::new(), OnceLock::new());
        Self(Arc::new(Shared { name, filter: filter.to_vec(), refinement, autocorrelation }))
    }

    /// The name, unless it was made from a filter.
    pub fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    /// The low-pass filter h.
    pub fn filter(&self) -> &[f64] {
        &self.0.filter
    }

    /// The length of the support, which is how many shifts of φ cover a point.
    pub fn support(&self) -> usize {
        self.0.filter.len() - 1
    }

    /// φ(x), exact to rounding.
    pub fn scaling(&self, x: f64) -> f64 {
        self.both(x).0
    }

    /// ψ(x) = √2 Σ (−1)ⁿ h₍ₜₐₚₛ₋₁₋ₙ₎ φ(2x − n), exact to rounding.
    pub fn wavelet(&self, x: f64) -> f64 {
        self.both(x).1
    }

    fn both(&self, x: f64) -> (f64, f64) {
        let support = self.support();
        if x.is_nan() {
            return (x, x);
        } else if x < 0.0 || x >= support as f64 {
            return (0.0, 0.0);
        }
        let (mut scaling, mut wavelet) = ([0.0; MAX_TAPS], [0.0; MAX_TAPS]);
        let point = Dyadic::new(x);
        self.refinement().evaluate(point, &mut scaling[..support], &mut wavelet[..support]);
        (scaling[point.cell as usize], wavelet[point.cell as usize])
    }

    pub(super) fn refinement(&self) -> &Refinement {
        self.0.refinement.get_or_init(|| {
            let mirrored = self.filter().iter().rev().zip([1.0, -1.0].iter().cycle());
            let high_pass: Vec<f64> = mirrored.map(|(tap, sign)| tap * sign).collect();
            Refinement::new(self.filter(), &high_pass)
        })
    }

    pub(super) fn autocorrelation(&self) -> &Autocorrelation {
        self.0.autocorrelation.get_or_init(|| Autocorrelation::new(self.filter()))
    }
}

fn unknown(name: &str) -> Error {
    Error::setting("the wavelet", name, "haar, db2 to db10, sym4 to sym10, or coif1 to coif5")
}

impl Default for Wavelet {
    fn default() -> Self {
        Self::unchecked(Some("db4".into()), DAUBECHIES[2])
    }
}

impl FromStr for Wavelet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let lower = name.to_ascii_lowercase();
        let family = lower.trim_end_matches(|letter: char| letter.is_ascii_digit());
        match (family, lower[family.len()..].parse()) {
            _ if lower == "haar" => Ok(Self::haar()),
            ("db", Ok(order)) => Self::daubechies(order),
            ("sym", Ok(order)) => Self::symlet(order),
            ("coif", Ok(order)) => Self::coiflet(order),
            _ => Err(unknown(name)),
        }
    }
}

impl fmt::Display for Wavelet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.name {
            Some(name) => f.pad(name),
            None => write!(f, "a filter of {} taps", self.filter().len()),
        }
    }
}

impl fmt::Debug for Wavelet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Wavelet({self})")
    }
}

impl PartialEq for Wavelet {
    fn eq(&self, other: &Self) -> bool {
        self.filter() == other.filter()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a wavelet's name, or the taps of its filter")]
enum Stored {
    Name(String),
    Filter(Vec<f64>),
}

impl From<Wavelet> for Stored {
    fn from(wavelet: Wavelet) -> Self {
        wavelet.0.name.clone().map_or_else(|| Self::Filter(wavelet.filter().to_vec()), Self::Name)
    }
}

impl TryFrom<Stored> for Wavelet {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        match stored {
            Stored::Name(name) => name.parse(),
            Stored::Filter(filter) => Self::from_filter(&filter),
        }
    }
}
