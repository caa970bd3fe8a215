//! Image features from two learned dictionaries of patches.

mod layer;
mod map;
mod patches;

use kernel_core::linalg::{mean_column, zeros};
use kernel_core::random::{shuffled, stream};
use kernel_core::simd::{add_scaled, dot};
use kernel_core::{
    Columns, ColumnsMut, DMatrix, Error, Observer, Real, Result, Silent, View, check, dispatch,
    parallel,
};
pub use layer::PatchLayer;
use layer::{Design, Room};
use map::{Map, Windows};

use crate::oriented::{LANES, stretched};
use crate::{ImageFeatures, ImageShape};

/// Each side of an image is first resized into this range, which bounds the features and the time.
const SIDES: (usize, usize) = (24, 32);
/// Small patches of pixels, and then patches of the first layer's cells.
const LAYERS: [Design; 2] = [
    Design { side: 4, centred: true, atoms: 64, cells: 16, channels: 24 },
    Design { side: 2, centred: false, atoms: 192, cells: 6, channels: 96 },
];
/// The side of a cell of the oriented features, in pixels of the resized image.
const CELL: usize = 4;
/// The side of the thumbnail, which keeps the layout of light and colour that patches ignore.
const THUMBNAIL: usize = 8;
/// The shares of the variance for the second layer, the oriented features and the thumbnail.
const SHARES: [f32; 3] = [0.69, 0.275, 0.035];
/// The most images that a fit looks at.
const SURVEYED: usize = 600;
/// The longest side and the most channels of an image.
const LONGEST_SIDE: usize = 1 << 16;
const MOST_CHANNELS: usize = 16;

/// The settings for learning [`PatchFeatures`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatchLearner {
    shape: ImageShape,
    seed: u64,
}

/// [`PatchFeatures`] as plain data.
#[derive(Clone, Debug, PartialEq)]
pub struct PatchParts {
    /// The size of an image, as it is stored row by row.
    pub shape: ImageShape,
    /// The layer on the pixels, and the layer on that.
    pub layers: [PatchLayer; 2],
    /// The factors on the second layer, the oriented features and the thumbnail.
    pub weights: [f32; 3],
}

/// Turns grey or colour images into a few thousand features, from [`PatchLearner`].
///
/// They are the output of two layers of learned patches, then the oriented [`ImageFeatures`], then
/// a thumbnail. Their variances sum to about 1 on the training images. An image's brightness and
/// contrast have no effect.
#[derive(Clone, Debug, PartialEq)]
pub struct PatchFeatures {
    parts: PatchParts,
    geometry: Geometry,
}

/// All that follows from the images' size alone.
#[derive(Clone, Debug, PartialEq)]
struct Geometry {
    shape: ImageShape,
    /// `None` for images that are of a working size already.
    resizing: Option<Windows>,
    poolings: [Windows; 2],
    oriented: ImageFeatures,
    thumbnail: Windows,
}

/// One thread's working memory.
#[derive(Default)]
struct Workspace {
    original: Map,
    scratch: Vec<f32>,
    /// The resized image, and the output of each layer.
    maps: [Map; 3],
    rooms: [Room; 2],
    thumbnail: Map,
}

impl PatchLearner {
    /// The settings for images of this `shape`, stored row by row. For images stored column by
    /// column, swap the height and the width.
    pub fn new(shape: ImageShape) -> Self {
        Self { shape, seed: 0 }
    }

    /// Sets the seed. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Learns from up to 600 of `images`, a column each, drawn at random.
    ///
    /// # Errors
    /// For a side of 0 or past 65,536; for no channels or more than 16; if the images are empty,
    /// not finite or of another size; and [`Error::Blank`] if those drawn are all plain.
    pub fn fit<T: Real>(&self, images: &impl Columns<T>) -> Result<PatchFeatures> {
        self.fit_observed(images, &Silent)
    }

