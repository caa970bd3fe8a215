//! A pass that estimates each patch from the patches that are like it.
//!
//! The group's patches in the estimate so far, X, are a small dictionary. Each is coded over all of
//! them under a ridge λ, and those codes C = (XᵀX + λI)⁻¹XᵀX then mix the group's noisy patches
//! (Herbreteau and Kervrann 2022). What the patches share stays, and their noise averages out.

use std::array::from_fn;
use std::ops::Range;

use kernel_core::linalg::{multiply_tile, zeros};
use kernel_core::simd::dot;
use kernel_core::{Columns, DMatrix, Result, dispatch};

use super::matching::{Guide, SEARCH};
use super::planes::Planes;
use super::ridge::Ridge;
use super::sweep::{Area, Progress, RUN, Sums, Sweep, Tile, Window};

/// What an offset of one pixel adds to the squared distance between two patches, as a share of λ.
const REMOTENESS: f32 = 3e-4;
/// What a missing pixel adds likewise. Without it, patches inside a hole would match mostly each
/// other, and keep their first guess.
const DOUBT: f32 = 3.0;

/// The settings of one pass.
#[derive(Clone, Copy)]
pub(super) struct Grouping {
    /// The side of a patch, at most a [`RUN`].
    pub(super) side: usize,
    /// The patches in a group: a multiple of 16.
    pub(super) size: usize,
    /// Pixels between the patches that each gather a group.
    pub(super) step: usize,
    /// λ for each pixel of a patch.
    pub(super) ridge: f32,
    /// The share of the way from the estimate to the noisy image at which patches are compared.
    pub(super) compared: f32,
    /// The share at which the codes are found.
    pub(super) coded: f32,
    /// The share at which the patches are mixed.
    pub(super) mixed: f32,
    /// See [`Sweep::gain`].
    pub(super) gain: f32,
}

impl Grouping {
    /// Improves `estimate`. Without a `noisy` image, the estimate's own patches are mixed. With
    /// `missing` pixels, only those change.
    pub(super) fn run(
        &self,
        estimate: &mut Planes,
        noisy: Option<&Planes>,
        missing: Option<&[bool]>,
        progress: &mut Progress,
    ) -> Result<()> {
        let sweep = Sweep {
            side: self.side,
            step: self.step,
            search: SEARCH,
            gain: self.gain,
            only: missing,
        };
        sweep.run(estimate, progress, &|estimate, tile| {
            Ok(self.restore(&sweep, tile, estimate, noisy.unwrap_or(estimate)))
        })
    }

    fn restore(&self, sweep: &Sweep, tile: &Tile, estimate: &Planes, noisy: &Planes) -> Vec<Sums> {
        let (area, planes) = (&tile.area, estimate.values.len());
        let between = |share: f32, plane: usize| {
            let [from, to] = [estimate, noisy].map(|it| area.lines(&it.values[plane], it.width));
            let mut values = Vec::with_capacity(area.rows.len() * area.columns.len() + RUN);
            for (from, to) in from.zip(to) {
                values.extend(from.iter().zip(to).map(|(from, to)| from + share * (to - from)));
            }
            values.extend([0.0; RUN]);
            values
        };
        let mut guide = Guide::new(between(self.compared, 0), area.columns.len());
        if let Some(missing) = sweep.only {
            let flags = area.lines(missing, estimate.width).flatten();
            let costs: Vec<f32> = flags.map(|&it| f32::from(it) * DOUBT * self.ridge).collect();
            guide.handicap(self.side, &costs);
        }
        let [coded, mixed]: [Vec<_>; 2] = [self.coded, self.mixed]
            .map(|share| (0..planes).map(|plane| between(share, plane)).collect());
        let mut group = Group::new(self, area);
        let (mut sums, mut members) = (vec![Sums::new(area); planes], Vec::new());
        let settings =
            (self.side, self.size, REMOTENESS * self.ridge * (self.side * self.side) as f32);
        for &(top, left) in &tile.corners {
            let local = |range: Range<usize>, first| range.start - first..range.end - first;
            let rows = local(sweep.reach(top, estimate.height), area.rows.start);
            let columns = local(sweep.reach(left, estimate.width), area.columns.start);
            let corner = (top - area.rows.start, left - area.columns.start);
            dispatch!(|simd| guide.nearest(simd, corner, (rows, columns), settings, &mut members));
            for plane in 0..planes {
                group.restore(&members, &coded[plane], &mixed[plane], &mut sums[plane]);
            }
        }
        sums
    }
}

/// One group's patches in one plane, a column each. A patch's row takes a whole run.
struct Group {
    side: usize,
    ridge: f32,
    /// The distance between rows of the area.
    width: usize,
    window: Window,
    patches: DMatrix<f32>,
    restored: DMatrix<f32>,
    codes: DMatrix<f32>,
    solver: Ridge,
}

impl Group {
    fn new(settings: &Grouping, area: &Area) -> Self {
        let Grouping { side, size, ridge, .. } = *settings;
        Self {
            side,
            ridge: ridge * (side * side) as f32,
            width: area.columns.len(),
            window: Window::new(side),
            patches: zeros(side * RUN, size),
            restored: zeros(side * RUN, size),
            codes: zeros(size, size),
            solver: Ridge::new(size),
        }
    }

    /// Adds the estimates of the patches that start at `members` to the `sums`.
    fn restore(&mut self, members: &[usize], coded: &[f32], mixed: &[f32], sums: &mut Sums) {
        // In an image with too few patches, the last columns are zeros, and mix with no others.
        self.patches.columns_range_mut(members.len()..).fill(0.0);
        dispatch!(|_simd| self.gather(members, coded));
        multiply_tile(&mut self.codes, false, self.patches.t(), &self.patches);
        dispatch!(|simd| self.solver.solve(simd, self.codes.as_mut_slice(), self.ridge));
        let level = dispatch!(|_simd| self.gather(members, mixed));
        multiply_tile(&mut self.restored, false, &self.patches, &self.codes);
        dispatch!(|_simd| for (member, &at) in members.iter().enumerate() {
            // The noise that is left in a mix is its code's squared length, and some in the level.
            let code = self.codes.col(member);
            let noise = dot(code, code) + 1.0 / members.len() as f32;
            let weight = 1.0 / (noise * noise.sqrt());
            sums.add(at, self.restored.col(member), level, weight, &self.window);
        });
    }

    /// Reads the patches that start at `members`, less their common level, which it returns.
    #[inline(always)]
    fn gather(&mut self, members: &[usize], plane: &[f32]) -> f32 {
        let (side, runs) = (self.side, self.patches.as_mut_slice().as_chunks_mut::<RUN>().0);
        let mut sums = [0.0; RUN];
        for (patch, &at) in runs.chunks_exact_mut(side).zip(members) {
            let mut own = [0.0; RUN];
            for (row, run) in patch.iter_mut().enumerate() {
                run.copy_from_slice(&plane[at + row * self.width..][..RUN]);
                own = from_fn(|k| own[k] + run[k]);
            }
            sums = from_fn(|k| sums[k] + own[k]);
        }
        let level = sums[..side].iter().sum::<f32>() / (members.len() * side * side) as f32;
        let inside: [f32; RUN] = from_fn(|k| f32::from(k < side));
        for run in &mut runs[..members.len() * side] {
            *run = from_fn(|k| (run[k] - level) * inside[k]);
        }
        level
    }
}
