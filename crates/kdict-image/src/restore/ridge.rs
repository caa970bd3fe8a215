//! The ridge codes of a few vectors over themselves, from their Gram matrix.

use kernel_core::simd::{Pack, Simd};

/// This many pivots are eliminated in one pass over the matrix.
const BLOCK: usize = 4;
/// Below this share of the Gram matrix's trace, a ridge is lost in the rounding.
const LEAST_RIDGE: f32 = 2e-6;

/// Scratch space for matrices of one size, which is a multiple of 16.
pub(super) struct Ridge {
    size: usize,
    pivots: Vec<f32>,
    factors: Vec<[f32; BLOCK]>,
}

impl Ridge {
    pub(super) fn new(size: usize) -> Self {
        Self { size, pivots: vec![0.0; BLOCK * size], factors: vec![[0.0; BLOCK]; size] }
    }

    /// Turns the Gram matrix G into the codes (G + λI)⁻¹G, which is I − λ(G + λI)⁻¹.
    #[inline(always)]
    pub(super) fn solve<S: Simd>(&mut self, simd: S, matrix: &mut [f32], ridge: f32) {
        let diagonal = self.size + 1;
        // Where rounding forces a larger ridge, the factor stays λ, so that less is taken away and not more.
        let shift = ridge.max(LEAST_RIDGE * matrix.iter().step_by(diagonal).sum::<f32>());
        matrix.iter_mut().step_by(diagonal).for_each(|value| *value += shift);
        for first in (0..self.size).step_by(BLOCK) {
            self.eliminate(simd, matrix, first);
        }
        for value in matrix.iter_mut() {
            *value *= -ridge;
        }
        matrix.iter_mut().step_by(diagonal).for_each(|value| *value += 1.0);
    }

    /// A step of Gauss-Jordan inversion in place, on the block of pivots from `first` on. A positive
    /// definite matrix needs no exchanges, and at this size a general solver spends its time on overhead.
    #[inline(always)]
    fn eliminate<S: Simd>(&mut self, simd: S, matrix: &mut [f32], first: usize) {
        let (size, lanes) = (self.size, Pack::<f32, S>::LEN);
        let own = first * size..(first + BLOCK) * size;
        for (column, factors) in matrix.chunks_exact_mut(size).zip(&mut self.factors) {
            factors.copy_from_slice(&column[first..first + BLOCK]);
            column[first..first + BLOCK].fill(0.0);
        }
        // With the identity in place of their corner, the pivot columns times its inverse are their result.
        self.pivots.copy_from_slice(&matrix[own.clone()]);
        matrix[own].fill(0.0);
        let corner = &mut self.factors[first..first + BLOCK];
        let inverse = inverted([corner[0], corner[1], corner[2], corner[3]]);
        for k in 0..BLOCK {
            self.pivots[k * size + first + k] = 1.0;
            corner[k] = std::array::from_fn(|other| -f32::from(other == k));
        }
        for at in (0..size).step_by(lanes) {
            let mut pivots = [Pack::splat(simd, 0.0); BLOCK];
            for k in 0..BLOCK {
                let given = Pack::load(simd, &self.pivots[k * size + at..]);
                for other in 0..BLOCK {
                    pivots[other] =
                        given.mul_add(Pack::splat(simd, -inverse[other][k]), pivots[other]);
                }
            }
            for (column, factors) in matrix.chunks_exact_mut(size).zip(&self.factors) {
                let mut values = Pack::load(simd, &column[at..]);
                for k in 0..BLOCK {
                    values = pivots[k].mul_add(Pack::splat(simd, factors[k]), values);
                }
                values.store(&mut column[at..]);
            }
        }
    }
}

#[inline(always)]
fn inverted(mut block: [[f32; BLOCK]; BLOCK]) -> [[f32; BLOCK]; BLOCK] {
    for step in 0..BLOCK {
        let inverse = block[step][step].recip();
        block[step][step] = 1.0;
        let pivot = block[step].map(|value| value * inverse);
        for row in &mut block {
            let factor = std::mem::take(&mut row[step]);
            *row = std::array::from_fn(|k| row[k] - factor * pivot[k]);
        }
        block[step] = pivot;
    }
    block
}

#[cfg(test)]
mod tests {
    use kernel_core::{DMatrix, dispatch};

    #[test]
    fn the_codes_follow_their_formula() {
        let vectors =
            DMatrix::from_fn(36, 48, |row, column| ((row * column + 3 * row) as f64).sin());
        let gram = vectors.transpose() * &vectors;
        let wanted = (&gram + DMatrix::identity(48, 48) * 2.0).cholesky().unwrap().solve(&gram);
        let (mut found, mut ridge) = (gram.cast::<f32>(), super::Ridge::new(48));
        dispatch!(|simd| ridge.solve(simd, found.as_mut_slice(), 2.0));
        assert!((found.cast::<f64>() - wanted).amax() < 1e-4);
    }
}
