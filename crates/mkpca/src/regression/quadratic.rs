//! Quadratics on a cell, in the orthonormal Legendre basis, and least squares with them.
//!
//! `P` is the number of terms: 3, 6 or 10 for one, two or three features.

use kernel_core::nalgebra::{SMatrix, SVector};

use super::MOST_FEATURES;
use super::table::Point;

pub(super) type Vector<const P: usize> = SVector<f64, P>;
pub(super) type Square<const P: usize> = SMatrix<f64, P, P>;

/// Each term's degree along each axis. The terms of fewer features come first.
const DEGREES: [[usize; MOST_FEATURES]; 10] = [
    [0, 0, 0],
    [1, 0, 0],
    [2, 0, 0],
    [0, 1, 0],
    [1, 1, 0],
    [0, 2, 0],
    [0, 0, 1],
    [1, 0, 1],
    [0, 1, 1],
    [0, 0, 2],
];

/// The number of terms in a quadratic of so many features.
pub(super) fn terms(features: usize) -> usize {
    (features + 1) * (features + 2) / 2
}

/// The value of every term at a point of the cell, whose coordinates run from −1 to 1.
#[inline(always)]
pub(super) fn basis(point: &Point) -> [f64; DEGREES.len()] {
    let legendre = |t: f64| [1.0, 3_f64.sqrt() * t, 5_f64.sqrt() * (1.5 * t * t - 0.5)];
    let [x, y, z] = [legendre(point[0]), legendre(point[1]), legendre(point[2])];
    std::array::from_fn(|term| x[DEGREES[term][0]] * y[DEGREES[term][1]] * z[DEGREES[term][2]])
}

/// For each axis and each half along it, the two-scale relation: the matrix that turns a
/// quadratic's coefficients on a cell into those on the half.
pub(super) fn restrictions<const P: usize>() -> [[Square<P>; 2]; MOST_FEATURES] {
    let restriction = |axis: usize, side: f64| {
        let along = [
            [1.0, side * 3_f64.sqrt() / 2.0, 0.0],
            [0.0, 0.5, side * 15_f64.sqrt() / 4.0],
            [0.0, 0.0, 0.25],
        ];
        Square::from_fn(|row, column| {
            let (half, whole) = (DEGREES[row], DEGREES[column]);
            let others_agree = (0..MOST_FEATURES).all(|at| at == axis || half[at] == whole[at]);
            if others_agree { along[half[axis]][whole[axis]] } else { 0.0 }
        })
    };
    std::array::from_fn(|axis| [-1.0, 1.0].map(|side| restriction(axis, side)))
}

/// The normal equations of a weighted least-squares fit on one cell.
pub(super) struct Moments<const P: usize> {
    pub gram: Square<P>,
    /// The right side for each output.
    pub sums: Vec<Vector<P>>,
}

impl<const P: usize> Moments<P> {
    pub fn new(outputs: usize) -> Self {
        Self { gram: Square::zeros(), sums: vec![Vector::zeros(); outputs] }
    }

    #[inline(always)]
    pub fn add_sample(&mut self, point: &Point, targets: &[f64], weight: f64) {
        let values = Vector::<P>::from_column_slice(&basis(point)[..P]);
        let weighted = values * weight;
        self.gram += weighted * values.transpose();
        for (sum, &target) in self.sums.iter_mut().zip(targets) {
            *sum += weighted * target;
        }
    }

    /// Adds the moments of one `half` of the cell.
    pub fn add_half(&mut self, half: &Self, restriction: &Square<P>) {
        let lift = restriction.transpose();
        self.gram += lift * half.gram * restriction;
        for (sum, other) in self.sums.iter_mut().zip(&half.sums) {
            *sum += lift * other;
        }
    }

    /// The weight of all the samples.
    pub fn weight(&self) -> f64 {
        self.gram[0]
    }

    /// The squares that the best quadratics explain, as a mean over the outputs, and the number of
    /// terms that the samples determine.
    pub fn explained(&self) -> (f64, f64) {
        /// A term that varies less than this over the samples, beyond the terms before it, is
        /// left out.
        const LEAST_PIVOT: f64 = 1e-9;
        let factor = Factor::new(self.gram, LEAST_PIVOT * self.weight());
        let squares: f64 = self.sums.iter().map(|&sum| factor.forward(sum).norm_squared()).sum();
        let rank = factor.inverse_diagonal.iter().filter(|&&it| it > 0.0).count();
        (squares / self.sums.len() as f64, rank as f64)
    }
}

/// The Cholesky factor L of a positive semidefinite matrix, without the terms that depend on
/// earlier ones.
pub(super) struct Factor<const P: usize> {
    /// L, below the diagonal.
    lower: Square<P>,
    /// One over the diagonal of L, or 0 for a term that is left out.
    inverse_diagonal: Vector<P>,
}

impl<const P: usize> Factor<P> {
    pub fn new(mut lower: Square<P>, least_pivot: f64) -> Self {
        let mut inverse_diagonal = Vector::zeros();
        for term in 0..P {
            let pivot = lower[(term, term)];
            inverse_diagonal[term] = if pivot > least_pivot { pivot.sqrt().recip() } else { 0.0 };
            let column = lower.column(term) * inverse_diagonal[term];
            lower.set_column(term, &column);
            for later in term + 1..P {
                lower.column_mut(later).axpy(-column[later], &column, 1.0);
            }
        }
        Self { lower, inverse_diagonal }
    }

    /// L⁻¹ `side`.
    fn forward(&self, mut side: Vector<P>) -> Vector<P> {
        for term in 0..P {
            side[term] *= self.inverse_diagonal[term];
            for later in term + 1..P {
                side[later] -= side[term] * self.lower[(later, term)];
            }
        }
        side
    }

    /// (L Lᵀ)⁻¹ `side`.
    pub fn solve(&self, side: Vector<P>) -> Vector<P> {
        let mut side = self.forward(side);
        for term in (0..P).rev() {
            for later in term + 1..P {
                side[term] -= side[later] * self.lower[(later, term)];
            }
            side[term] *= self.inverse_diagonal[term];
        }
        side
    }
}
