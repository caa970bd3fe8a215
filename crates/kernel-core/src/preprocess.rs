//! Preprocessing that is fitted to training samples and then applied to any others.
//!
//! ```
//! use kernel_core::DMatrix;
//! use kernel_core::preprocess::{Preprocessor, Step};
//!
//! let training = DMatrix::from_row_slice(2, 3, &[1.0, 2.0, 3.0, 1000.0, 2000.0, 6000.0]);
//! let (fitted, scaled) = Preprocessor::fit(&[Step::Standardise], &training)?;
//! assert_eq!(scaled[(0, 1)], 0.0);
//! assert_eq!(fitted.transform(&training)?, scaled);
//! # Ok::<(), kernel_core::Error>(())
//! ```

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::linalg::{Cholesky, mean_column, product, symmetric_eigen, symmetric_product};
use crate::simd::{add_scaled, length, scale};
use crate::{Columns, ColumnsMut, Error, Real, Result, View, check, parallel};

/// One step of preprocessing, before it is fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    /// Scales each sample to length 1. A sample of zeros stays as it is.
    UnitLength,
    /// Gives each feature mean 0 and deviation 1. A constant feature is only shifted.
    Standardise,
    /// Projects on the leading principal axes.
    Pca {
        /// An upper bound: axes without variance are left out.
        components: usize,
        /// Whether each score is scaled to variance 1.
        whiten: bool,
        /// Whether the mean is taken off before projecting. The axes come from centred samples
        /// either way.
        centre: bool,
    },
}

/// A fitted [`Step`].
#[derive(Clone, Debug, PartialEq)]
pub enum Transform<T: Real> {
    /// x / ‖x‖.
    UnitLength,
    /// (x − mean) · factors, feature by feature.
    Scale {
        /// What is taken off each feature.
        mean: Vec<T>,
        /// What each feature is then multiplied by.
        factors: Vec<T>,
    },
    /// axesᵀ (x − mean).
    Project {
        /// What is taken off each feature.
        mean: Vec<T>,
        /// A column for each output.
        axes: DMatrix<T>,
    },
}

/// A chain of fitted steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Preprocessor<T: Real> {
    features: usize,
    transforms: Vec<Transform<T>>,
}

impl<T: Real> Preprocessor<T> {
    /// Fits `steps` in turn, and returns them with the transformed samples.
    pub fn fit(steps: &[Step], samples: &impl Columns<T>) -> Result<(Self, DMatrix<T>)> {
        check::matrix("samples", samples)?;
        let mut current = samples.copied();
        let (features, mut transforms) = (current.nrows(), Vec::new());
        for &step in steps {
            let transform = match step {
                Step::UnitLength => Transform::UnitLength,
                Step::Standardise => standardise(current.whole()),
                Step::Pca { components, whiten, centre } => {
                    principal_axes(current.whole(), components, whiten, centre)?
                }
            };
            current = transform.apply(current);
            transforms.push(transform);
        }
        Ok((Self { features, transforms }, current))
    }

    /// Rebuilds a chain from its [`features`](Self::features) and
    /// [`transforms`](Self::transforms).
    pub fn from_parts(features: usize, transforms: Vec<Transform<T>>) -> Result<Self> {
        check::at_least_one("the number of features", features)?;
        let mut width = features;
        for transform in &transforms {
            let per_feature = |values: &[T]| {
                check::size("values in a preprocessing step", width, values.len())?;
                check::finite("preprocessing values", &View::from_slice(values, width, 1))
            };
            match transform {
                Transform::UnitLength => {}
                Transform::Scale { mean, factors } => {
                    per_feature(mean).and(per_feature(factors))?
                }
                Transform::Project { mean, axes } => {
                    per_feature(mean)?;
                    check::size("rows of principal axes", width, axes.nrows())?;
                    check::at_least_one("the number of principal axes", axes.ncols())?;
                    check::finite("principal axes", axes)?;
                    width = axes.ncols();
                }
            }
        }
        Ok(Self { features, transforms })
    }

    /// The number of features that it takes.
    pub fn features(&self) -> usize {
        self.features
    }

    /// The number of features that it gives.
    pub fn outputs(&self) -> usize {
        self.transforms.iter().fold(self.features, |width, transform| match transform {
            Transform::Project { axes, .. } => axes.ncols(),
            _ => width,
        })
    }

    /// The fitted steps.
    pub fn transforms(&self) -> &[Transform<T>] {
        &self.transforms
    }

    /// Applies the steps.
    pub fn transform(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        check::samples(self.features, samples)?;
        Ok(self.transforms.iter().fold(samples.copied(), |current, step| step.apply(current)))
    }

