//! All the patches of a map, as one matrix.

use kernel_core::simd::add_combination;
use kernel_core::{View, dispatch};

use super::map::Map;

/// The patches of a map. Its memory is reused.
///
/// There is a patch for every place that has enough rows below it. Those that start in the last
/// columns wrap around to the next row, and are not to be used. Keeping them makes each column of
/// the matrix one run of a plane, so that all loops are long.
#[derive(Default)]
pub(super) struct Patches {
    /// The map, one channel after another.
    planes: Vec<f32>,
    values: Vec<f32>,
    /// Each patch's mean, if that is taken off, and its squared length.
    means: Vec<f32>,
    squares: Vec<f32>,
}

impl Patches {
    /// Cuts `map` into patches of this `side`. With `centred`, each loses its mean.
    pub(super) fn cut(&mut self, map: &Map, side: usize, centred: bool) {
        let area = map.values.len() / map.channels;
        let (places, size) = (area - (side - 1) * map.pitch, side * side * map.channels);
        self.planes.resize(map.values.len() + side, 0.0);
        for (channel, plane) in self.planes.chunks_mut(area).take(map.channels).enumerate() {
            let values = map.values.chunks_exact(map.channels).map(|place| place[channel]);
            plane.iter_mut().zip(values).for_each(|(out, value)| *out = value);
        }
        let column = |index: usize| {
            let (channel, within) = (index / (side * side), index % (side * side));
            &self.planes[channel * area + within / side * map.pitch + within % side..][..places]
        };
        for sums in [&mut self.means, &mut self.squares] {
            sums.clear();
            sums.resize(places, 0.0);
        }
        if centred {
            add_combination(&mut self.means, (0..size).map(|at| (1.0 / size as f32, column(at))));
        }
        self.values.resize(places * (size + 1), 0.0);
        let (columns, ones) = self.values.split_at_mut(places * size);
        ones.fill(1.0);
        dispatch!(|_simd| for (index, out) in columns.chunks_mut(places).enumerate() {
            let sums = self.means.iter().zip(&mut self.squares);
            for ((out, value), (mean, square)) in out.iter_mut().zip(column(index)).zip(sums) {
                *out = value - mean;
                *square += *out * *out;
            }
        });
    }

    /// Divides each patch by the root of its squared length plus `floor`.
    pub(super) fn level(&mut self, floor: f32) {
        let Self { values, squares: factors, .. } = self;
        dispatch!(|_simd| {
            for factor in &mut *factors {
                *factor = (*factor + floor).sqrt().recip();
            }
            for column in values.chunks_mut(factors.len()).rev().skip(1) {
                for (value, factor) in column.iter_mut().zip(&*factors) {
                    *value *= factor;
                }
            }
        });
    }

    /// A row for each patch: its values by channel, then row, then column, and then a 1.
    pub(super) fn matrix(&self) -> View<'_, f32> {
        View::from_slice(&self.values, self.means.len(), self.values.len() / self.means.len())
    }
}
