//! One position of the dyadic grid, and the order in which it halves the axes.

use kernel_core::random::Stream;
use kernel_core::{Result, check};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::MOST_FEATURES;
use super::table::Point;

/// An axis is halved at most this often, which leaves a cell a few digits of a double.
const MOST_HALVINGS: u8 = 44;
/// 2⁶⁴, the length of the root cell in a [`Position`].
const WHOLE: f64 = (1_u128 << 64) as f64;

/// A point as binary fractions of the root cell. Each digit picks one half of a cell.
pub(super) type Position = [u64; MOST_FEATURES];

/// How the scaled samples, which fill a unit cube, lie in a grid's root cell along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// Where the cube begins, as a fraction of the root cell.
    pub shift: f64,
    /// The length of the cube, likewise.
    pub scale: f64,
    /// The cells are 2^delay times as long on this axis as they would otherwise be.
    pub delay: u8,
}

impl Placement {
    pub(super) fn check(&self) -> Result<()> {
        check::non_negative("a grid's shift", self.shift)?;
        check::positive("a grid's scale", self.scale)
    }
}

/// What all cells of one depth share.
#[derive(Clone, Copy, Debug)]
struct Depth {
    /// How often each axis has been halved.
    halvings: [u8; MOST_FEATURES],
    /// The axis to halve next.
    axis: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Grid {
    pub placements: Vec<Placement>,
    depths: Vec<Depth>,
}

impl Grid {
    /// Takes a placement for each of one to three features.
    pub fn new(placements: Vec<Placement>) -> Self {
        let (mut halvings, mut depths) = ([0; MOST_FEATURES], Vec::new());
        while !halvings.contains(&(MOST_HALVINGS + 1)) {
            let cells = |axis: usize| {
                let Placement { scale, delay, .. } = placements[axis];
                scale * 2_f64.powi(i32::from(halvings[axis]) + i32::from(delay))
            };
            let longest = (0..placements.len()).min_by(|&a, &b| cells(a).total_cmp(&cells(b)));
            let axis = longest.unwrap_or(0);
            depths.push(Depth { halvings, axis });
            halvings[axis] += 1;
        }
        Self { placements, depths }
    }

    /// Grids at random shifts. The sizes of their cells are spread evenly over an octave.
    pub fn draw(count: usize, delays: &[u8], random: &mut Stream) -> Vec<Self> {
        let mut placement = |index: usize, axis: usize| {
            let octave: f64 = random.random();
            let octave = if axis == 0 { (index as f64 + octave) / count as f64 } else { octave };
            let scale = 0.5_f64.powf(1.0 + octave);
            Placement { shift: random.random::<f64>() * (1.0 - scale), scale, delay: delays[axis] }
        };
        let grid =
            |index| Self::new((0..delays.len()).map(|axis| placement(index, axis)).collect());
        (0..count).map(grid).collect()
    }

    /// The depth of the smallest cells.
    pub fn deepest(&self) -> usize {
        self.depths.len() - 1
    }

    /// The axis along which cells of this depth are halved.
    pub fn axis(&self, depth: usize) -> usize {
        self.depths[depth].axis
    }

    pub fn position(&self, point: &Point) -> Position {
        let mut position = [0; MOST_FEATURES];
        for (axis, Placement { shift, scale, .. }) in self.placements.iter().enumerate() {
            position[axis] = ((shift + scale * point[axis]) * WHOLE) as u64;
        }
        position
    }

    /// Whether `position` lies in the upper half of its cell at this depth.
    #[inline(always)]
    pub fn is_upper(&self, position: &Position, depth: usize) -> bool {
        let Depth { halvings, axis } = self.depths[depth];
        position[axis] << halvings[axis] >> 63 == 1
    }

    /// Where `position` lies in its cell at this depth, from −1 to 1 along each axis.
    #[inline(always)]
    pub fn within_cell(&self, position: &Position, depth: usize) -> Point {
        let halvings = self.depths[depth].halvings;
        std::array::from_fn(|axis| (position[axis] << halvings[axis]) as f64 * (2.0 / WHOLE) - 1.0)
    }
}
