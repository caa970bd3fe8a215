//! One pass over an image: each patch gets an estimate, and each pixel the mean of its estimates.
//!
//! The patches are dealt out in tiles, whose estimates overlap and are summed. So the tiles leave no
//! trace in the result, and only a band of sums is in memory at a time.

use std::array::from_fn;
use std::ops::Range;

use kernel_core::{Observer, Result, parallel};

use super::planes::Planes;
use crate::patches::starts;

/// The side of a tile, in pixels. Its surroundings then fit the processor's cache.
const TILE: usize = 64;
/// Tiles that threads share between two reports.
const TILES_AT_ONCE: usize = 128;
/// A patch's row is read and written in runs of this many values, so buffers have this many spare
/// values at their end.
pub(super) const RUN: usize = 8;

/// A rectangle of an image.
#[derive(Clone)]
pub(super) struct Area {
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
}

impl Area {
    /// Where a pixel of the image is in a buffer of this area.
    pub(super) fn index(&self, row: usize, column: usize) -> usize {
        (row - self.rows.start) * self.columns.len() + column - self.columns.start
    }

    /// The area's rows of a plane of this `width`.
    pub(super) fn lines<'a, V>(
        &self,
        plane: &'a [V],
        width: usize,
    ) -> impl Iterator<Item = &'a [V]> {
        self.rows.clone().map(move |row| &plane[row * width..][self.columns.clone()])
    }
}

/// Some patches, and all that their estimates may read and write.
pub(super) struct Tile {
    /// The row and column of each patch's first pixel.
    pub(super) corners: Vec<(usize, usize)>,
    pub(super) area: Area,
}

/// The weighted sums of the estimates of an area's pixels, in one plane.
#[derive(Clone, Default)]
pub(super) struct Sums {
    values: Vec<f32>,
    weights: Vec<f32>,
    width: usize,
}

impl Sums {
    pub(super) fn new(area: &Area) -> Self {
        let zeros = vec![0.0; area.rows.len() * area.columns.len() + RUN];
        Self { values: zeros.clone(), weights: zeros, width: area.columns.len() }
    }

    /// Adds a `patch`, plus `level`, whose first pixel is `at` in the area.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        at: usize,
        patch: &[f32],
        level: f32,
        weight: f32,
        window: &Window,
    ) {
        let runs = patch.as_chunks::<RUN>().0.iter().zip(window.weights.as_chunks::<RUN>().0);
        let (mut line, mut done) = (at, 0);
        for (run, shape) in runs {
            let place = line + done..line + done + RUN;
            let (values, weights) = (&mut self.values[place.clone()], &mut self.weights[place]);
            let shape = shape.map(|it| weight * it);
            values.copy_from_slice(&from_fn::<_, RUN, _>(|k| {
                values[k] + shape[k] * (run[k] + level)
            }));
            weights.copy_from_slice(&from_fn::<_, RUN, _>(|k| weights[k] + shape[k]));
            done += RUN;
            if done >= window.side {
                (line, done) = (line + self.width, 0);
            }
        }
    }
}

/// How much each pixel of a patch counts. Those near the edge count less, since they have fewer
/// neighbours in the patch to go by. Rows are filled up to whole runs, with zeros.
pub(super) struct Window {
    side: usize,
    weights: Vec<f32>,
}

impl Window {
    pub(super) fn new(side: usize) -> Self {
        let profile = |at: usize| match at < side {
            true => 1.0 - 0.5 * ((2 * at + 1) as f32 / side as f32 - 1.0).powi(2),
            false => 0.0,
        };
        let line = side.next_multiple_of(RUN);
        Self {
            side,
            weights: (0..side * line).map(|at| profile(at / line) * profile(at % line)).collect(),
        }
    }
}

/// Counts the sweeps of one job for an observer.
pub(super) struct Progress<'a> {
    pub(super) observer: &'a dyn Observer,
    stage: &'static str,
    done: usize,
    sweeps: usize,
}

impl<'a> Progress<'a> {
    pub(super) fn new(observer: &'a dyn Observer, stage: &'static str, sweeps: usize) -> Self {
        Self { observer, stage, done: 0, sweeps }
    }

    /// Reports that `done` of the current sweep's `total` tiles are finished.
    fn report(&self, done: usize, total: usize) -> Result<()> {
        self.observer.report(self.stage, 100 * self.done + 100 * done / total, 100 * self.sweeps)
    }
}

/// Which patches a pass estimates, and how the estimates count.
#[derive(Clone, Copy)]
pub(super) struct Sweep<'a> {
    pub(super) side: usize,
    pub(super) step: usize,
    /// The side of the square of positions about a patch whose patches its estimate touches.
    pub(super) search: usize,
    /// The share of the way to its new value that a pixel goes.
    pub(super) gain: f32,
    /// The only pixels that change, if not all.
    pub(super) only: Option<&'a [bool]>,
}

