//! The first pass: sorting the rows into cells, and measuring the detail in each.

use std::ops::Range;

use kernel_core::Columns;

use super::MOST_FEATURES;
use super::grid::{Grid, Position};
use super::quadratic::{Moments, Square, restrictions};
use super::table::{Energy, Table};

/// Halving stops once it has left one half empty more often in a row than this share of the cell's
/// samples. So a tight cluster costs cells in proportion to its size.
const MOST_IDLE_HALVINGS: f64 = 0.25;

/// A cell of the grid. Cells are listed depth first, so a lower half comes just after its parent.
#[derive(Clone, Default)]
pub(super) struct Cell {
    pub parent: usize,
    pub depth: usize,
    /// The index of the upper half, if the cell is halved.
    pub upper: Option<usize>,
    members: Range<usize>,
    pub weight: f64,
    /// What the halves' quadratics explain beyond the cell's. If there are no halves, all that
    /// its quadratic leaves unexplained.
    pub detail: Energy,
    /// What no quadratic explains, in all the smallest cells within this one.
    pub noise: Energy,
}

/// Some rows of a table, sorted into the cells of one grid.
pub(super) struct Cells<'a, const P: usize> {
    table: &'a Table,
    grid: &'a Grid,
    /// A cell with at most this many samples for each term of its quadratic is not halved.
    smallest_cell: f64,
    /// Each row's position and index, a cell after another.
    members: Vec<(Position, usize)>,
    restrictions: [[Square<P>; 2]; MOST_FEATURES],
    pub list: Vec<Cell>,
}

/// A cell's normal equations, and the two results of [`Moments::explained`].
type Fit<const P: usize> = (Moments<P>, f64, f64);

impl<'a, const P: usize> Cells<'a, P> {
    pub fn new(
        table: &'a Table,
        rows: &mut dyn Iterator<Item = usize>,
        grid: &'a Grid,
        smallest_cell: f64,
    ) -> Self {
        let members = rows.map(|row| (grid.position(&table.rows[row].point), row)).collect();
        let mut cells = Self {
            table,
            grid,
            smallest_cell,
            members,
            restrictions: restrictions(),
            list: Vec::new(),
        };
        cells.add(Cell { members: 0..cells.members.len(), ..Cell::default() }, 0);
        cells
    }

    pub fn outputs(&self) -> usize {
        self.table.outputs.len()
    }

    /// The two-scale relations between a cell and its two halves.
    pub fn restrictions(&self, cell: &Cell) -> &[Square<P>; 2] {
        &self.restrictions[self.grid.axis(cell.depth)]
    }

    /// The normal equations of the rows in a cell.
    pub fn moments(&self, cell: &Cell) -> Moments<P> {
        let mut moments = Moments::new(self.outputs());
        for (position, row) in &self.members[cell.members.clone()] {
            let point = self.grid.within_cell(position, cell.depth);
            moments.add_sample(&point, self.table.targets.col(*row), self.table.rows[*row].weight);
        }
        moments
    }

    /// Lists `cell` and all the cells within it. The last `idle` halvings parted none of its rows.
    fn add(&mut self, mut cell: Cell, idle: usize) -> Fit<P> {
        if self.is_smallest(&cell, idle) {
            return self.add_smallest(cell);
        }
        let (index, Range { start, end }) = (self.list.len(), cell.members.clone());
        let middle = self.partition(&cell);
        let idle = if middle == start || middle == end { idle + 1 } else { 0 };
        let half =
            |members| Cell { parent: index, depth: cell.depth + 1, members, ..Cell::default() };
        self.list.push(Cell::default());
        let lower = self.add(half(start..middle), idle);
        let upper_index = self.list.len();
        let upper = self.add(half(middle..end), idle);

        let mut moments = Moments::new(self.outputs());
        for (half, restriction) in [&lower, &upper].into_iter().zip(self.restrictions(&cell)) {
            moments.add_half(&half.0, restriction);
        }
        let (explained, rank) = moments.explained();
        cell.upper = Some(upper_index);
        cell.weight = moments.weight();
        cell.detail = energy(lower.1 + upper.1 - explained, lower.2 + upper.2 - rank);
        cell.noise = self.list[index + 1].noise + self.list[upper_index].noise;
        self.list[index] = cell;
        (moments, explained, rank)
    }

    fn is_smallest(&self, cell: &Cell, idle: usize) -> bool {
        let (members, most) = (&self.members[cell.members.clone()], self.smallest_cell * P as f64);
        let mut samples = members.len() as f64;
        if samples <= most {
            samples += members.iter().map(|it| self.table.rows[it.1].scatter.freedom).sum::<f64>();
        }
        members.len() <= 1
            || samples <= most
            || idle as f64 > MOST_IDLE_HALVINGS * samples
            || cell.depth == self.grid.deepest()
    }

    fn add_smallest(&mut self, mut cell: Cell) -> Fit<P> {
        let moments = self.moments(&cell);
        let (explained, rank) = moments.explained();
        let (mut squares, mut squared_weights) = (0.0, f64::MIN_POSITIVE);
        for &(_, index) in &self.members[cell.members.clone()] {
            let (row, targets) = (&self.table.rows[index], self.table.targets.col(index));
            squares += row.weight * targets.iter().map(|it| it * it).sum::<f64>();
            squared_weights += row.weight * row.weight;
            cell.noise = cell.noise + row.scatter;
        }
        cell.weight = moments.weight();
        // Rows of unequal weight say as much about the noise as fewer rows of equal weight.
        let count = cell.members.len() as f64;
        let evenness = cell.weight * cell.weight / (squared_weights * count.max(1.0));
        cell.detail =
            energy(squares / self.outputs() as f64 - explained, (count - rank) * evenness);
        cell.noise = cell.noise + cell.detail;
        self.list.push(cell);
        (moments, explained, rank)
    }

    /// Moves the rows of the cell's lower half to the front, and returns where the rest begin.
    fn partition(&mut self, cell: &Cell) -> usize {
        let (members, mut lower) = (&mut self.members[cell.members.clone()], 0);
        // Swapping every time is quicker than a branch that cannot be predicted.
        for at in 0..members.len() {
            let is_upper = self.grid.is_upper(&members[at].0, cell.depth);
            members.swap(at, lower);
            lower += usize::from(!is_upper);
        }
        cell.members.start + lower
    }
}

/// An energy that was found by subtraction, without what rounding left.
fn energy(squares: f64, freedom: f64) -> Energy {
    if freedom > 0.0 { Energy { squares: squares.max(0.0), freedom } } else { Energy::default() }
}
