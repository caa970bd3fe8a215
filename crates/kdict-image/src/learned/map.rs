//! Grids of vectors, and their resampling.

use kernel_core::linalg::multiply_tile;
use kernel_core::simd::{scale, sum};
use kernel_core::{Columns, ColumnsMut, DMatrix, View, ViewMut};

/// A vector at each place of a grid: channel last, row by row. Its memory is reused.
#[derive(Clone, Default)]
pub(super) struct Map {
    pub(super) channels: usize,
    /// The places from one row to the next.
    pub(super) pitch: usize,
    pub(super) values: Vec<f32>,
}

impl Map {
    /// Takes a new size, and gives the values to overwrite, a column for each place.
    pub(super) fn reshape(
        &mut self,
        channels: usize,
        rows: usize,
        pitch: usize,
    ) -> ViewMut<'_, f32> {
        (self.channels, self.pitch) = (channels, pitch);
        self.values.resize(channels * rows * pitch, 0.0);
        ViewMut::from_slice(&mut self.values, channels, rows * pitch)
    }

    /// The values, a column for each place.
    pub(super) fn matrix(&self) -> View<'_, f32> {
        View::from_slice(&self.values, self.channels, self.values.len() / self.channels)
    }
}

/// Weighted means of a map's places, with the same weights along each row and down each column.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Windows {
    /// A row for each input and a column for each output.
    down: DMatrix<f32>,
    across: DMatrix<f32>,
}

impl Windows {
    /// Pools a grid into `cells` by `cells`. A window is a Gaussian of half a cell's deviation.
    pub(super) fn pooling((rows, columns): (usize, usize), cells: usize) -> Self {
        let window = |inputs: usize| {
            let cell = inputs as f32 / cells as f32;
            // Past three deviations a weight hardly counts, and further out it would be subnormal.
            weights(inputs, cells, &|gap| {
                if gap < 1.5 * cell { (-2.0 * (gap / cell).powi(2)).exp() } else { 0.0 }
            })
        };
        Self { down: window(rows), across: window(columns) }
    }

    /// Resizes a grid by linear interpolation, which is widened to average when it shrinks.
    pub(super) fn resizing(from: (usize, usize), to: (usize, usize)) -> Self {
        let window = |inputs: usize, outputs: usize| {
            let reach = (inputs as f32 / outputs as f32).max(1.0);
            weights(inputs, outputs, &|gap| (1.0 - gap / reach).max(0.0))
        };
        Self { down: window(from.0, to.0), across: window(from.1, to.1) }
    }

    /// Resamples `map` into `out`, by way of `scratch`. Places past the grid's last column are ignored.
    pub(super) fn apply(&self, map: &Map, scratch: &mut Vec<f32>, out: &mut Map) {
        let ((inputs, columns), rows) = (self.across.shape(), self.down.ncols());
        let (line, lines) = (
            map.channels * inputs,
            View::from_slice(&map.values, map.channels * map.pitch, self.down.nrows()),
        );
        scratch.resize(line * rows, 0.0);
        multiply_tile(
            &mut ViewMut::from_slice(scratch, line, rows),
            false,
            &lines.rows(0, line),
            &self.down,
        );
        let mut out = out.reshape(map.channels, rows, columns);
        for (row, line) in scratch.chunks(line).enumerate() {
            let line = View::from_slice(line, map.channels, inputs);
            multiply_tile(&mut out.columns_mut(row * columns, columns), false, &line, &self.across);
        }
    }
}

/// Weights that sum to 1 for each of `outputs` evenly spaced places, by an input's gap from it.
fn weights(inputs: usize, outputs: usize, by_gap: &dyn Fn(f32) -> f32) -> DMatrix<f32> {
    let centre = |output: usize| (output as f64 + 0.5) * inputs as f64 / outputs as f64 - 0.5;
    let weight = |input: usize, output| by_gap((input as f64 - centre(output)).abs() as f32);
    let mut weights = DMatrix::from_fn(inputs, outputs, weight);
    for output in 0..outputs {
        let total = sum(weights.col(output));
        scale(weights.col_mut(output), total.recip());
    }
    weights
}
