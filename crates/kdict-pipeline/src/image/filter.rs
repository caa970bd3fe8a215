//! Separable linear filters, on several images at once.

use kernel_core::dispatch;

/// Images are processed in groups of this many, one to a vector lane.
pub(super) const LANES: usize = 16;

/// One pixel of each image of a group.
pub(super) type Pixel = [f32; LANES];

/// A banded linear map along one axis: each output is a weighted sum of neighbouring inputs.
pub(super) struct Filter {
    inputs: usize,
    /// The first input and the weights of each output.
    bands: Vec<(usize, Vec<f32>)>,
}

impl Filter {
    /// Gaussian averages about `outputs` evenly spaced centres.
    pub(super) fn average(inputs: usize, outputs: usize, deviation: f64) -> Self {
        Self::new(inputs, outputs, deviation, |_| 1.0)
    }

    /// The derivative of [`average`](Self::average), per `deviation`.
    pub(super) fn derivative(inputs: usize, outputs: usize, deviation: f64) -> Self {
        Self::new(inputs, outputs, deviation, |offset| offset)
    }

    /// A Gaussian window times `shape`. Past the edge, the image repeats its last pixel.
    fn new(inputs: usize, outputs: usize, deviation: f64, shape: fn(f64) -> f64) -> Self {
        let reach = (2.5 * deviation).max(1.0);
        let band = |output: usize| {
            let centre = (output as f64 + 0.5) * inputs as f64 / outputs as f64 - 0.5;
            let (first, last) = ((centre - reach).ceil() as isize, (centre + reach) as isize);
            let inside = |place: isize| place.clamp(0, inputs as isize - 1) as usize;
            let mut weights = vec![0.0; inside(last) - inside(first) + 1];
            let mut total = 0.0;
            for place in first..=last {
                let offset = (place as f64 - centre) / deviation;
                let height = (-0.5 * offset * offset).exp();
                weights[inside(place) - inside(first)] += height * shape(offset);
                total += height;
            }
            (inside(first), weights.iter().map(|weight| (weight / total) as f32).collect())
        };
        Self { inputs, bands: (0..outputs).map(band).collect() }
    }

    /// Filters each row of `image`, and writes the result transposed. Two such passes filter both
    /// axes and restore the layout.
    fn pass(&self, image: &[Pixel], out: &mut Vec<Pixel>) {
        let rows = image.len() / self.inputs;
        out.resize(rows * self.bands.len(), [0.0; LANES]);
        dispatch!(|_simd| for (row, line) in image.chunks_exact(self.inputs).enumerate() {
            for (output, (first, weights)) in self.bands.iter().enumerate() {
                let mut sum = [0.0; LANES];
                for (pixel, weight) in line[*first..].iter().zip(weights) {
                    for lane in 0..LANES {
                        sum[lane] += weight * pixel[lane];
                    }
                }
                out[output * rows + row] = sum;
            }
        });
    }
}

/// One filter along the rows and one down the columns.
pub(super) struct Separable {
    pub(super) across: Filter,
    pub(super) down: Filter,
}

impl Separable {
    /// Filters `image` into `out`, by way of `scratch`.
    pub(super) fn apply(&self, image: &[Pixel], scratch: &mut Vec<Pixel>, out: &mut Vec<Pixel>) {
        self.across.pass(image, scratch);
        self.down.pass(scratch, out);
    }
}
