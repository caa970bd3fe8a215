//! The noise level of an image, from the image alone (after Ponomarenko and others 2007).
//!
//! White noise has the same variance at every frequency, and a flat patch has little else at the
//! high ones. The low frequencies choose the flat patches and the high ones give the level, so the
//! choice does not favour patches whose noise happens to be weak.

use kdict::overcomplete_dct;
use kernel_core::linalg::product;
use kernel_core::simd::dot;
use kernel_core::{Columns, DMatrix, Result};

use super::planes::Colours;
use crate::{ImageView, Patches};

const SIDE: usize = 8;
/// The frequencies from this one on are the high ones.
const HIGH: usize = 48;
/// With this many patches, the level is known to about one per cent.
const PATCHES: usize = 30_000;
/// A patch is flat if its low frequencies are at most this many times as strong as the noise.
const FLAT: f64 = 1.1;
/// This many of the flattest patches count, even if they are not flat.
const FEWEST_PATCHES: usize = 150;

/// The standard deviation of the noise in each plane, in the image's units.
pub(super) fn levels(image: ImageView, colours: &Colours) -> Result<Vec<f64>> {
    let patches = Patches::new(SIDE).sample(image, PATCHES * 3 / image.channels.max(3), 0)?;
    let noisy = unclipped(&patches, image.channels);
    let cosines = overcomplete_dct(&[SIDE, SIDE], SIDE * SIDE)?.cast::<f32>();
    let level = |plane: usize| {
        let pixels =
            noisy.iter().flat_map(|&patch| patches.col(patch).chunks_exact(image.channels));
        let values = pixels.map(|pixel| colours.value(pixel, plane)).collect();
        let own = DMatrix::from_vec(SIDE * SIDE, noisy.len(), values);
        variance(&product(cosines.t(), &own)).sqrt() * colours.units[plane]
    };
    Ok((0..image.channels).map(level).collect())
}

/// The patches that show the noise in full, or all if those are few. A plain border has none, and
/// where the image saturates some is cut off.
fn unclipped(patches: &DMatrix<f32>, channels: usize) -> Vec<usize> {
    let range = |channel: usize| {
        let values = patches.as_slice()[channel..].iter().step_by(channels);
        values.fold((f32::MAX, f32::MIN), |(low, high), &it| (low.min(it), high.max(it)))
    };
    let ranges: Vec<_> = (0..channels).map(range).collect();
    let shows_noise = |&patch: &usize| {
        let values = patches.col(patch);
        let is_clipped =
            |&(&it, &(low, high)): &(&f32, &(f32, f32))| low < high && (it == low || it == high);
        let clipped = values.iter().zip(ranges.iter().cycle()).filter(is_clipped).count();
        // A patch that touches a plain area has a plain row or column at its edge.
        let pixel = |at: usize| &values[at * channels..][..channels];
        let edges = [(0, 1), (0, SIDE), (SIDE - 1, SIDE), (SIDE * (SIDE - 1), 1)];
        let is_plain = |(first, step)| (1..SIDE).all(|k| pixel(first + k * step) == pixel(first));
        clipped < 2 * channels && !edges.into_iter().any(is_plain)
    };
    let kept: Vec<usize> = (0..patches.ncols()).filter(shows_noise).collect();
    if kept.len() < FEWEST_PATCHES { (0..patches.ncols()).collect() } else { kept }
}

/// The mean square of the high frequencies in the flat patches, given a spectrum for each patch.
fn variance(spectra: &DMatrix<f32>) -> f64 {
    let power = |values: &[f32]| f64::from(dot(values, values)) / values.len() as f64;
    let powers =
        |patch: usize| (power(&spectra.col(patch)[1..HIGH]), power(&spectra.col(patch)[HIGH..]));
    let mut patches: Vec<(f64, f64)> = (0..spectra.ncols()).map(powers).collect();
    patches.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut sum, mut variance) = (0.0, 0.0);
    for (count, (low, high)) in (1..).zip(patches) {
        sum += high;
        if count <= FEWEST_PATCHES || low <= FLAT * sum / count as f64 {
            variance = sum / count as f64;
        }
    }
    variance
}
