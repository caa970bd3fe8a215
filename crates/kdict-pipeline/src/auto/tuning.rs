//! Every tuned number of the default model.

use super::metric::{Criterion, View};
use crate::encode::Style;

// Validation.

/// Up to this many rows, each is held out in one of [`FOLDS`] folds. Past it, one fold is enough.
pub const CROSS_FITTED_ROWS: usize = 3000;
pub const FOLDS: usize = 3;
/// A single fold has at most this many rows, and this many scores.
pub const MOST_HELD_OUT: (usize, usize) = (3000, 1_500_000);
/// Where trained atoms are likely to win, it is at most one of this many parts.
pub const SMALL_FOLD: usize = 8;
/// With fewer rows than this beyond the first of each class, tuning would follow noise.
pub const SCARCE_ROWS: usize = 30;
/// Past this many rows, or scores of small classes, candidates are first tried on a subsample of the second size.
pub const SCREENING_ROWS: (usize, usize) = (6000, 2400);
pub const SCREENING_SCORES: (usize, usize) = (200_000, 600);
/// On up to this many rows a learned metric is uncertain, so one plain width competes too.
pub const SMALL_TABLE: usize = 1500;
/// A class in a subsample should have about this many rows, or it tells little about settings.
pub const USEFUL_CLASS: usize = 12;
/// Encodings and preprocessing steps are fitted to this many rows.
pub const ENCODED_ROWS: usize = 50_000;
pub const PREPROCESSED_ROWS: usize = 10_000;
/// A training row gets the effects of its categories from all but one of this many parts.
pub const EFFECT_PARTS: usize = 5;

// The mix.

/// How hard the members' weights are pulled towards equal, and the link towards its default.
pub const WEIGHT_PULL: f64 = 0.4;
pub const LINK_PULL: f64 = 0.5;
/// The default link's straight part, logarithm and softness.
pub const LINK: [f64; 3] = [1.65, 0.6, 0.08];
/// A member with less weight is dropped: in the end, and after screening, where it costs more.
pub const LEAST_WEIGHT: f64 = 0.06;
pub const LEAST_SCREENED_WEIGHT: f64 = 0.12;
/// A kernel model of more numbers than this slows each prediction, and needs the second weight.
pub const HEAVY: (usize, f64) = (2_000_000, 0.15);
/// Held-out logits this close count as a tie, so that rounding cannot pass for skill.
pub const TIE: f64 = 0.02;
/// In validation no row weighs more than this quantile of its class, so that one row with many
/// copies cannot decide the figure.
pub const HEAVIEST_QUANTILE: f64 = 0.9;

// Learned metrics.

pub const SMOOTH: View = View {
    name: "smooth",
    style: Style::Smooth,
    is_rough: false,
    criterion: Criterion::Evidence,
    column_pull: 1.0,
    rotation_pull: None,
    widest: usize::MAX,
};
pub const ROUGH: View = View {
    name: "rough",
    style: Style::Ranks,
    is_rough: true,
    criterion: Criterion::HeldOut,
    column_pull: 3.0,
    rotation_pull: None,
    widest: 600,
};
pub const ROTATED: View = View {
    name: "rotated",
    rotation_pull: Some(30.0),
    style: Style::Smooth,
    is_rough: false,
    widest: 128,
    ..ROUGH
};
/// Steps, and rows in each, for a whole metric and for a scale and a ridge alone. Steps on
/// part of the rows are noisier, so there are then twice as many.
pub const METRIC_STEPS: (usize, usize) = (24, 600);
pub const QUICK_STEPS: (usize, usize) = (8, 200);
/// The first step's length in the logarithm of a weight.
pub const RATE: f64 = 0.33;
/// A metric sees at most this many rows, and this many values.
pub const METRIC_POOL: (usize, usize) = (8000, 4_000_000);
/// How hard a category's weight is pulled towards its column's, and the columns' own units
/// towards counting wholly or not at all.
pub const CATEGORY_PULL: f64 = 2.0;
pub const UNIT_PULL: f64 = 4.0;
/// Columns may share a unit if there are this many, and probably do if this share of their
/// spreads lies within this factor of the median.
pub const SHARED_UNIT: (usize, f64, f64) = (12, 0.8, 2.0);
/// The logarithms of the scales to start from, in units of the typical distance. Fine structure
/// gives no gradient from a coarse start, so the last two are much finer.
pub const START_SCALES: [f64; 4] = [-0.5, 1.0, 3.0, 4.5];
/// Another start replaces the first if its error is at most this share.
pub const CLEARLY_BETTER: f64 = 0.95;
/// The ridge to start from, as a multiple of k(x, x), and the least that single precision bears.
pub const START_RIDGE: f64 = 0.1;
pub const LEAST_RIDGE: f64 = 2e-5;
/// So few rows that nothing is tuned are best smoothed a little more.
pub const SCARCE_RIDGE: f64 = 0.3;

