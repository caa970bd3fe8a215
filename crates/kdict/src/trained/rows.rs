//! The samples, as training reads them: from a callback, through a compact copy.

use kernel_core::simd::length;
use kernel_core::{Columns, DMatrix, Observer, Real, Result, check, dispatch, parallel};

/// The callback is asked for at most this many samples at a time.
const BLOCK: usize = 256;
/// A sample further out than this many typical distances is pulled in to that, so that an outlier
/// neither takes over the first projection nor overflows single precision.
const FURTHEST: f64 = 16.0;

/// Gives the samples with these numbers, a column each.
pub type Reader<'a, T> = &'a (dyn Fn(&[usize]) -> Result<DMatrix<T>> + Sync);

type Packer<'a> = Box<dyn Fn(&[usize]) -> Result<Packed> + Sync + 'a>;

/// Training samples for [`TrainedAtoms`](super::TrainedAtoms), which any number of fits can share.
///
/// As many as fit a memory budget are kept, at two bytes a number. The others are asked for again
/// whenever they are needed. The budget does not change a fit's result.
pub struct Rows<'a> {
    count: usize,
    originals: usize,
    frame: Frame,
    /// The first samples, [`BLOCK`] to an item.
    kept: Vec<Packed>,
    pack: Packer<'a>,
}

/// Samples are held as (x − `origin`) / `unit`, so that a typical feature is about 1 in size.
#[derive(Clone)]
pub(super) struct Frame {
    pub(super) origin: Vec<f64>,
    pub(super) unit: f64,
}

/// Samples as whole numbers, each sample with a step size of its own.
#[derive(Default)]
struct Packed {
    levels: Vec<i16>,
    steps: Vec<f32>,
}

/// One sample in its [`Frame`] is `levels` times `step`.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) levels: &'a [i16],
    pub(super) step: f32,
}

impl<'a> Rows<'a> {
    /// The `count` samples that `read` gives, with a copy of up to `memory` bytes. `read` may be
    /// called from several threads at once, for up to 256 samples each.
    ///
    /// # Errors
    /// Those of `read`; [`Error::Setting`](crate::Error::Setting) for no samples; an error for a
    /// block of the wrong shape, or with NaN or infinity; and
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn new<T: Real>(
        count: usize,
        read: Reader<'a, T>,
        memory: u64,
        observer: &dyn Observer,
    ) -> Result<Self> {
        check::at_least_one("the number of samples", count)?;
        let checked = move |samples: &[usize]| {
            let block = read(samples)?;
            check::size("samples in a block", samples.len(), block.ncols())?;
            check::matrix("samples", &block).map(|()| block)
        };
        let spread: Vec<usize> = (0..count).step_by(count.div_ceil(BLOCK)).collect();
        let frame = Frame::of(&checked(&spread)?);
        let own = frame.clone();
        let pack: Packer = Box::new(move |samples| own.pack(&checked(samples)?));

        let room = memory / (size_of::<i16>() * frame.origin.len() + size_of::<f32>()) as u64;
        let fitting = if room >= count as u64 { count } else { room as usize / BLOCK * BLOCK };
        let (samples, mut kept) = (Vec::from_iter(0..fitting), Vec::new());
        for wave in samples.chunks(4 * BLOCK * parallel::threads()) {
            observer.report("reading samples", wave[0], fitting)?;
            kept.extend(parallel::try_map(wave.chunks(BLOCK), &pack)?);
        }
        Ok(Self { count, originals: count, frame, kept, pack })
    }

