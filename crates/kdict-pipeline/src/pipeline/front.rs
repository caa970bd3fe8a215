//! What happens to samples on their way to the model, and back.

use kernel_core::preprocess::{Preprocessor, Transform};
use kernel_core::simd::{add_scaled, dot, scale};
use kernel_core::{Columns, ColumnsMut, DMatrix, Error, Precomputed, Real, Result, View, check};
use serde::{Deserialize, Serialize};

use super::{Method, Settings};
use crate::ImageFeatures;

#[derive(Clone, Debug)]
pub(crate) struct Front<T: Real> {
    pub image_features: Option<ImageFeatures>,
    pub steps: Preprocessor<T>,
    /// Set under a precomputed kernel, which has no other preprocessing.
    pub lookup: Option<Lookup>,
}

/// What a precomputed training matrix says of a new sample's k(x, x).
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Lookup {
    mean_diagonal: f64,
    constant_diagonal: bool,
}

/// Samples as the model takes them: the caller's own, unless they had to change.
pub(crate) enum Ready<'a, T: Real> {
    Same(View<'a, T>),
    Changed(DMatrix<T>),
}

impl<T: Real> Ready<'_, T> {
    pub fn view(&self) -> View<'_, T> {
        match self {
            Self::Same(samples) => samples.whole(),
            Self::Changed(samples) => samples.whole(),
        }
    }
}

impl<T: Real> Front<T> {
    pub fn fit<'a>(settings: &Settings, samples: View<'a, T>) -> Result<(Self, Ready<'a, T>)> {
        let image_features = settings.image_features;
        let (precomputed, mut is_set) = (
            settings.method.is_precomputed(),
            image_features.is_some() || !settings.steps.is_empty(),
        );
        if let Method::Auto(auto) = &settings.method {
            if is_set {
                return Err(Error::setting(
                    "preprocessing",
                    "set",
                    "left to the settings of `Auto`",
                ));
            }
            is_set = auto.image.is_some() || auto.steps.as_ref().is_some_and(|it| !it.is_empty());
        }
        let (mut ready, mut lookup) = (Ready::Same(samples), None);
        if let Some(features) = image_features {
            ready = Ready::Changed(features.transform(&samples)?);
        }
        let mut steps = Preprocessor::from_parts(ready.view().nrows(), Vec::new())?;
        if precomputed {
            if is_set {
                return Err(Error::setting("preprocessing", "set", "unset for a kernel matrix"));
            }
            ready = Ready::Changed(Precomputed::training(&samples)?);
            lookup = Some(Lookup::of(samples));
        } else if !settings.steps.is_empty() {
            let (fitted, changed) = Preprocessor::fit(&settings.steps, &ready.view())?;
            (steps, ready) = (fitted, Ready::Changed(changed));
        }
        Ok((Self { image_features, steps, lookup }, ready))
    }

    pub fn inputs(&self) -> usize {
        self.image_features.map_or(self.steps.features(), |features| features.inputs())
    }

    /// Refuses stored parts that do not lead to a model of `features` features.
    pub fn check(&self, features: usize) -> Result<()> {
        if let Some(image) = self.image_features {
            check::size("image features", self.steps.features(), image.outputs())?;
        }
        let appended = if self.lookup.is_some() { 2 } else { 0 };
        check::size("features", features, self.steps.outputs().saturating_add(appended))
    }

    /// Completes kernel values, for an operation that reads their k(x, x) or does not.
    pub fn look_up<'a>(&self, samples: View<'a, T>, reads_diagonal: bool) -> Result<Ready<'a, T>> {
        match self.lookup {
            Some(it) => it.unseen(self.inputs(), samples, reads_diagonal).map(Ready::Changed),
            None => Ok(Ready::Same(samples)),
        }
    }

    /// [`look_up`](Self::look_up), or the image features and the steps.
    pub fn apply<'a>(&self, samples: View<'a, T>, reads_diagonal: bool) -> Result<Ready<'a, T>> {
        let mut ready = self.look_up(samples, reads_diagonal)?;
        if let Some(features) = self.image_features {
            ready = Ready::Changed(features.transform(&samples)?);
        }
        if !self.steps.transforms().is_empty() {
            ready = Ready::Changed(self.steps.transform(&ready.view())?);
        }
        Ok(ready)
    }

    /// Undoes the steps, as far as they can be undone. A direction has no mean to get back.
    pub fn invert(&self, mut points: DMatrix<T>, directions: bool) -> Result<DMatrix<T>> {
        if self.image_features.is_some() || self.lookup.is_some() {
            let cause = "there is no way back from image features or a precomputed kernel";
            return Err(Error::Numerical(cause.into()));
        }
        for transform in self.steps.transforms().iter().rev() {
            let mean = match transform {
                Transform::UnitLength => continue,
                Transform::Scale { mean, factors } => {
                    for point in points.as_mut_slice().chunks_exact_mut(factors.len()) {
                        point.iter_mut().zip(factors).for_each(|(value, &by)| *value /= by);
                    }
                    mean
                }
                Transform::Project { mean, axes } => {
                    // The axes are orthogonal, but whitening changes their lengths.
                    let mut back = axes.clone();
                    for axis in 0..axes.ncols() {
                        scale(back.col_mut(axis), dot(axes.col(axis), axes.col(axis)).recip());
                    }
                    points = kernel_core::linalg::product(&back, &points);
                    mean
                }
            };
            if !directions {
                let points = points.as_mut_slice().chunks_exact_mut(mean.len());
                points.for_each(|point| add_scaled(point, T::ONE, mean));
            }
        }
        Ok(points)
    }
}

impl Lookup {
    fn of<T: Real>(gram: View<T>) -> Self {
        let diagonal = (0..gram.ncols()).map(|index| gram[(index, index)].wide());
        let mean = diagonal.clone().map(|value| value / gram.ncols() as f64).sum::<f64>();
        // Loose enough for a matrix that was computed in single precision.
        let constant = diagonal.clone().all(|value| (value - mean).abs() <= 1e-5 * mean.abs());
        Self { mean_diagonal: mean, constant_diagonal: constant }
    }

    fn unseen<T: Real>(self, known: usize, samples: View<T>, exact: bool) -> Result<DMatrix<T>> {
        if samples.nrows() == known + 1 {
            let diagonal: Vec<T> = samples.row(known).iter().copied().collect();
            return Precomputed::unseen(&samples.rows(0, known), &diagonal);
        }
        check::size("kernel values per sample", known, samples.nrows())?;
        if exact && !self.constant_diagonal {
            return Err(Error::Numerical(format!(
                "this needs each sample's own k(x, x), which varies under this kernel; give it \
                 after the sample's {known} kernel values"
            )));
        }
        Precomputed::unseen(&samples, &vec![T::of(self.mean_diagonal); samples.ncols()])
    }
}
