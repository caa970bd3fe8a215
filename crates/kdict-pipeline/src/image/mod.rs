//! Oriented multi-scale image features.

mod filter;

use std::f32::consts::TAU;

use filter::{Filter, LANES, Pixel, Separable};
use kernel_core::linalg::zeros;
use kernel_core::preprocess::to_unit_length;
use kernel_core::{Columns, DMatrix, Error, Real, Result, View, check, dispatch};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The deviations of the derivative filters, in pixels.
const SCALES: [f64; 2] = [0.5, 1.2];
const DIRECTIONS: usize = 8;
/// The deviation of the window that gives the local gradient magnitude, in pixels.
const NEIGHBOURHOOD: f64 = 1.2;
/// Gradients below this share of the image's range are not blown up to full strength.
const FAINT: f32 = 0.003;
/// Gradients are taken at about this many places along a cell, however large the cell is.
const PLACES_PER_CELL: usize = 4;

/// Turns grey images into maps of edge strength by place, direction and scale.
///
/// At each of two scales, derivative-of-Gaussian responses are rectified in eight directions,
/// divided by the local gradient magnitude, and pooled over cells. The square roots of the pooled
/// values are scaled to unit length. Brightness and contrast have no effect, and nothing is fitted.
///
/// ```
/// use kdict_pipeline::ImageFeatures;
/// use kernel_core::DMatrix;
///
/// let images = DMatrix::from_fn(12 * 8, 3, |pixel, image| (pixel % (image + 2)) as f64);
/// let features = ImageFeatures::new(12, 8, 4)?.transform(&images)?;
/// assert_eq!(features.shape(), (3 * 2 * 16, 3));
/// # Ok::<(), kernel_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct ImageFeatures {
    height: usize,
    width: usize,
    cell: usize,
}

#[derive(Deserialize)]
struct Unchecked {
    height: usize,
    width: usize,
    cell: usize,
}

impl TryFrom<Unchecked> for ImageFeatures {
    type Error = Error;

    fn try_from(Unchecked { height, width, cell }: Unchecked) -> Result<Self> {
        Self::new(height, width, cell)
    }
}

impl ImageFeatures {
    /// The features of images stored row by row, pooled over cells of about `cell` pixels a side.
    /// For images stored column by column, swap `height` and `width`.
    pub fn new(height: usize, width: usize, cell: usize) -> Result<Self> {
        check::at_least_one("the cell size", cell)?;
        if !(2..=u32::MAX as usize / 16).contains(&height.saturating_mul(width)) {
            let shape = format!("{height}x{width}");
            return Err(Error::setting("the image shape", shape, "of 2 to 268 million pixels"));
        }
        let longer = height.max(width);
        if cell > longer {
            return Err(Error::setting("the cell size", cell, format!("at most {longer}")));
        }
        Ok(Self { height, width, cell })
    }

    /// The images' height and width.
    pub fn shape(&self) -> (usize, usize) {
        (self.height, self.width)
    }

    /// The side of a cell, in pixels.
    pub fn cell(&self) -> usize {
        self.cell
    }

    /// The number of pixels that it takes.
    pub fn inputs(&self) -> usize {
        self.height * self.width
    }

    /// The number of features that it gives.
    pub fn outputs(&self) -> usize {
        SCALES.len() * DIRECTIONS * self.cells(self.height) * self.cells(self.width)
    }

    /// The features of `images`, a column each. An image without edges gives zeros.
    pub fn transform<T: Real>(&self, images: &impl Columns<T>) -> Result<DMatrix<T>> {
        check::samples(self.inputs(), images)?;
        let (images, outputs) = (images.whole(), self.outputs());
        let scales = SCALES.map(|deviation| Scale::new(self, deviation));
        let mut features = zeros(outputs, images.ncols());
        let groups = features.as_mut_slice().par_chunks_mut(outputs * LANES).enumerate();
        groups.for_each_init(Planes::default, |planes, (group, out)| {
            planes.load(images.columns(group * LANES, out.len() / outputs));
            scales.iter().for_each(|scale| scale.append_features(planes));
            for (lane, sample) in out.chunks_exact_mut(outputs).enumerate() {
                for (value, feature) in sample.iter_mut().zip(&planes.features) {
                    *value = T::of(feature[lane].into());
                }
                to_unit_length(sample);
            }
        });
        Ok(features)
    }

