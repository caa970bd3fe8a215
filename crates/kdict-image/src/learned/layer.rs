//! One layer: every patch of a map against a dictionary, then pooling, then fewer channels.

use kdict::{KSvd, Linear};
use kernel_core::linalg::{
    Eigen, mean_column, multiply_tile, product, symmetric_eigen, symmetric_product, transposed,
};
use kernel_core::random::{Stream, weighted_draw};
use kernel_core::simd::{Pack, Simd, add_scaled, dot, length, scale, sum};
use kernel_core::{
    Columns, ColumnsMut, DMatrix, Error, Observer, Result, check, dispatch, parallel,
};
use rand::RngExt;

use super::map::{Map, Windows};
use super::patches::Patches;

/// A dictionary is learned from about this many patches.
const PATCHES: usize = 30_000;
/// The most patches that are drawn from one map.
const MOST_PER_MAP: usize = 200;
/// The channels' principal axes come from about this many places.
const PLACES: usize = 20_000;
/// The floor under a patch's squared length, as a share of the mean.
const FLOOR: f32 = 0.03;
/// Whitening adds this share of the mean variance to each, so that noise is not blown up.
const DAMPING: f32 = 0.4;
/// A response counts only by how far it exceeds this many standard deviations.
const THRESHOLD: f32 = 0.25;

/// What is fixed about a layer.
#[derive(Clone, Copy)]
pub(super) struct Design {
    /// The side of a patch, and whether it loses its mean.
    pub(super) side: usize,
    pub(super) centred: bool,
    pub(super) atoms: usize,
    /// The cells along each side of the output, and its channels.
    pub(super) cells: usize,
    pub(super) channels: usize,
}

/// A fitted layer of [`PatchFeatures`](super::PatchFeatures).
#[derive(Clone, Debug, PartialEq)]
pub struct PatchLayer {
    /// A patch is divided by the root of its squared length plus this, so a faint one stays faint.
    pub floor: f32,
    /// A row for each atom, with the whitening multiplied in: a weight for each value of a patch
    /// (by channel, then row, then column), and then a constant.
    pub filters: DMatrix<f32>,
    /// A row for each output channel: a weight for each atom's positive responses, then for each
    /// atom's negative ones, and then a constant.
    pub mixing: DMatrix<f32>,
}

/// The working memory of a layer.
#[derive(Default)]
pub(super) struct Room {
    patches: Patches,
    responses: Map,
    scratch: Vec<f32>,
    pooled: Map,
}

impl Design {
    /// The pooling of the responses to a map of this size.
    pub(super) fn pooling(self, (rows, columns): (usize, usize)) -> Windows {
        Windows::pooling((rows + 1 - self.side, columns + 1 - self.side), self.cells)
    }

    /// Learns a layer from `maps`.
    pub(super) fn fit(
        self,
        maps: &[Map],
        pooling: &Windows,
        random: &mut Stream,
        observer: &dyn Observer,
    ) -> Result<PatchLayer> {
        let mut patches = self.draw_patches(maps, random);
        let size = patches.nrows();
        let floor = FLOOR * dot(patches.as_slice(), patches.as_slice()) / patches.ncols() as f32;
        // Pixels run from 0 to 1, so anything less is rounding.
        if floor < 1e-10 {
            return Err(Error::Blank { lacks: "patches to learn from" });
        }
        for patch in patches.as_mut_slice().chunks_mut(size) {
            scale(patch, (dot(patch, patch) + floor).sqrt().recip());
        }
        let filters = self.learn_filters(patches, random, observer)?;
        let mut layer = PatchLayer { floor, filters, mixing: DMatrix::zeros(0, 0) };

        let few = &maps[..maps.len().min(PLACES / self.cells.pow(2))];
        let pooled = parallel::map_with(few, Room::default, |room, map| {
            layer.pool(self, map, pooling, room);
            room.pooled.values.clone()
        });
        let (pooled, channels) = (pooled.concat(), 2 * layer.filters.nrows());
        let mut pooled = DMatrix::from_vec(channels, pooled.len() / channels, pooled);
        let (mean, axes) = principal_axes(&mut pooled)?;
        let leading = transposed(&axes.vectors.columns(0, self.channels.min(channels)));
        layer.mixing = with_constants(leading, mean);
        Ok(layer)
    }

    /// Random patches of `maps`, a column each.
    fn draw_patches(self, maps: &[Map], random: &mut Stream) -> DMatrix<f32> {
        let size = self.side.pow(2) * maps[0].channels;
        let each = PATCHES.div_ceil(maps.len()).min(MOST_PER_MAP);
        let (mut patches, mut drawn) = (Patches::default(), Vec::new());
        for map in maps {
            patches.cut(map, self.side, self.centred);
            let all = patches.matrix();
            for _ in 0..each {
                let row = random.random_range(0..all.nrows() / map.pitch);
                let place = row * map.pitch + random.random_range(0..=map.pitch - self.side);
                drawn.extend((0..size).map(|value| all[(place, value)]));
            }
        }
        DMatrix::from_vec(size, each * maps.len(), drawn)
    }

