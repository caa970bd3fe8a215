//! The three terms of NLDD's objective, for each atom and in all.

use std::ops::Range;

use kernel_core::linalg::{product, symmetric_product, transposed};
use kernel_core::simd::{add_scaled, dot, sum};
use kernel_core::{Columns, DMatrix, Real, View, dispatch, parallel};

use super::Objective;
use super::candidates::Candidates;
use crate::space::{Space, sole_coordinate};

/// What is known of the atoms that one class holds.
struct Holding<T> {
    block: usize,
    atoms: Vec<usize>,
    /// The Fisher term of each.
    separations: Vec<T>,
    /// Block by block, every candidate's summed squared products with these atoms.
    overlaps: Vec<Vec<T>>,
    /// The summed squared residual of the class's signals.
    error: f64,
}

/// A block's candidates, ready to be compared with other atoms.
struct Split<T: Real> {
    /// The one coordinate of each candidate that has no other.
    sole: Vec<Option<(usize, T)>>,
    /// The other candidates, a row each.
    rows: DMatrix<T>,
}

impl<T: Real> Split<T> {
    fn new(coordinates: &DMatrix<T>) -> Self {
        let atoms = 0..coordinates.ncols();
        let sole: Vec<_> =
            atoms.clone().map(|atom| sole_coordinate(coordinates.col(atom))).collect();
        let others: Vec<usize> = atoms.filter(|&atom| sole[atom].is_none()).collect();
        Self { rows: transposed(&coordinates.gather(&others)), sole }
    }

    /// Each candidate's summed squared products with the atoms that have these `duals`.
    fn overlaps(&self, duals: View<T>) -> Vec<T> {
        let by_coordinate = row_squares(duals);
        let mut others = row_squares(product(&self.rows, &duals).whole()).into_iter();
        let overlap = |sole: &Option<(usize, T)>| match *sole {
            Some((place, value)) => value * value * by_coordinate[place],
            None => others.next().unwrap_or_default(),
        };
        self.sole.iter().map(overlap).collect()
    }
}

/// The squared length of each row.
fn row_squares<T: Real>(matrix: View<T>) -> Vec<T> {
    let mut sums = vec![T::ZERO; matrix.nrows()];
    dispatch!(|_simd| for column in 0..matrix.ncols() {
        for (sum, &value) in sums.iter_mut().zip(matrix.col(column)) {
            *sum += value * value;
        }
    });
    sums
}

impl<T: Real> Candidates<'_, T> {
    /// Brings the candidates' Fisher and coherence terms up to date, and returns the objective.
    /// Until the classes have chosen, each block counts as holding all its candidates.
    pub(super) fn measure(&mut self) -> Objective {
        let blocks = self.blocks.iter().enumerate();
        let holders: Vec<(usize, usize)> = blocks
            .flat_map(|(index, block)| (0..block.codes.len().max(1)).map(move |it| (index, it)))
            .collect();
        let splits = parallel::map(&self.blocks, |it| Split::new(&it.atoms.coordinates));
        let holdings =
            parallel::map(holders, |(block, member)| self.holding(block, member, &splits));

        let mut objective = Objective { reconstruction: 0.0, fisher: 0.0, coherence: 0.0 };
        for (class, own) in holdings.iter().enumerate() {
            let block = &mut self.blocks[own.block];
            let (mut overlaps, mut count) = (vec![T::ZERO; block.atoms.count()], 0);
            for other in holdings[..class].iter().chain(&holdings[class + 1..]) {
                add_scaled(&mut overlaps, T::ONE, &other.overlaps[own.block]);
                count += other.atoms.len();
            }
            objective.reconstruction += own.error;
            for (&atom, &separation) in own.atoms.iter().zip(&own.separations) {
                block.separations[atom] = separation;
                objective.fisher += separation.wide();
                objective.coherence += overlaps[atom].wide();
            }
            // In a shared pool, the pursuit itself keeps count of the other classes' atoms.
            if block.classes.len() == 1 {
                block.overlaps = overlaps.iter().map(|&sum| sum / T::count(count.max(1))).collect();
            }
        }
        objective
    }

    fn holding(&self, index: usize, member: usize, splits: &[Split<T>]) -> Holding<T> {
        let block = &self.blocks[index];
        let code = block.codes.get(member);
        let atoms = code.map_or_else(|| (0..block.atoms.count()).collect(), |it| it.atoms.clone());
        let held = block.atoms.gather(&atoms);
        let responses = self.space.responses(block.signals.clone(), &held.coordinates);

        let overlaps = self.blocks.iter().zip(splits).map(|(other, split)| {
            // No class is compared with itself.
            if other.classes == block.classes && block.codes.len() < 2 {
                return Vec::new();
            }
            let duals = match self.space {
                Space::Kernel(_) => responses.rows_range(other.signals.clone()),
                Space::Explicit(_) => held.coordinates.whole(),
            };
            split.overlaps(duals)
        });
        let error = code.map_or(0.0, |code| {
            let own = self.classes[block.classes.start + member].clone();
            let responses = responses.rows_range(own.clone()).copied();
            squared_error(&self.lengths[own], &responses, &held.gram(), &code.weights)
        });
        let separations = (0..atoms.len()).map(|it| separation(responses.col(it), &self.classes));
        let (separations, overlaps) = (separations.collect(), overlaps.collect());
        Holding { block: index, atoms, separations, overlaps, error }
    }
}

/// Eq. 6, summed over signals with a row each of `responses` and `weights`.
fn squared_error<T: Real>(
    lengths: &[T],
    responses: &DMatrix<T>,
    gram: &DMatrix<T>,
    weights: &DMatrix<T>,
) -> f64 {
    let inner = |a: &DMatrix<T>, b: &DMatrix<T>| dot(a.as_slice(), b.as_slice()).wide();
    let fitted = inner(gram, &symmetric_product(weights.t(), weights));
    (dot(lengths, lengths).wide() - 2.0 * inner(responses, weights) + fitted).max(0.0)
}

/// aᵀS_b a − aᵀS_w a (Eq. 8 and 9): the variance of an atom's responses Ka between the classes,
/// less that within them.
fn separation<T: Real>(responses: &[T], classes: &[Range<usize>]) -> T {
    let count = T::count(responses.len());
    let mean = sum(responses) / count;
    let mut difference = T::ZERO;
    for class in classes {
        let (own, size) = (&responses[class.clone()], T::count(class.len()));
        let own_mean = sum(own) / size;
        let within = dot(own, own) - size * own_mean * own_mean;
        difference += size * (own_mean - mean).powi(2) - within;
    }
    difference / count
}
