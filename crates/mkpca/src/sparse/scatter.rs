//! The centred scatter matrix of the features, which is as sparse as a stencil.

use std::ops::Range;

use kernel_core::linalg::{Operator, multiply_tile, zeros};
use kernel_core::simd::add_scaled;
use kernel_core::{Columns, ColumnsMut, DMatrix, Observer, Result, dispatch, parallel};

use super::design::combine_columns;
use super::{Design, Numbering};

/// The most samples in one matrix product.
const PIECE: usize = 512;
/// About how many numbers the products of one round hold, before they are added up in order.
const ROUND: usize = 1 << 18;

/// Z Zᵀ − N μ μᵀ.
pub(crate) struct Scatter {
    /// For each feature, its column of Z Zᵀ at its neighbours.
    entries: DMatrix<f64>,
    /// The numbers of those neighbours. One that never occurs has a zero entry, and any number.
    places: Vec<u32>,
    mean: Vec<f64>,
    samples: f64,
}

impl Scatter {
    pub fn new(design: &Design, numbering: &Numbering, observer: &dyn Observer) -> Result<Self> {
        let (count, neighbours, offsets) =
            (design.size(), numbering.neighbours(), numbering.neighbour_offsets());
        let mut scatter = Self {
            entries: zeros(neighbours, numbering.len()),
            places: vec![0; neighbours * numbering.len()],
            mean: vec![0.0; numbering.len()],
            samples: count as f64,
        };
        let pieces: Vec<(Range<usize>, &[u32])> = (design.runs(0..count))
            .flat_map(|(run, places)| {
                run.clone()
                    .step_by(PIECE)
                    .map(move |start| (start..run.end.min(start + PIECE), places))
            })
            .collect();
        let round = (ROUND / offsets.len().pow(2)).max(parallel::threads());
        for pieces in pieces.chunks(round) {
            observer.report("wavelet features", pieces[0].0.start, count)?;
            let sums = parallel::map(pieces, |(run, _)| moments(design, run.clone()));
            for ((_, places), sums) in pieces.iter().zip(sums) {
                scatter.add(places, &offsets, &sums);
            }
        }
        Ok(scatter)
    }

    /// Adds the [`moments`] of samples whose features have the numbers `places`.
    fn add(&mut self, places: &[u32], offsets: &[(usize, usize)], moments: &DMatrix<f64>) {
        let neighbours = self.entries.nrows();
        for (own, (&feature, &(from, _))) in places.iter().zip(offsets).enumerate() {
            let (feature, sums) = (feature as usize, moments.col(own));
            self.mean[feature] += sums[places.len()] / self.samples;
            let entries = &mut self.entries.col_mut(feature)[from..];
            let known = &mut self.places[feature * neighbours + from..];
            for ((&other, &(_, to)), sum) in places.iter().zip(offsets).zip(sums) {
                entries[to] += sum;
                known[to] = other;
            }
        }
    }

    /// μ, the mean of the features.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }
}

/// The sums of the products of features over a `run` of one cell, and below them their plain sums.
fn moments(design: &Design, run: Range<usize>) -> DMatrix<f64> {
    let size = design.per_sample();
    let mut features = DMatrix::from_element(size + 1, run.len(), 1.0);
    dispatch!(|_simd| for (place, column) in run.enumerate() {
        design.fill(column, &mut features.col_mut(place)[..size]);
    });
    let mut sums = zeros(size + 1, size);
    multiply_tile(&mut sums, false, &features, features.rows(0, size).t());
    sums
}

impl Operator<f64> for Scatter {
    fn size(&self) -> usize {
        self.mean.len()
    }

    fn apply(&self, vectors: &DMatrix<f64>) -> DMatrix<f64> {
        const ENTRIES_PER_JOB: usize = 1 << 16;
        let (rows, neighbours) = (vectors.nrows(), self.entries.nrows());
        let mut along_mean = vec![0.0; rows];
        for (feature, &mean) in self.mean.iter().enumerate() {
            add_scaled(&mut along_mean, self.samples * mean, vectors.col(feature));
        }
        let mut out = zeros(rows, self.size());
        let together = ENTRIES_PER_JOB.div_ceil(neighbours);
        parallel::chunks(out.as_mut_slice(), (rows, together), |feature, out| {
            let places = &self.places[feature * neighbours..][..neighbours];
            dispatch!(|_simd| combine_columns(vectors, places, self.entries.col(feature), out));
            add_scaled(out, -self.mean[feature], &along_mean);
        });
        out
    }
}