    /// [`fit`](Self::fit), reporting to an observer that may cancel.
    ///
    /// # Errors
    /// As [`fit`](Self::fit), and [`Error::Cancelled`].
    pub fn fit_observed<T: Real>(
        &self,
        images: &impl Columns<T>,
        observer: &dyn Observer,
    ) -> Result<PatchFeatures> {
        let geometry = Geometry::new(self.shape)?;
        check::samples(geometry.inputs(), images)?;
        let (images, random) = (images.whole(), &mut stream(self.seed, 0));
        let mut drawn = shuffled(images.ncols(), random);
        drawn.truncate(SURVEYED);
        let resized = parallel::map_with(&drawn, Workspace::default, |workspace, &index| {
            geometry.load(images.col(index), workspace);
            workspace.maps[0].clone()
        });

        let [first, second] = &geometry.poolings;
        let on_pixels = LAYERS[0].fit(&resized, first, random, observer)?;
        let cells = parallel::map_with(&resized, Room::default, |room, image| {
            let mut out = Map::default();
            on_pixels.apply(LAYERS[0], image, first, room, &mut out);
            out
        });
        let on_cells = LAYERS[1].fit(&cells, second, random, observer)?;

        let parts =
            PatchParts { shape: self.shape, layers: [on_pixels, on_cells], weights: [1.0; 3] };
        let mut features = PatchFeatures { parts, geometry };
        let columns: Vec<&[T]> = drawn.iter().map(|&index| images.col(index)).collect();
        features.parts.weights = features.balance(features.extract(&columns)?);
        Ok(features)
    }
}

impl PatchFeatures {
    /// The features with these [`parts`](Self::parts).
    ///
    /// # Errors
    /// For a shape that [`PatchLearner::fit`] refuses, a part that is empty or not finite, or sizes
    /// that disagree.
    pub fn from_parts(parts: PatchParts) -> Result<Self> {
        let geometry = Geometry::new(parts.shape)?;
        parts.layers[0].check(LAYERS[0], parts.shape.channels)?;
        parts.layers[1].check(LAYERS[1], parts.layers[0].mixing.nrows())?;
        parts.weights.iter().try_for_each(|&it| check::positive("a weight", it.into()))?;
        Ok(Self { parts, geometry })
    }

    /// Everything that was learned.
    pub fn parts(&self) -> &PatchParts {
        &self.parts
    }

    /// The number of values in an image.
    pub fn inputs(&self) -> usize {
        self.geometry.inputs()
    }

    /// The number of features that it gives.
    pub fn outputs(&self) -> usize {
        self.sizes().iter().sum()
    }

    /// The features of `images`, a column each.
    ///
    /// # Errors
    /// If the images are empty, not finite or of another size.
    pub fn transform<T: Real>(&self, images: &impl Columns<T>) -> Result<DMatrix<T>> {
        check::samples(self.inputs(), images)?;
        self.extract(&Vec::from_iter((0..images.whole().ncols()).map(|index| images.col(index))))
    }

    /// The number of features of each kind.
    fn sizes(&self) -> [usize; 3] {
        let learned = self.parts.layers[1].mixing.nrows() * LAYERS[1].cells.pow(2);
        [learned, self.geometry.oriented.outputs(), THUMBNAIL.pow(2) * self.parts.shape.channels]
    }