    /// Declares that only the first samples are `originals`, and that each later one is an altered
    /// copy, such as a mirror image, of the sample that many before it. A fit then never validates
    /// on a sample while it trains on a copy.
    ///
    /// # Errors
    /// For no originals.
    pub fn with_originals(self, originals: usize) -> Result<Self> {
        check::at_least_one("the number of originals", originals)?;
        Ok(Self { originals, ..self })
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of features in a sample.
    pub fn features(&self) -> usize {
        self.frame.origin.len()
    }

    /// The sample that `sample` is a copy of, or itself.
    pub(super) fn original(&self, sample: usize) -> usize {
        sample % self.originals
    }

    pub(super) fn frame(&self) -> &Frame {
        &self.frame
    }

    /// Runs `work` on up to [`BLOCK`] `samples`.
    pub(super) fn with<R>(&self, samples: &[usize], work: impl FnOnce(&[Row]) -> R) -> Result<R> {
        let is_kept = |sample: usize| sample / BLOCK < self.kept.len();
        let missing: Vec<usize> = samples.iter().copied().filter(|&it| !is_kept(it)).collect();
        let fresh = if missing.is_empty() { Packed::default() } else { (self.pack)(&missing)? };
        let (features, mut taken) = (self.features(), 0);
        let row = |&sample: &usize| {
            let (packed, place) = if is_kept(sample) {
                (&self.kept[sample / BLOCK], sample % BLOCK)
            } else {
                taken += 1;
                (&fresh, taken - 1)
            };
            Row {
                levels: &packed.levels[place * features..][..features],
                step: packed.steps[place],
            }
        };
        Ok(work(&samples.iter().map(row).collect::<Vec<_>>()))
    }

    /// `samples` in the frame, less `centre`.
    pub(super) fn centred(&self, samples: &[usize], centre: &[f32]) -> Result<DMatrix<f32>> {
        let mut out = DMatrix::zeros(centre.len(), samples.len());
        let blocks = out.as_mut_slice().chunks_mut(BLOCK * centre.len());
        parallel::try_map(blocks.zip(samples.chunks(BLOCK)), |(out, samples)| {
            self.with(samples, |rows| {
                dispatch!(|_simd| for (out, row) in out.chunks_mut(centre.len()).zip(rows) {
                    for ((out, &level), centre) in out.iter_mut().zip(row.levels).zip(centre) {
                        *out = f32::from(level) * row.step - centre;
                    }
                })
            })
        })?;
        Ok(out)
    }
}

impl Frame {
    /// The frame of these samples. It uses medians, so that outliers do not move it.
    fn of<T: Real>(samples: &DMatrix<T>) -> Self {
        let median = |mut values: Vec<f64>| {
            let middle = values.len() / 2;
            (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
        };
        let features = samples.row_iter().map(|row| row.iter().map(|it| it.wide()).collect());
        let origin: Vec<f64> = features.filter_map(median).collect();
        let distance = |sample| {
            let offsets = samples.col(sample).iter().zip(&origin).map(|(x, at)| x.wide() - at);
            length(&offsets.collect::<Vec<_>>()) / (origin.len() as f64).sqrt()
        };
        let distances = (0..samples.ncols()).map(distance).filter(|it| it.is_normal());
        // A power of two, so that a model moves between frames without rounding.
        let unit = median(distances.collect()).map_or(1.0, |it| it.log2().round().exp2());
        Self { origin, unit }
    }

    fn pack<T: Real>(&self, samples: &DMatrix<T>) -> Result<Packed> {
        /// Adding this to a small number rounds it, and leaves the integer in the low bits.
        const ROUND: f64 = (3_u64 << 51) as f64;
        let features = self.origin.len();
        check::size("features per sample", features, samples.nrows())?;
        let mut packed = Packed { levels: vec![0; samples.len()], steps: Vec::new() };
        let (mut offsets, furthest) = (vec![0.0; features], FURTHEST * (features as f64).sqrt());
        dispatch!(|_simd| for (sample, levels) in packed.levels.chunks_mut(features).enumerate() {
            // Non-negative floats are ordered as their bits are, and an integer maximum vectorises.
            let mut largest = (self.unit * f64::EPSILON).max(1e-300).to_bits();
            for ((offset, x), at) in offsets.iter_mut().zip(samples.col(sample)).zip(&self.origin) {
                *offset = x.wide() - at;
                largest = largest.max(offset.abs().to_bits());
            }
            let factor = f64::from(i16::MAX) / f64::from_bits(largest);
            for (level, offset) in levels.iter_mut().zip(&offsets) {
                *level = (offset * factor + ROUND).to_bits() as i16;
            }
            let unit = self.unit.max(length(&offsets) / furthest);
            packed.steps.push((factor * unit).recip() as f32);
        });
        Ok(packed)
    }
}
