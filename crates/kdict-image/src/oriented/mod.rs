//! Oriented multi-scale image features.

mod filter;

use std::borrow::Cow;
use std::f32::consts::TAU;
use std::mem::swap;

pub(crate) use filter::LANES;
use filter::{Pixel, Separable};
use kernel_core::linalg::zeros;
use kernel_core::preprocess::to_unit_length;
use kernel_core::{Columns, DMatrix, Error, Real, Result, View, check, dispatch, parallel};

use crate::ImageShape;

/// The maps that make up the features: fine edges, coarse edges, and lines.
const MAPS: [Map; 3] = [
    Map { lines: false, deviation: 0.5, pooling: 1.0 },
    Map { lines: false, deviation: 1.2, pooling: 1.6 },
    Map { lines: true, deviation: 1.0, pooling: 1.0 },
];
const DIRECTIONS: usize = 8;
/// The deviation of the window that gives the local strength of the responses, in pixels.
const NEIGHBOURHOOD: f64 = 1.2;
/// Responses below this share of the image's range are not blown up to full strength.
const FAINT: f32 = 0.003;
/// Responses are taken at about this many places along a cell, however large the cell is.
const PLACES_PER_CELL: usize = 4;

/// Turns images into maps of edges and lines, by place and direction.
///
/// Derivative-of-Gaussian responses are divided by their local strength, shared out among eight
/// directions, and pooled over cells. The square roots of the pooled values are scaled to unit
/// length, with equal weight on fine edges, coarse edges and lines. Brightness and contrast have no
/// effect, and nothing is fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFeatures {
    shape: ImageShape,
    cell: usize,
}

impl ImageFeatures {
    /// The features of grey images stored row by row, pooled over cells of about `cell` pixels a
    /// side. For images stored column by column, swap `height` and `width`.
    pub fn new(height: usize, width: usize, cell: usize) -> Result<Self> {
        Self::of(ImageShape::new(height, width), cell)
    }

    /// [`new`](Self::new) for grey or colour. A pixel is seen as the mean of its channels.
    pub fn of(shape: ImageShape, cell: usize) -> Result<Self> {
        let ImageShape { height, width, channels } = shape;
        check::at_least_one("the number of channels", channels)?;
        check::at_least_one("the cell size", cell)?;
        if !(2..=u32::MAX as usize / 16).contains(&height.saturating_mul(width)) {
            let shape = format!("{height}x{width}");
            return Err(Error::setting("the image shape", shape, "of 2 to 268 million pixels"));
        }
        let longer = height.max(width);
        if cell > longer {
            return Err(Error::setting("the cell size", cell, format!("at most {longer}")));
        }
        Ok(Self { shape, cell })
    }

    /// The cell size that gives about `cells` cells along a side. Eight suit most images.
    pub fn cell_for(shape: ImageShape, cells: f64) -> usize {
        (((shape.pixels() as f64).sqrt() / cells).round() as usize).max(2)
    }

    /// The images' size.
    pub fn shape(&self) -> ImageShape {
        self.shape
    }

    /// The side of a cell, in pixels.
    pub fn cell(&self) -> usize {
        self.cell
    }

    /// The number of values in an image.
    pub fn inputs(&self) -> usize {
        self.shape.values()
    }

    /// The number of features that it gives.
    pub fn outputs(&self) -> usize {
        MAPS.iter().map(|map| self.map_size(map)).sum()
    }

    /// The features of `images`, a column each. An image without edges gives zeros.
    pub fn transform<T: Real>(&self, images: &impl Columns<T>) -> Result<DMatrix<T>> {
        check::samples(self.inputs(), images)?;
        let (images, outputs) = (images.whole(), self.outputs());
        let maps = MAPS.each_ref().map(|map| Filters::new(self, map));
        let mut features = zeros(outputs, images.ncols());
        let groups = features.as_mut_slice().chunks_mut(outputs * LANES).enumerate();
        parallel::map_with(groups, Planes::default, |planes, (group, out)| {
            planes.load(images.columns(group * LANES, out.len() / outputs), self.shape.channels);
            maps.iter().for_each(|map| map.append_features(planes));
            for (lane, sample) in out.chunks_exact_mut(outputs).enumerate() {
                for (value, feature) in sample.iter_mut().zip(&planes.features) {
                    *value = T::of(feature[lane].into());
                }
                let mut rest = &mut *sample;
                for map in &MAPS {
                    let part;
                    (part, rest) = rest.split_at_mut(self.map_size(map));
                    to_unit_length(part);
                }
                to_unit_length(sample);
            }
        });
        Ok(features)
    }

