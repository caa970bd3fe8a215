//! The third pass: the posterior mean of every cell's quadratic, by a Kalman smoother on the tree.
//!
//! A half's coefficients are its parent's plus a step of variance τ times that of the noise. If the
//! rows within the half give the normal equations (G, s), then with M = I + τG they give (M⁻¹G,
//! M⁻¹s) for the parent's quadratic. Once that is known as θ, the half's is M⁻¹(θ + τs).

use super::cells::Cells;
use super::quadratic::{Factor, Moments, Square, Vector};

/// A cell is left whole if no detail within it has a larger ratio of signal to noise than this.
/// That keeps the model small, at under 1% of the error.
const FAINTEST_RATIO: f64 = 0.1;

/// The depth of each cell that is left whole, and its coefficients for each output, depth first.
pub(super) fn smooth<const P: usize>(cells: &Cells<P>, ratios: &[f64]) -> (Vec<u8>, Vec<f64>) {
    let mut is_halved = vec![false; ratios.len()];
    for (index, cell) in cells.list.iter().enumerate().rev() {
        is_halved[index] |= cell.upper.is_some() && ratios[index] > FAINTEST_RATIO;
        is_halved[cell.parent] |= is_halved[index];
    }
    let mut smoother = Smoother { cells, ratios, is_halved, steps: Vec::new() };
    smoother.upward(0);
    let mut leaves = (Vec::new(), Vec::new());
    smoother.downward(0, vec![Vector::zeros(); cells.outputs()], &mut leaves);
    leaves
}

struct Smoother<'a, const P: usize> {
    cells: &'a Cells<'a, P>,
    ratios: &'a [f64],
    is_halved: Vec<bool>,
    /// A stack of each cell's M, and its τs for each output.
    steps: Vec<(Factor<P>, Vec<Vector<P>>)>,
}

impl<const P: usize> Smoother<'_, P> {
    fn halves(&self, index: usize) -> Option<[usize; 2]> {
        self.cells.list[index]
            .upper
            .filter(|_| self.is_halved[index])
            .map(|upper| [index + 1, upper])
    }

    /// The normal equations that the rows within a cell give for its parent's quadratic.
    fn upward(&mut self, index: usize) -> Moments<P> {
        /// The root's quadratic is all but free.
        const ROOT_RATIO: f64 = 1e6;
        let cell = &self.cells.list[index];
        let mut moments = match self.halves(index) {
            None => self.cells.moments(cell),
            Some(halves) => {
                let mut moments = Moments::new(self.cells.outputs());
                // The upper half goes first, so that the way down finds the steps in its order.
                for (half, restriction) in halves.iter().zip(self.cells.restrictions(cell)).rev() {
                    moments.add_half(&self.upward(*half), restriction);
                }
                moments
            }
        };
        let ratio = if index == 0 { ROOT_RATIO } else { self.ratios[cell.parent] };
        let variance = if cell.weight > 0.0 { ratio / cell.weight } else { 0.0 };
        let factor = Factor::new(Square::identity() + moments.gram * variance, 0.0);
        let pulls = moments.sums.iter().map(|sum| sum * variance).collect();
        for mut column in moments.gram.column_iter_mut() {
            column.copy_from(&factor.solve(column.clone_owned()));
        }
        moments.sums.iter_mut().for_each(|sum| *sum = factor.solve(*sum));
        self.steps.push((factor, pulls));
        moments
    }

    /// Takes the parent's `quadratics` on a cell, and lists the whole cells within it.
    fn downward(
        &mut self,
        index: usize,
        mut quadratics: Vec<Vector<P>>,
        leaves: &mut (Vec<u8>, Vec<f64>),
    ) {
        let Some((factor, pulls)) = self.steps.pop() else { return };
        for (quadratic, pull) in quadratics.iter_mut().zip(pulls) {
            *quadratic = factor.solve(*quadratic + pull);
        }
        let cell = &self.cells.list[index];
        let Some(halves) = self.halves(index) else {
            leaves.0.push(cell.depth as u8);
            return leaves.1.extend(quadratics.iter().flatten());
        };
        for (half, restriction) in halves.into_iter().zip(self.cells.restrictions(cell)) {
            self.downward(half, quadratics.iter().map(|it| restriction * it).collect(), leaves);
        }
    }
}
