//! A sample's residual in feature space, after the best combination of a few references.
//!
//! The feature space is the one in which ‖Φ(x) − Φ(y)‖² = ‖x − y‖^1.5. It has no width to choose,
//! and distances in it never level off. With Gᵢⱼ = ⟨Φ(xᵢ) − Φ(x), Φ(xⱼ) − Φ(x)⟩ plus a ridge, the
//! best weights that sum to 1 are in proportion to G⁻¹1, and leave a residual of 1 / 1ᵀG⁻¹1.

use kernel_core::simd::{Pack, Simd};

use super::nearest::{LANES, Lanes, NEIGHBOURS};

/// The power of the distance that gives the squared distance in feature space.
pub(super) const POWER: f32 = 1.5;
/// The ridge, as a share of the mean squared distance to the references in feature space.
const RIDGE: f32 = 0.05;

/// A number for each neighbour of each sample.
pub(super) type Neighbours = [Lanes; NEIGHBOURS];
type Row<S> = [Pack<f32, S>; NEIGHBOURS];

/// For a pack of samples, their squared residuals and the weights of their references.
///
/// `offsets` holds, for each feature, each reference less its sample. The first `count` references
/// are used, and `floor` adds to the ridge.
#[inline(always)]
pub(super) fn residuals<S: Simd>(
    simd: S,
    offsets: &[Neighbours],
    count: usize,
    floor: f32,
) -> (Lanes, Neighbours) {
    let (zero, one) = (Pack::splat(simd, 0.0), Pack::splat(simd, 1.0));
    let mut gram = gram(simd, offsets, count, floor);
    // Gaussian elimination on the lower triangle. G is positive definite, so no rows are swapped.
    let (mut side, mut inverses) = ([one; NEIGHBOURS], [zero; NEIGHBOURS]);
    for pivot in 0..count {
        inverses[pivot] = one / gram[pivot][pivot];
        for row in pivot + 1..count {
            let multiple = zero - gram[row][pivot] * inverses[pivot];
            for column in pivot + 1..row + 1 {
                gram[row][column] = multiple.mul_add(gram[column][pivot], gram[row][column]);
            }
            side[row] = multiple.mul_add(side[pivot], side[row]);
        }
    }
    let mut total = zero;
    for pivot in (0..count).rev() {
        for row in pivot + 1..count {
            side[pivot] = side[pivot] - gram[row][pivot] * side[row];
        }
        side[pivot] = side[pivot] * inverses[pivot];
        total = total + side[pivot];
    }

    let (residual, mut out) = (one / total, ([0.0; LANES], [[0.0; LANES]; NEIGHBOURS]));
    residual.store(&mut out.0);
    for (weights, &solved) in out.1.iter_mut().zip(&side[..count]) {
        (solved * residual).store(weights);
    }
    out
}

/// The lower triangle of G.
#[inline(always)]
fn gram<S: Simd>(
    simd: S,
    offsets: &[Neighbours],
    count: usize,
    floor: f32,
) -> [Row<S>; NEIGHBOURS] {
    let zero = Pack::splat(simd, 0.0);
    // First the squared distances: between references, and on the diagonal from the sample.
    let mut gram = [[zero; NEIGHBOURS]; NEIGHBOURS];
    for offsets in offsets {
        for row in 0..NEIGHBOURS {
            let own = Pack::load(simd, &offsets[row]);
            gram[row][row] = own.mul_add(own, gram[row][row]);
            for column in 0..row {
                let gap = own - Pack::load(simd, &offsets[column]);
                gram[row][column] = gap.mul_add(gap, gram[row][column]);
            }
        }
    }
    let mut total = zero;
    for row in 0..count {
        gram[row][row] = in_feature_space(gram[row][row]);
        total = total + gram[row][row];
        for column in 0..row {
            let between = in_feature_space(gram[row][column]);
            gram[row][column] =
                (gram[row][row] + gram[column][column] - between) * Pack::splat(simd, 0.5);
        }
    }
    let ridge = total.mul_add(Pack::splat(simd, RIDGE / count as f32), Pack::splat(simd, floor));
    for row in 0..count {
        gram[row][row] = gram[row][row] + ridge;
    }
    gram
}

/// A distance to the [`POWER`], from its square.
#[inline(always)]
fn in_feature_space<S: Simd>(squared: Pack<f32, S>) -> Pack<f32, S> {
    (squared * squared.sqrt()).sqrt()
}