// A kernel of one width.

/// The rows that the search sees.
pub const SEARCHED_ROWS: usize = 1000;
/// Cell sizes are tried that give about this many cells along a side, the likeliest first.
pub const CELLS_PER_SIDE: [f64; 5] = [8.0, 16.0, 11.0, 5.5, 4.0];
/// Pixels must beat image features by this factor.
pub const PIXEL_HANDICAP: f64 = 1.15;
/// Learned features must beat the others by this, since they make a kernel model much larger. For
/// trained atoms alone they may fall behind, since they gain more from the images that the search omits.
pub const PATCH_HANDICAP: f64 = 1.1;
pub const ATOMS_HANDICAP: f64 = 0.8;
/// They are learned from this many images, if those have at least this many pixels a side.
pub const PATCHED_IMAGES: usize = 600;
pub const PATCHED_SIDE: usize = 12;
/// Tables start from these widths, in doublings of the default. Images have a known scale.
pub const START_OCTAVES: [i32; 5] = [0, -2, -5, -8, 3];

// Kernel ridge.

/// Past this many rows, landmarks are much quicker than the exact fit and about as good.
pub const EXACT_ROWS: usize = 10_000;
/// Mirror images are added while that leaves at most this many.
pub const MIRRORED_ROWS: usize = 16_000;
pub const LANDMARKS: usize = 4000;
/// Single precision halves the time of a large solve, where the ridge is at least this per row.
pub const SINGLE_PRECISION: (usize, f64) = (300, 1e-6);

// Trained atoms.

/// They compete from this many rows.
pub const ATOM_ROWS: usize = 400;
/// They replace the mix unless their held-out squared error is this many times its own: on a table,
/// and on images, where kernel ridge takes a hundred times their space.
pub const ATOMS_LEEWAY: [f64; 2] = [1.01, 1.08];
/// For them, images are copied while that leaves at most this many.
pub const COPIED_ROWS: usize = 40_000;
/// A mirror counts as a symmetry if it raises the held-out loss by at most this factor.
pub const MIRROR_LEEWAY: f64 = 1.07;
/// A shift is this many times shorter than an image's side.
pub const SHIFTS_PER_SIDE: usize = 32;

// Levels and wavelets.

/// A sum over levels is tried on tables whose rows give up to this many numbers.
pub const FEW_COLUMNS: usize = 12;
/// Wavelets are tried from this many rows, and may spare the others from the second number.
pub const WAVELET_ROWS: usize = 100;
pub const WAVELETS_ALONE_ROWS: usize = 50_000;
/// A fold that is this many times smaller than the table is not worth a second fit.
pub const NEGLIGIBLE_FOLD: usize = 100;

// Other candidates.

/// The penalties that a linear model tries, falling.
pub const PENALTIES: [f64; 9] = [300.0, 60.0, 12.0, 2.5, 0.5, 0.1, 0.01, 1e-3, 1e-4];
/// A linear model has at most this many weights, and sees rows for this many multiplications.
pub const MOST_WEIGHTS: usize = 8000;
pub const LINEAR_WORK: usize = 20_000_000;
/// Class means are tried on images if the classes are no larger than this on average.
pub const SMALL_CLASS: usize = 25;
/// Class means allow for correlations among up to this many values.
pub const MOST_WHITENED: usize = 300;
/// The atoms per class that are tried under a residual rule, and the most in all.
pub const DICTIONARY_SIZES: [usize; 3] = [8, 32, 128];
pub const MOST_ATOMS: usize = 4000;
/// Each column's importance comes from up to this many rows, within about this many multiplications.
pub const IMPORTANCE: (usize, usize) = (128, 400_000_000);