    /// The features of checked images. Each image passes through both layers while it is in the cache.
    fn extract<T: Real>(&self, images: &[&[T]]) -> Result<DMatrix<T>> {
        /// Smaller jobs would spend their time on setting up.
        const GROUP: usize = 4 * LANES;
        let (Self { parts, geometry }, sizes, outputs) = (self, self.sizes(), self.outputs());
        let write = |kind: usize, values: &[f32], sample: &mut [T]| {
            let out = &mut sample[sizes[..kind].iter().sum()..];
            dispatch!(|_simd| for (out, value) in out.iter_mut().zip(values) {
                *out = T::of((parts.weights[kind] * value).into());
            });
        };
        let mut features = zeros(outputs, images.len());
        let groups = features.as_mut_slice().chunks_mut(outputs * GROUP);
        parallel::try_map_with(
            groups.zip(images.chunks(GROUP)),
            Workspace::default,
            |workspace, (out, images)| -> Result<()> {
                let mut resized = Vec::new();
                for (image, sample) in images.iter().zip(out.chunks_mut(outputs)) {
                    geometry.load(image, workspace);
                    let Workspace { maps, rooms, scratch, thumbnail, .. } = workspace;
                    for (depth, layer) in parts.layers.iter().enumerate() {
                        let (done, next) = maps.split_at_mut(depth + 1);
                        let pooling = &geometry.poolings[depth];
                        layer.apply(
                            LAYERS[depth],
                            &done[depth],
                            pooling,
                            &mut rooms[depth],
                            &mut next[0],
                        );
                    }
                    write(0, &maps[2].values, sample);
                    geometry.thumbnail.apply(&maps[0], scratch, thumbnail);
                    write(2, &thumbnail.values, sample);
                    resized.extend_from_slice(&maps[0].values);
                }
                let resized = View::from_slice(&resized, geometry.oriented.inputs(), images.len());
                let oriented = geometry.oriented.transform(&resized)?;
                out.chunks_mut(outputs)
                    .enumerate()
                    .for_each(|(at, sample)| write(1, oriented.col(at), sample));
                Ok(())
            },
        )?;
        Ok(features)
    }

    /// The weights that give each kind among `features` its share of the variance.
    fn balance<T: Real>(&self, mut features: DMatrix<T>) -> [f32; 3] {
        /// A kind that varies less than this is not blown up.
        const LEAST: f64 = 1e-3;
        let (mean, mut variances) = (mean_column(&features), [0.0; 3]);
        for index in 0..features.ncols() {
            add_scaled(features.col_mut(index), -T::ONE, &mean);
            let mut rest = features.col(index);
            for (variance, size) in variances.iter_mut().zip(self.sizes()) {
                let kind;
                (kind, rest) = rest.split_at(size);
                *variance += dot(kind, kind).wide() / features.ncols() as f64;
            }
        }
        [0, 1, 2].map(|kind| (SHARES[kind] / variances[kind].max(LEAST) as f32).sqrt())
    }
}

impl Geometry {
    fn new(shape: ImageShape) -> Result<Self> {
        let (sides, channels) = ((shape.height, shape.width), shape.channels);
        if sides.0.min(sides.1) == 0 || sides.0.max(sides.1) > LONGEST_SIDE {
            let allowed = format!("of 1 to {LONGEST_SIDE} pixels a side");
            return Err(Error::setting("the image shape", shape, allowed));
        }
        if !(1..=MOST_CHANNELS).contains(&channels) {
            let allowed = format!("from 1 to {MOST_CHANNELS}");
            return Err(Error::setting("the number of channels", channels, allowed));
        }
        let working = (sides.0.clamp(SIDES.0, SIDES.1), sides.1.clamp(SIDES.0, SIDES.1));
        Ok(Self {
            shape,
            resizing: (working != sides).then(|| Windows::resizing(sides, working)),
            poolings: [
                LAYERS[0].pooling(working),
                LAYERS[1].pooling((LAYERS[0].cells, LAYERS[0].cells)),
            ],
            oriented: ImageFeatures::of(
                ImageShape { height: working.0, width: working.1, channels },
                CELL,
            )?,
            thumbnail: Windows::pooling(working, THUMBNAIL),
        })
    }

    fn inputs(&self) -> usize {
        self.shape.values()
    }

    /// Puts `image` into the first of the maps, stretched to the range from 0 to 1 and resized.
    fn load<T: Real>(
        &self,
        image: &[T],
        Workspace { original, scratch, maps, .. }: &mut Workspace,
    ) {
        original.reshape(self.shape.channels, self.shape.height, self.shape.width);
        original.values.iter_mut().zip(stretched(image)).for_each(|(out, value)| *out = value);
        match &self.resizing {
            Some(resizing) => resizing.apply(original, scratch, &mut maps[0]),
            None => std::mem::swap(original, &mut maps[0]),
        }
    }
}