    /// The number of cells along a side.
    fn cells(&self, side: usize) -> usize {
        ((side + self.cell / 2) / self.cell).max(1)
    }
}

/// The filters of one scale.
struct Scale {
    gradient: [Separable; 2],
    neighbourhood: Separable,
    pool: Separable,
}

impl Scale {
    fn new(features: &ImageFeatures, deviation: f64) -> Self {
        let (height, width) = features.shape();
        // Large cells see the image as if it had been shrunk.
        let stride = (features.cell / PLACES_PER_CELL).max(1);
        let (rows, columns) = (height.div_ceil(stride), width.div_ceil(stride));
        let blur = deviation * stride as f64;
        let gradient = [
            Separable {
                across: Filter::derivative(width, columns, blur),
                down: Filter::average(height, rows, blur),
            },
            Separable {
                across: Filter::average(width, columns, blur),
                down: Filter::derivative(height, rows, blur),
            },
        ];
        let average = |(new_rows, new_columns), deviation| Separable {
            across: Filter::average(columns, new_columns, deviation),
            down: Filter::average(rows, new_rows, deviation),
        };
        let cells = (features.cells(height), features.cells(width));
        Self {
            gradient,
            neighbourhood: average((rows, columns), NEIGHBOURHOOD),
            pool: average(cells, 0.5 * features.cell as f64 / stride as f64),
        }
    }

    fn append_features(&self, planes: &mut Planes) {
        let Planes { image, dx, dy, response, filtered, scratch, features } = planes;
        self.gradient[0].apply(image, scratch, dx);
        self.gradient[1].apply(image, scratch, dy);
        combine(dx, dy, response, |x, y| (x * x + y * y).sqrt());
        self.neighbourhood.apply(response, scratch, filtered);
        for component in [&mut *dx, &mut *dy] {
            combine(component, filtered, response, |value, local| value / (local + FAINT));
            std::mem::swap(component, response);
        }
        for direction in 0..DIRECTIONS {
            let (sine, cosine) = (TAU * direction as f32 / DIRECTIONS as f32).sin_cos();
            // The part along the direction less the part across it: a gradient counts towards its
            // two nearest directions alone.
            combine(dx, dy, response, |x, y| {
                (cosine * x + sine * y - (cosine * y - sine * x).abs()).max(0.0)
            });
            self.pool.apply(response, scratch, filtered);
            combine(filtered, filtered, response, |pooled, _| pooled.sqrt());
            features.extend_from_slice(response);
        }
    }
}

/// The working memory for a group of images. Single precision is ample for pixels.
#[derive(Default)]
struct Planes {
    image: Vec<Pixel>,
    dx: Vec<Pixel>,
    dy: Vec<Pixel>,
    response: Vec<Pixel>,
    filtered: Vec<Pixel>,
    scratch: Vec<Pixel>,
    features: Vec<Pixel>,
}

impl Planes {
    /// Starts on up to [`LANES`] images, each stretched to the range from 0 to 1.
    fn load<T: Real>(&mut self, images: View<T>) {
        self.features.clear();
        self.image.resize(images.nrows(), [0.0; LANES]);
        for lane in 0..images.ncols() {
            let values = images.col(lane);
            let (mut low, mut high) = (values[0], values[0]);
            for &value in values {
                low = if value < low { value } else { low };
                high = if value > high { value } else { high };
            }
            let factor = (high - low).max(T::SMALLEST).recip();
            for (pixel, &value) in self.image.iter_mut().zip(values) {
                pixel[lane] = ((value - low) * factor).wide() as f32;
            }
        }
    }
}

/// `out = formula(a, b)`, value by value.
#[inline(always)]
fn combine(a: &[Pixel], b: &[Pixel], out: &mut Vec<Pixel>, formula: impl Fn(f32, f32) -> f32) {
    out.resize(a.len(), [0.0; LANES]);
    let (a, b, out) = (a.as_flattened(), b.as_flattened(), out.as_flattened_mut());
    dispatch!(|_simd| for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = formula(a, b);
    });
}
