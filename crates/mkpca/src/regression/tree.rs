//! The fit on one grid: a quadratic in each of some cells that tile the space.

use kernel_core::Real;

use super::cells::Cells;
use super::grid::Grid;
use super::quadratic::{basis, terms};
use super::smooth::smooth;
use super::table::{Point, Table};
use super::variances::signal_ratios;

#[derive(Clone, Debug)]
pub(super) struct Tree<T = f64> {
    pub grid: Grid,
    /// The depth of each leaf, depth first.
    pub depths: Vec<u8>,
    /// For each leaf in turn, the coefficients of each output.
    pub coefficients: Vec<T>,
    /// Every cell, depth first, so that a lower half comes just after its parent.
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug)]
enum Node {
    Halved { upper: u32 },
    Leaf { number: u32 },
}

impl Tree {
    /// Fits some `rows` of a table. See [`Shape`](super::shape::Shape) for `smallest_cell`.
    pub fn fit(
        table: &Table,
        mut rows: impl Iterator<Item = usize>,
        grid: &Grid,
        smallest_cell: f64,
    ) -> Self {
        fn passes<const P: usize>(cells: Cells<P>) -> (Vec<u8>, Vec<f64>) {
            smooth(&cells, &signal_ratios(&cells.list))
        }
        let (depths, coefficients) = match table.features.len() {
            1 => passes::<3>(Cells::new(table, &mut rows, grid, smallest_cell)),
            2 => passes::<6>(Cells::new(table, &mut rows, grid, smallest_cell)),
            _ => passes::<10>(Cells::new(table, &mut rows, grid, smallest_cell)),
        };
        Self::new(grid.clone(), depths, coefficients).expect("halving gives leaves that tile")
    }

    pub fn rounded<T: Real>(self) -> Tree<T> {
        let Self { grid, depths, coefficients, nodes } = self;
        Tree { grid, depths, coefficients: coefficients.into_iter().map(T::of).collect(), nodes }
    }
}

impl<T: Real> Tree<T> {
    /// `None` unless leaves of these `depths` tile the grid.
    pub fn new(grid: Grid, depths: Vec<u8>, coefficients: Vec<T>) -> Option<Self> {
        // The cells that have no node yet: each one's depth, and its parent if it is an upper half.
        let (mut nodes, mut open) = (Vec::new(), vec![(0, None)]);
        for (number, &depth) in depths.iter().enumerate() {
            let (first, parent) = open.pop()?;
            if depth < first || usize::from(depth) > grid.deepest() {
                return None;
            }
            if let Some(parent) = parent {
                nodes[parent] = Node::Halved { upper: nodes.len().try_into().ok()? };
            }
            for above in first..depth {
                open.push((above + 1, Some(nodes.len())));
                nodes.push(Node::Halved { upper: 0 });
            }
            nodes.push(Node::Leaf { number: number.try_into().ok()? });
        }
        open.is_empty().then_some(Self { grid, depths, coefficients, nodes })
    }

    /// Adds the value of each output at `point` to `sums`.
    pub fn add_values(&self, point: &Point, sums: &mut [f64]) {
        let (position, mut at, mut depth) = (self.grid.position(point), 0, 0);
        let leaf = loop {
            match self.nodes[at] {
                Node::Leaf { number } => break number as usize,
                Node::Halved { upper } => {
                    let is_upper = self.grid.is_upper(&position, depth);
                    at = std::hint::select_unpredictable(is_upper, upper as usize, at + 1);
                    depth += 1;
                }
            }
        };
        let values = basis(&self.grid.within_cell(&position, depth));
        let terms = terms(self.grid.placements.len());
        let quadratics = self.coefficients[leaf * terms * sums.len()..].chunks(terms);
        for (sum, quadratic) in sums.iter_mut().zip(quadratics) {
            *sum += quadratic.iter().zip(values).map(|(it, value)| it.wide() * value).sum::<f64>();
        }
    }
}
