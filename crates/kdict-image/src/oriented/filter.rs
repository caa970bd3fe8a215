//! Separable linear filters, on several images at once.

use kernel_core::dispatch;

/// Images are processed in groups of this many, one to a vector lane.
pub(crate) const LANES: usize = 16;

/// One pixel of each image of a group.
pub(super) type Pixel = [f32; LANES];

/// A banded linear map along one axis: each output is a weighted sum of neighbouring inputs.
struct Filter {
    inputs: usize,
    /// The first input and the weights of each output.
    bands: Vec<(usize, Vec<f32>)>,
}

impl Filter {
    /// A Gaussian window, or its first or second derivative as `order` says, at `outputs` evenly
    /// spaced places. Past the edge, the image repeats its last pixel.
    fn new(inputs: usize, outputs: usize, deviation: f64, order: i32) -> Self {
        let reach = 2.5 * deviation;
        let band = |output: usize| {
            let centre = (output as f64 + 0.5) * inputs as f64 / outputs as f64 - 0.5;
            let (first, last) = ((centre - reach).ceil() as isize, (centre + reach) as isize);
            let offset = |place: isize| (place as f64 - centre) / deviation;
            let term =
                |place, power| (-0.5 * offset(place).powi(2)).exp() * offset(place).powi(power);
            let moment = |power| (first..=last).map(|place| term(place, power)).sum::<f64>();
            // A derivative must give nothing on a flat image.
            let (total, flat) =
                (moment(0), if order > 0 { moment(order) / moment(0) } else { 0.0 });
            let inside = |place: isize| place.clamp(0, inputs as isize - 1) as usize;
            let mut weights = vec![0.0; inside(last) - inside(first) + 1];
            for place in first..=last {
                let weight = (term(place, order) - flat * term(place, 0)) / total;
                weights[inside(place) - inside(first)] += weight as f32;
            }
            (inside(first), weights)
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
    across: Filter,
    down: Filter,
}

impl Separable {
    /// A Gaussian filter between two shapes, with derivatives of these `orders`. All three pairs are
    /// for rows and columns.
    pub(super) fn new(
        from: (usize, usize),
        to: (usize, usize),
        deviation: f64,
        orders: (i32, i32),
    ) -> Self {
        let down = Filter::new(from.0, to.0, deviation, orders.0);
        Self { across: Filter::new(from.1, to.1, deviation, orders.1), down }
    }

    /// Filters `image` into `out`, by way of `scratch`.
    pub(super) fn apply(&self, image: &[Pixel], scratch: &mut Vec<Pixel>, out: &mut Vec<Pixel>) {
        self.across.pass(image, scratch);
        self.down.pass(scratch, out);
    }
}