    /// Whitens `patches` and learns atoms by K-SVD. The filters' responses have deviation 1.
    fn learn_filters(
        self,
        mut patches: DMatrix<f32>,
        random: &mut Stream,
        observer: &dyn Observer,
    ) -> Result<DMatrix<f32>> {
        let (mean, Eigen { values, vectors: mut whitening }) = principal_axes(&mut patches)?;
        let damping = DAMPING * sum(&values) / values.len() as f32 + f32::EPSILON;
        for (axis, variance) in values.iter().enumerate() {
            scale(whitening.col_mut(axis), (variance + damping).sqrt().recip());
        }
        let white = product(whitening.t(), &patches);
        // Drawing by length passes over the many patches of plain background.
        let lengths = (0..white.ncols()).map(|patch| (patch, f64::from(length(white.col(patch)))));
        let start = weighted_draw(lengths.filter(|patch| patch.1 > 1e-3), self.atoms, random);
        if start.is_empty() {
            return Err(Error::Blank { lacks: "patches to learn from" });
        }
        let learned = KSvd::new(Linear).start(start).sparsity(1).fit_observed(&white, observer)?;
        let responses = learned.dictionary().responses(&white)?;
        let deviation = length(responses.as_slice()) / (responses.len() as f32).sqrt();
        let filters = learned.dictionary().responses(&transposed(&whitening))?;
        Ok(with_constants(filters / deviation, mean))
    }
}

impl PatchLayer {
    /// Refuses a layer that does not suit `design` on maps of so many `channels`.
    pub(super) fn check(&self, design: Design, channels: usize) -> Result<()> {
        check::positive("the floor under a patch's length", self.floor.into())?;
        check::matrix("filters", &self.filters)?;
        check::size("columns of filters", design.side.pow(2) * channels + 1, self.filters.ncols())?;
        check::matrix("mixing weights", &self.mixing)?;
        check::size("columns of mixing weights", 2 * self.filters.nrows() + 1, self.mixing.ncols())
    }

    /// Writes the layer's output for `map`.
    pub(super) fn apply(
        &self,
        design: Design,
        map: &Map,
        pooling: &Windows,
        room: &mut Room,
        out: &mut Map,
    ) {
        self.pool(design, map, pooling, room);
        let (channels, inputs) = (self.mixing.nrows(), room.pooled.channels);
        let mut out = out.reshape(channels, design.cells, design.cells);
        (0..out.ncols())
            .for_each(|place| out.col_mut(place).copy_from_slice(self.mixing.col(inputs)));
        multiply_tile(&mut out, true, &self.mixing.columns(0, inputs), &room.pooled.matrix());
    }

    /// Leaves the roots of the pooled responses to `map` in `room`.
    fn pool(&self, design: Design, map: &Map, pooling: &Windows, room: &mut Room) {
        let Room { patches, responses, scratch, pooled } = room;
        patches.cut(map, design.side, design.centred);
        patches.level(self.floor);
        let (patches, atoms) = (patches.matrix(), self.filters.nrows());
        let mut both = responses.reshape(2 * atoms, patches.nrows() / map.pitch, map.pitch);
        multiply_tile(&mut both.rows_mut(0, atoms), false, &self.filters, patches.t());
        dispatch!(|simd| rectify(simd, &mut responses.values, atoms));
        pooling.apply(responses, scratch, pooled);
        dispatch!(|_simd| for value in &mut pooled.values {
            *value = value.sqrt();
        });
    }
}

/// Each place of `values` holds `atoms` responses and as much room again. It receives how far each
/// response is above the threshold, and then how far each is below its negative.
#[inline(always)]
fn rectify<S: Simd>(simd: S, values: &mut [f32], atoms: usize) {
    let (zero, threshold) = (Pack::splat(simd, 0.0), Pack::splat(simd, THRESHOLD));
    let lanes = Pack::<f32, S>::LEN;
    for place in values.chunks_exact_mut(2 * atoms) {
        let (above, below) = place.split_at_mut(atoms);
        let (mut above, mut below) = (above.chunks_exact_mut(lanes), below.chunks_exact_mut(lanes));
        for (above, below) in above.by_ref().zip(below.by_ref()) {
            let response = Pack::<f32, S>::load(simd, above);
            (response - threshold).max(zero).store(above);
            (zero - threshold - response).max(zero).store(below);
        }
        for (above, below) in above.into_remainder().iter_mut().zip(below.into_remainder()) {
            (*above, *below) = ((*above - THRESHOLD).max(0.0), (-THRESHOLD - *above).max(0.0));
        }
    }
}

/// Centres `points`, and returns their mean and the eigenpairs of their covariance.
fn principal_axes(points: &mut DMatrix<f32>) -> Result<(Vec<f32>, Eigen<f32>)> {
    let mean = mean_column(points);
    (0..points.ncols()).for_each(|point| add_scaled(points.col_mut(point), -1.0, &mean));
    let covariance = symmetric_product(&*points, points.t()) / points.ncols() as f32;
    Ok((mean, symmetric_eigen(&covariance)?))
}

/// `weights` with a last column of the constants that make them give 0 at `mean`.
fn with_constants(weights: DMatrix<f32>, mean: Vec<f32>) -> DMatrix<f32> {
    let size = mean.len();
    let at_mean = product(&weights, &DMatrix::from_vec(size, 1, mean));
    let mut weights = weights.insert_column(size, 0.0);
    add_scaled(weights.col_mut(size), -1.0, at_mean.as_slice());
    weights
}