    /// The samples that give `outputs`, except that scaling to unit length is not undone. With
    /// `directions`, the outputs are differences between points, so no mean is added back.
    pub fn invert(&self, mut outputs: DMatrix<T>, directions: bool) -> Result<DMatrix<T>> {
        check::size("values per sample", self.outputs(), outputs.nrows())?;
        for transform in self.transforms.iter().rev() {
            let mean = match transform {
                Transform::UnitLength => continue,
                Transform::Scale { mean, factors } => {
                    each_sample(&mut outputs, |point| {
                        point.iter_mut().zip(factors).for_each(|(value, &by)| *value /= by);
                    });
                    mean
                }
                Transform::Project { mean, axes } => {
                    Cholesky::new(symmetric_product(axes.t(), axes))?.solve(&mut outputs);
                    outputs = product(axes, &outputs);
                    mean
                }
            };
            if !directions {
                each_sample(&mut outputs, |point| add_scaled(point, T::ONE, mean));
            }
        }
        Ok(outputs)
    }
}

impl<T: Real> Transform<T> {
    fn apply(&self, mut samples: DMatrix<T>) -> DMatrix<T> {
        match self {
            Self::UnitLength => each_sample(&mut samples, to_unit_length),
            Self::Scale { mean, factors } => each_sample(&mut samples, |sample| {
                for ((value, &mean), &factor) in sample.iter_mut().zip(mean).zip(factors) {
                    *value = (*value - mean) * factor;
                }
            }),
            Self::Project { mean, axes } => {
                each_sample(&mut samples, |sample| add_scaled(sample, -T::ONE, mean));
                samples = product(axes.t(), &samples);
            }
        }
        samples
    }
}

fn each_sample<T: Real>(samples: &mut DMatrix<T>, change: impl Fn(&mut [T]) + Sync + Send) {
    let features = samples.nrows();
    let per_job = (1 << 16) / features + 1;
    parallel::chunks(samples.as_mut_slice(), (features, per_job), |_, sample| change(sample));
}

/// Scales `sample` to length 1, unless it is all zeros.
pub fn to_unit_length<T: Real>(sample: &mut [T]) {
    let length = length(sample);
    if length > T::SMALLEST {
        scale(sample, length.recip());
    }
}

fn standardise<T: Real>(samples: View<T>) -> Transform<T> {
    let mean = mean_column(&samples);
    let mut squares = vec![0.0; mean.len()];
    for index in 0..samples.ncols() {
        for ((sum, value), mean) in squares.iter_mut().zip(samples.col(index)).zip(&mean) {
            *sum += (value.wide() - mean.wide()).powi(2);
        }
    }
    let factor = |(sum, mean): (&f64, &T)| {
        let deviation = T::of((sum / samples.ncols() as f64).sqrt());
        // A spread of a few roundings is no signal, and must not be blown up.
        let floor = (mean.abs() * T::EPSILON * T::of(2.0)).max(T::SMALLEST);
        if deviation > floor { deviation.recip() } else { T::ONE }
    };
    Transform::Scale { factors: squares.iter().zip(&mean).map(factor).collect(), mean }
}

fn principal_axes<T: Real>(
    samples: View<T>,
    components: usize,
    whiten: bool,
    centre: bool,
) -> Result<Transform<T>> {
    check::at_least_one("the number of principal components", components)?;
    let (features, count) = samples.shape();
    let mut mean = mean_column(&samples);
    let mut centred = samples.copied();
    each_sample(&mut centred, |sample| add_scaled(sample, -T::ONE, &mean));

    // XXᵀ and XᵀX share their eigenvalues, so decompose the smaller.
    let wide = features > count;
    let scatter = match wide {
        true => symmetric_product(centred.t(), &centred),
        false => symmetric_product(&centred, centred.t()),
    };
    let eigen = symmetric_eigen(&scatter)?;
    let floor = eigen.values[0] * T::EPSILON * T::count(scatter.nrows()).sqrt() * T::of(4.0);
    let kept = eigen.values.iter().take(components).take_while(|&&value| value > floor).count();
    if kept == 0 {
        return Err(Error::Blank { lacks: "principal axes" });
    }
    let leading = eigen.vectors.columns(0, kept);
    let mut axes = if wide { product(&centred, &leading) } else { leading.copied() };
    for (index, &value) in eigen.values[..kept].iter().enumerate() {
        // The solver's sign is arbitrary, so make the largest entry positive.
        let sign = axes[(axes.column(index).iamax(), index)].signum();
        let deviation = if whiten { (value / T::count(count - 1)).sqrt() } else { T::ONE };
        to_unit_length(axes.col_mut(index));
        scale(axes.col_mut(index), sign / deviation);
    }
    if !centre {
        mean.fill(T::ZERO);
    }
    Ok(Transform::Project { mean, axes })
}
