//! Which resolutions to score at, and their references.

use foldhash::HashMap;
use kernel_core::{Columns, DMatrix, View, parallel};

use super::Scaling;
use super::nearest::MOST_REFERENCES;
use super::resolution::Resolution;
use super::threshold::quantile;

/// The coarse resolution draws this many samples, and keeps the least isolated as references.
const COARSE_DRAWN: usize = 184;
const COARSE_KEPT: f32 = 0.6;
/// A sample's isolation is the distance within which this share of the samples lies. A cluster of
/// anomalies is isolated too, unless it is that large.
const NEIGHBOURHOOD: f32 = 0.25;

/// Related pairs are sought on this many samples, among the first so many numeric features.
const PAIR_SAMPLES: usize = 256;
const PAIR_FEATURES: usize = 1000;
/// With fewer samples, features look related by chance.
const FEWEST_PAIR_SAMPLES: usize = 50;
/// A feature follows another if sorting by that one shrinks its steps to this share.
const MOST_ROUGHNESS: f32 = 0.3;
/// Each pair costs about as much time as the coarse resolution.
const MOST_PAIRS: usize = 8;

/// What the other resolutions' scores are lowered by. The fine one is the most reliable, so another
/// should decide only when its score is much higher.
const COARSE_HANDICAP: f32 = 0.5;
const PAIR_HANDICAP: f32 = 2.0;

/// The distinct columns of a matrix, in order of first appearance.
pub(super) struct Distinct {
    pub samples: DMatrix<f32>,
    /// How often each occurs.
    pub counts: Vec<usize>,
}

impl Distinct {
    pub fn new(samples: &DMatrix<f32>) -> Self {
        let bits: Vec<u32> = samples.iter().map(|value| value.to_bits()).collect();
        let (mut places, mut firsts, mut counts) = (HashMap::default(), Vec::new(), Vec::new());
        for (index, sample) in bits.chunks_exact(samples.nrows()).enumerate() {
            let place = *places.entry(sample).or_insert(firsts.len());
            if place == firsts.len() {
                firsts.push(index);
                counts.push(0);
            }
            counts[place] += 1;
        }
        Self { samples: samples.gather(&firsts), counts }
    }

    fn first(&self, most: usize) -> View<'_, f32> {
        self.samples.columns(0, self.counts.len().min(most))
    }
}

/// Each resolution with its handicap, from scaled `samples` in random order.
pub(super) fn resolutions(
    samples: &DMatrix<f32>,
    distinct: &Distinct,
    scalings: &[Scaling],
    columns: &[usize],
) -> Vec<(Resolution, f32)> {
    let all: Vec<usize> = (0..samples.nrows()).collect();
    let fine =
        Resolution::new(all.clone(), distinct.first(MOST_REFERENCES).copied(), &distinct.counts);
    let core = least_isolated(distinct.first(COARSE_DRAWN), samples);
    let counts: Vec<usize> = core.iter().map(|&at| distinct.counts[at]).collect();
    let coarse = Resolution::new(all, distinct.samples.gather(&core), &counts);

    let pair = |features: [usize; 2]| {
        let distinct = Distinct::new(&samples.select_rows(&features));
        let references = distinct.first(PAIR_SAMPLES).copied();
        (Resolution::new(features.to_vec(), references, &distinct.counts), PAIR_HANDICAP)
    };
    let pairs = related_pairs(distinct.first(PAIR_SAMPLES), scalings, columns);
    [(fine, 0.0), (coarse, COARSE_HANDICAP)]
        .into_iter()
        .chain(pairs.into_iter().map(pair))
        .collect()
}

/// The indices of the `candidates` that lie most among the `samples`: at least two, if there are.
fn least_isolated(candidates: View<f32>, samples: &DMatrix<f32>) -> Vec<usize> {
    let probes = samples.columns(0, samples.ncols().min(COARSE_DRAWN)).transpose();
    let isolation = |candidate: usize| {
        let mut distances = vec![0.0; probes.nrows()];
        for (feature, own) in candidates.col(candidate).iter().enumerate() {
            let values = distances.iter_mut().zip(probes.col(feature));
            values.for_each(|(sum, value)| *sum += (value - own) * (value - own));
        }
        quantile(&mut distances, NEIGHBOURHOOD)
    };
    let isolations: Vec<f32> = parallel::map(0..candidates.ncols(), isolation);
    let most = quantile(&mut isolations.clone(), COARSE_KEPT);
    (0..isolations.len()).filter(|&at| isolations[at] <= most).collect()
}

/// The pairs of numeric features in which one most closely follows the other, along a line or any
/// curve. Among many unrelated features, a break in such a pair is too small to see otherwise.
fn related_pairs(samples: View<f32>, scalings: &[Scaling], columns: &[usize]) -> Vec<[usize; 2]> {
    let numeric = (0..scalings.len()).filter(|&at| scalings[at] != Scaling::INDICATOR);
    let numeric: Vec<usize> = numeric.take(PAIR_FEATURES).collect();
    if samples.ncols() < FEWEST_PAIR_SAMPLES || scalings.len() <= 2 {
        return Vec::new();
    }
    let samples = samples.select_rows(&numeric);
    // The sum of each feature's steps from one sample to the next.
    let steps = |order: &[usize]| {
        let mut sums = vec![0.0; numeric.len()];
        for pair in order.windows(2) {
            let values = samples.col(pair[0]).iter().zip(samples.col(pair[1]));
            sums.iter_mut().zip(values).for_each(|(sum, (a, b))| *sum += (a - b).abs());
        }
        sums
    };
    let unsorted: Vec<usize> = (0..samples.ncols()).collect();
    let by_chance = steps(&unsorted);
    let followers = |leader: usize| {
        let mut order = unsorted.clone();
        order.sort_by(|&a, &b| samples[(leader, a)].total_cmp(&samples[(leader, b)]));
        let roughness = steps(&order).into_iter().zip(&by_chance).map(|(sum, chance)| sum / chance);
        let pairs = roughness.zip(numeric.iter().map(|&follower| [numeric[leader], follower]));
        pairs
            .filter(|&(it, [a, b])| it < MOST_ROUGHNESS && columns[a] != columns[b])
            .collect::<Vec<_>>()
    };
    let mut candidates: Vec<_> =
        parallel::map(0..numeric.len(), followers).into_iter().flatten().collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));

    // A pair must bring in a feature that no closer pair watches.
    let mut pairs: Vec<[usize; 2]> = Vec::new();
    for (_, pair) in candidates {
        if pairs.len() < MOST_PAIRS && pair.iter().any(|it| !pairs.as_flattened().contains(it)) {
            pairs.push(pair);
        }
    }
    pairs
}