    /// The rows and columns of cells in a map.
    fn cells(&self, map: &Map) -> (usize, usize) {
        let along = |side: usize| (side as f64 / (map.pooling * self.cell as f64)).round() as usize;
        (along(self.shape.height).max(1), along(self.shape.width).max(1))
    }

    fn map_size(&self, map: &Map) -> usize {
        let (rows, columns) = self.cells(map);
        DIRECTIONS * rows * columns
    }
}

/// One kind of response, which is a vector (x, y) at each pixel.
struct Map {
    /// Whether it is (Ixx − Iyy, 2 Ixy), which points at twice a line's angle, or else the gradient.
    lines: bool,
    /// The scale of the derivatives, in pixels.
    deviation: f64,
    /// The side of its cells, as a multiple of the cell size.
    pooling: f64,
}

/// The filters of one map.
struct Filters {
    /// Ix and Iy, or Ixx, Iyy and Ixy.
    derivatives: Vec<Separable>,
    neighbourhood: Separable,
    pool: Separable,
}

impl Filters {
    fn new(features: &ImageFeatures, map: &Map) -> Self {
        // Large cells see the image as if it had been shrunk.
        let stride = (features.cell / PLACES_PER_CELL).max(1);
        let places =
            (features.shape.height.div_ceil(stride), features.shape.width.div_ceil(stride));
        let orders: &[_] = if map.lines { &[(0, 2), (2, 0), (1, 1)] } else { &[(0, 1), (1, 0)] };
        let from = (features.shape.height, features.shape.width);
        let derivative =
            |&orders| Separable::new(from, places, map.deviation * stride as f64, orders);
        let side = map.pooling * features.cell as f64 / stride as f64;
        Self {
            derivatives: orders.iter().map(derivative).collect(),
            neighbourhood: Separable::new(places, places, NEIGHBOURHOOD, (0, 0)),
            pool: Separable::new(places, features.cells(map), side / 2.0, (0, 0)),
        }
    }

    fn append_features(&self, planes: &mut Planes) {
        let Planes { image, x, y, response, filtered, scratch, features } = planes;
        self.derivatives[0].apply(image, scratch, x);
        self.derivatives[1].apply(image, scratch, y);
        if let Some(mixed) = self.derivatives.get(2) {
            combine(x, y, response, |xx, yy| xx - yy);
            swap(x, response);
            mixed.apply(image, scratch, response);
            combine(response, response, y, |xy, _| 2.0 * xy);
        }
        combine(x, y, response, |x, y| (x * x + y * y).sqrt());
        self.neighbourhood.apply(response, scratch, filtered);
        for component in [&mut *x, &mut *y] {
            combine(component, filtered, response, |value, local| value / (local + FAINT));
            swap(component, response);
        }
        for direction in 0..DIRECTIONS {
            let (sine, cosine) = (TAU * direction as f32 / DIRECTIONS as f32).sin_cos();
            // The part along the direction less the part across it: a response counts towards its
            // two nearest directions alone.
            combine(x, y, response, |x, y| {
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
    x: Vec<Pixel>,
    y: Vec<Pixel>,
    response: Vec<Pixel>,
    filtered: Vec<Pixel>,
    scratch: Vec<Pixel>,
    features: Vec<Pixel>,
}

impl Planes {
    /// Starts on the greys of up to [`LANES`] images.
    fn load<T: Real>(&mut self, images: View<T>, channels: usize) {
        self.features.clear();
        self.image.resize(images.nrows() / channels, [0.0; LANES]);
        for lane in 0..images.ncols() {
            // A sum serves as well as a mean, since the range is stretched.
            let sums = images.col(lane).chunks_exact(channels).map(|it| it.iter().copied().sum());
            let grey: Cow<[T]> =
                if channels > 1 { sums.collect() } else { images.col(lane).into() };
            for (pixel, value) in self.image.iter_mut().zip(stretched(&grey)) {
                pixel[lane] = value;
            }
        }
    }
}

/// `values`, stretched to the range from 0 to 1.
pub(crate) fn stretched<T: Real>(values: &[T]) -> impl Iterator<Item = f32> {
    let (mut low, mut high) = (values[0], values[0]);
    for &value in values {
        low = if value < low { value } else { low };
        high = if value > high { value } else { high };
    }
    let factor = (high - low).max(T::SMALLEST).recip();
    values.iter().map(move |&value| ((value - low) * factor).wide() as f32)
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
