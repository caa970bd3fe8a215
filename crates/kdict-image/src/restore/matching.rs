//! Finding the patches that are most like a given one, near it.

use std::ops::Range;

use kernel_core::simd::{Pack, Simd, add_scaled};

/// Candidates lie in a square of this side. A wider one costs more than it gains.
pub(super) const SEARCH: usize = 32;
/// This many rows of candidates are measured side by side, to hide the latency of each sum.
const ROWS: usize = 4;
/// A key holds a candidate's number in these low bits, and its distance in the rest.
const NUMBER: u32 = (SEARCH * SEARCH - 1) as u32;

/// The values that patches are compared on, over an area.
pub(super) struct Guide {
    values: Vec<f32>,
    /// What is added to the distance of the patch that starts at each pixel.
    handicaps: Vec<f32>,
    width: usize,
    keys: Vec<u32>,
}

impl Guide {
    pub(super) fn new(mut values: Vec<f32>, width: usize) -> Self {
        // Candidates are measured in whole blocks, which may pass the end.
        values.resize(values.len() + ROWS * width + SEARCH, 0.0);
        Self { handicaps: vec![0.0; values.len()], values, width, keys: Vec::new() }
    }

    /// Adds to the distance of each patch of this `side` the `costs` of its pixels.
    pub(super) fn handicap(&mut self, side: usize, costs: &[f32]) {
        let mut across = vec![0.0; costs.len()];
        (0..side).for_each(|column| add_scaled(&mut across, 1.0, &costs[column..]));
        (0..side).for_each(|row| add_scaled(&mut self.handicaps, 1.0, &across[row * self.width..]));
    }

    /// Writes where the `count` patches start that are nearest to the one at `(top, left)`, among
    /// those that start in these `rows` and `columns`. The patch itself is always one of them.
    ///
    /// `remoteness` times the squared offset is added to each distance: of two patches that look
    /// alike through noise, the nearer is more likely to be alike.
    #[inline(always)]
    pub(super) fn nearest<S: Simd>(
        &mut self,
        simd: S,
        (top, left): (usize, usize),
        (rows, columns): (Range<usize>, Range<usize>),
        (side, count, remoteness): (usize, usize, f32),
        out: &mut Vec<usize>,
    ) {
        let (width, lanes) = (self.width, Pack::<f32, S>::LEN);
        let mut across = [0.0; SEARCH];
        for (column, out) in (columns.start..).zip(&mut across) {
            *out = remoteness * (column as f32 - left as f32).powi(2);
        }
        let mut distances = [[0.0_f32; SEARCH]; SEARCH];
        for first in (0..rows.len()).step_by(ROWS) {
            for at in (0..SEARCH).step_by(lanes) {
                let mut sums = [Pack::load(simd, &across[at..]); ROWS];
                let corner = (rows.start + first) * width + columns.start + at;
                for row in 0..side {
                    let own = &self.values[(top + row) * width + left..][..side];
                    let mut lines = [&[][..]; ROWS];
                    for k in 0..ROWS {
                        lines[k] = &self.values[corner + (row + k) * width..][..side + lanes - 1];
                    }
                    for column in 0..side {
                        let own = Pack::splat(simd, own[column]);
                        for k in 0..ROWS {
                            let difference = Pack::load(simd, &lines[k][column..]) - own;
                            sums[k] = difference.mul_add(difference, sums[k]);
                        }
                    }
                }
                for k in 0..ROWS {
                    let down = remoteness * ((rows.start + first + k) as f32 - top as f32).powi(2);
                    let handicap = Pack::load(simd, &self.handicaps[corner + k * width..]);
                    (sums[k] + handicap + Pack::splat(simd, down))
                        .store(&mut distances[first + k][at..]);
                }
            }
        }

        // The bits of a positive number rise with it. Only the patch itself has a key of no distance.
        self.keys.clear();
        for (row, distances) in distances[..rows.len()].iter().enumerate() {
            let numbered = distances[..columns.len()].iter().zip((row * SEARCH) as u32..);
            self.keys.extend(numbered.map(|(it, number)| (it.to_bits() | NUMBER) + 1 + number));
        }
        let (row, column) = (top - rows.start, left - columns.start);
        self.keys[row * columns.len() + column] &= NUMBER;
        let count = count.min(self.keys.len());
        self.keys.select_nth_unstable(count - 1);
        let numbers = self.keys[..count].iter().map(|key| (key & NUMBER) as usize);
        out.clear();
        out.extend(
            numbers.map(|it| (rows.start + it / SEARCH) * width + columns.start + it % SEARCH),
        );
    }
}
