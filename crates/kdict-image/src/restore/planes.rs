//! An image as planes that are restored side by side: brightness first, then colour.

use kernel_core::linalg::symmetric_eigen;
use kernel_core::{Columns, DMatrix, Error, Result, parallel};

use crate::ImageView;

/// More channels than this most likely mean that the array's axes are in the wrong order.
const MOST_CHANNELS: usize = 64;
/// A plane that varies by less than this share of the first may hold only rounding.
const LEAST_UNIT: f64 = 0.01;
const PIXELS_PER_JOB: usize = 4096;

/// Planes of one size, each row after row.
#[derive(Clone)]
pub(super) struct Planes {
    pub(super) height: usize,
    pub(super) width: usize,
    pub(super) values: Vec<Vec<f32>>,
}

impl Planes {
    pub(super) fn view(&self, plane: usize) -> ImageView<'_> {
        ImageView {
            values: &self.values[plane],
            height: self.height,
            width: self.width,
            channels: 1,
        }
    }
}

/// The principal axes of an image's colours. They are orthonormal, so noise that is independent
/// between channels stays so, and most of the detail falls in the first plane.
pub(super) struct Colours {
    mean: Vec<f64>,
    /// A column for each plane.
    axes: DMatrix<f64>,
    /// The standard deviation of the first plane, in the image's units.
    pub(super) contrast: f64,
    /// What 1 in each plane is in the image's units. At first it is the plane's standard deviation.
    pub(super) units: Vec<f64>,
}

impl Colours {
    /// The colours of the pixels that are not `missing`, of which there must be one.
    pub(super) fn of(image: ImageView, missing: Option<&[bool]>) -> Result<Self> {
        let channels = image.channels;
        if channels > MOST_CHANNELS {
            let allowed = format!("at most {MOST_CHANNELS}; channels are the last axis");
            return Err(Error::setting("the number of channels", channels, allowed));
        }
        image.check(missing)?;
        let pixels = image.values.chunks_exact(channels).enumerate();
        let pixels = pixels.filter(|(at, _)| missing.is_none_or(|it| !it[*at])).map(|it| it.1);
        let Some(first) = pixels.clone().next() else {
            return Err(Error::setting("every pixel", "missing", "known for some pixel"));
        };
        // Offsets from one pixel are exactly zero in a blank image, and do not cancel far from zero.
        let (mut sums, mut products) = (vec![0.0; channels], DMatrix::zeros(channels, channels));
        let mut count = 0.0;
        for pixel in pixels {
            let offset = |channel: usize| f64::from(pixel[channel]) - f64::from(first[channel]);
            for (channel, column) in products.as_mut_slice().chunks_exact_mut(channels).enumerate()
            {
                sums[channel] += offset(channel);
                (channel..channels)
                    .for_each(|other| column[other] += offset(channel) * offset(other));
            }
            count += 1.0;
        }
        let covariance =
            products.map_with_location(|i, j, sum: f64| (sum - sums[i] * sums[j] / count) / count);
        let eigen = symmetric_eigen(&covariance)?;
        let mean =
            first.iter().zip(sums).map(|(&first, sum)| f64::from(first) + sum / count).collect();
        let contrast = eigen.values[0].max(0.0).sqrt();
        let least = if contrast > 0.0 { LEAST_UNIT * contrast } else { 1.0 };
        let units =
            eigen.values.iter().map(|variance| variance.max(0.0).sqrt().max(least)).collect();
        Ok(Self { mean, axes: eigen.vectors, contrast, units })
    }

    /// One pixel's value in one plane.
    pub(super) fn value(&self, pixel: &[f32], plane: usize) -> f32 {
        let terms = pixel.iter().zip(&self.mean).zip(self.axes.col(plane));
        let sum: f64 = terms.map(|((&value, mean), axis)| (f64::from(value) - mean) * axis).sum();
        (sum / self.units[plane]) as f32
    }

    pub(super) fn split(&self, image: ImageView) -> Planes {
        let plane = |plane| {
            let mut values = vec![0.0; image.height * image.width];
            parallel::chunks(&mut values, (1, PIXELS_PER_JOB), |at, out| {
                out[0] = self.value(&image.values[at * image.channels..][..image.channels], plane);
            });
            values
        };
        Planes {
            height: image.height,
            width: image.width,
            values: (0..image.channels).map(plane).collect(),
        }
    }

    /// The inverse of [`split`](Self::split).
    pub(super) fn join(&self, planes: &Planes) -> Vec<f32> {
        let channels = self.mean.len();
        let mut image = vec![0.0; planes.height * planes.width * channels];
        parallel::chunks(&mut image, (channels, PIXELS_PER_JOB), |at, pixel| {
            for (channel, out) in pixel.iter_mut().enumerate() {
                let term = |plane: usize| {
                    f64::from(planes.values[plane][at])
                        * self.units[plane]
                        * self.axes[(channel, plane)]
                };
                let value = self.mean[channel] + (0..channels).map(term).sum::<f64>();
                *out = (value as f32).clamp(f32::MIN, f32::MAX);
            }
        });
        image
    }
}