/// `work(planes, tile)` gives the sums of each plane over the tile's area.
pub(super) type Work<'a> = dyn Fn(&Planes, &Tile) -> Result<Vec<Sums>> + Sync + 'a;

impl Sweep<'_> {
    /// Changes `planes` in place. Every tile still sees them as they were, since a row is written
    /// only when no later tile reads it.
    pub(super) fn run(
        &self,
        planes: &mut Planes,
        progress: &mut Progress,
        work: &Work,
    ) -> Result<()> {
        let (height, width) = (planes.height, planes.width);
        // Each sweep's grid is shifted, so that no pixel is always at a patch's edge.
        let [tops, lefts] = [(height, 2), (width, 3)]
            .map(|(length, pace)| starts(length, self.side, self.step, pace * progress.done));
        let [tops, lefts]: [Vec<&[usize]>; 2] =
            [&tops, &lefts].map(|all| all.chunk_by(|a, b| a / TILE == b / TILE).collect());
        let count = tops.len() * lefts.len();
        let (mut band, mut first_row) = (vec![Sums::default(); planes.values.len()], 0);

        for first in (0..count).step_by(TILES_AT_ONCE) {
            let end = count.min(first + TILES_AT_ONCE);
            let tiles = parallel::try_map(first..end, |index| {
                let tile = self.tile(planes, tops[index / lefts.len()], lefts[index % lefts.len()]);
                (!tile.corners.is_empty())
                    .then(|| Ok((work(planes, &tile)?, tile.area)))
                    .transpose()
            })?;
            for (sums, area) in tiles.into_iter().flatten() {
                for (band, sums) in band.iter_mut().zip(sums) {
                    add_area(&mut band.values, (first_row, width), &sums.values, &area);
                    add_area(&mut band.weights, (first_row, width), &sums.weights, &area);
                }
            }
            let next = tops.get(end / lefts.len());
            let next_row = next.map_or(height, |tops| self.reach(tops[0], height).start);
            for (plane, band) in planes.values.iter_mut().zip(&mut band) {
                self.settle(plane, band, first_row * width..next_row * width);
            }
            first_row = next_row;
            progress.report(end, count)?;
        }
        progress.done += 1;
        Ok(())
    }

    /// The positions that are searched about `start`, moved to lie inside an image of this `length`.
    pub(super) fn reach(&self, start: usize, length: usize) -> Range<usize> {
        let positions = length - self.side + 1;
        let first =
            start.saturating_sub(self.search / 2).min(positions.saturating_sub(self.search));
        first..positions.min(first + self.search)
    }

    fn tile(&self, planes: &Planes, tops: &[usize], lefts: &[usize]) -> Tile {
        let span = |starts: &[usize], length| {
            let last = self.reach(starts[starts.len() - 1], length);
            self.reach(starts[0], length).start..last.end + self.side - 1
        };
        let matters = |&(top, left): &(usize, usize)| {
            let patch = Area { rows: top..top + self.side, columns: left..left + self.side };
            self.only
                .is_none_or(|only| patch.lines(only, planes.width).any(|line| line.contains(&true)))
        };
        let corners = tops.iter().flat_map(|&top| lefts.iter().map(move |&left| (top, left)));
        let area = Area { rows: span(tops, planes.height), columns: span(lefts, planes.width) };
        Tile { corners: corners.filter(matters).collect(), area }
    }

    /// Moves the finished `pixels` from the top of the `band` into the plane.
    fn settle(&self, plane: &mut [f32], band: &mut Sums, pixels: Range<usize>) {
        let count = pixels.len().min(band.values.len());
        let sums = band.values.drain(..count).zip(band.weights.drain(..count));
        for (at, (sum, weight)) in pixels.zip(sums) {
            if weight > 0.0 && self.only.is_none_or(|only| only[at]) {
                plane[at] += self.gain * (sum / weight - plane[at]);
            }
        }
    }
}

/// Adds the `values` of an `area` to a band of whole rows, which grows to hold them.
fn add_area(band: &mut Vec<f32>, (first_row, width): (usize, usize), values: &[f32], area: &Area) {
    band.resize(band.len().max((area.rows.end - first_row) * width), 0.0);
    for (row, line) in area.rows.clone().zip(values.chunks_exact(area.columns.len())) {
        let sums = &mut band[(row - first_row) * width..][area.columns.clone()];
        sums.iter_mut().zip(line).for_each(|(sum, value)| *sum += value);
    }
}
