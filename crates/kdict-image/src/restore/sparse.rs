//! Passes that estimate each patch by itself, from its sparse code. Noise has unit variance here.

use kdict::sparse_pursuit::Encoder;
use kdict::{Coder, KSvd, Linear, overcomplete_dct};
use kernel_core::linalg::{multiply_tile, transposed, zeros};
use kernel_core::simd::{add_combination, sum};
use kernel_core::{Columns, DMatrix, Observer, Result, dispatch};

use super::planes::Planes;
use super::sweep::{Area, Progress, Sums, Sweep, Tile, Window};
use crate::{ImageView, Patches};

/// The side of the patches that a dictionary is learned for.
pub(super) const SIDE: usize = 8;
/// The side of the patches under the cosine transform, which is there for broad, faint shapes.
pub(super) const COSINE_SIDE: usize = 16;

/// How a dictionary is learned from the image itself, and used on it.
pub(super) struct Learning {
    pub(super) atoms: usize,
    /// The most patches that it is learned from.
    pub(super) patches: usize,
    pub(super) coder: Coder,
    /// Pixels between the patches that are restored.
    pub(super) step: usize,
}

impl Learning {
    /// K-SVD from the DCT, on patches of the first plane, less their means.
    fn learn(
        &self,
        planes: &Planes,
        missing: Option<&[bool]>,
        observer: &dyn Observer,
    ) -> Result<Encoder<f32>> {
        let sample = |image| Patches::new(SIDE).sample(image, self.patches, 0);
        let mut patches = sample(planes.view(0))?;
        let flags: Option<Vec<f32>> =
            missing.map(|it| it.iter().map(|&it| f32::from(!it)).collect());
        let known = flags
            .as_ref()
            .map(|values| sample(ImageView { values, ..planes.view(0) }))
            .transpose()?;
        let known: Option<Vec<bool>> =
            known.map(|flags| flags.iter().map(|&it| it > 0.0).collect());
        take_means(&mut patches);

        // The flat atom is left out, as the means are.
        let start = overcomplete_dct(&[SIDE, SIDE], self.atoms + 1)?.remove_column(0);
        let ksvd = KSvd::new(Linear).start_atoms(start).coder(self.coder);
        let model = ksvd.fit_masked(&patches, known.as_deref(), observer)?;
        self.coder.prepare(model.dictionary().blocks()[0].basis().samples())
    }

    /// Replaces each patch of `planes` by its reconstruction (Elad and Aharon 2006), from the pixels
    /// that are not `missing`. Those stay as they are.
    pub(super) fn restore(
        &self,
        planes: &mut Planes,
        missing: Option<&[bool]>,
        progress: &mut Progress,
    ) -> Result<()> {
        let encoder = self.learn(planes, missing, progress.observer)?;
        let sweep = Sweep { side: SIDE, step: self.step, search: 1, gain: 1.0, only: missing };
        let window = Window::new(SIDE);
        sweep.run(planes, progress, &|planes, tile| {
            let known: Option<Vec<bool>> = missing
                .map(|it| gather(it, planes.width, tile, SIDE).iter().map(|&it| !it).collect());
            let restore = |plane: &Vec<f32>| {
                let mut patches = patches_of(plane, planes.width, tile, SIDE);
                let means = take_means(&mut patches);
                let codes = encoder.encode_masked(&patches, known.as_deref())?;
                let mut sums = Sums::new(&tile.area);
                for (index, (code, mean)) in codes.iter().zip(means).enumerate() {
                    if known
                        .as_ref()
                        .is_some_and(|it| !it[index * SIDE * SIDE..][..SIDE * SIDE].contains(&true))
                    {
                        continue;
                    }
                    let (mut patch, (top, left)) = ([0.0; SIDE * SIDE], tile.corners[index]);
                    add_combination(
                        &mut patch,
                        code.terms().map(|(atom, it)| (it, encoder.atoms().col(atom))),
                    );
                    // Each atom lets some noise through.
                    let weight = 1.0 / (1 + code.atoms.len()) as f32;
                    dispatch!(|_simd| sums.add(
                        tile.area.index(top, left),
                        &patch,
                        mean,
                        weight,
                        &window
                    ));
                }
                Ok(sums)
            };
            planes.values.iter().map(restore).collect()
        })
    }
}

/// Moves `estimate` by `gain` towards the `noisy` planes without their small cosine coefficients.
pub(super) fn threshold_cosines(
    estimate: &mut Planes,
    noisy: &Planes,
    gain: f32,
    progress: &mut Progress,
) -> Result<()> {
    /// Noise alone passes this in under one coefficient in a hundred.
    const THRESHOLD: f32 = 2.7;
    const SIZE: usize = COSINE_SIDE * COSINE_SIDE;
    let cosines = overcomplete_dct(&[COSINE_SIDE, COSINE_SIDE], SIZE)?.cast::<f32>();
    let (rows, window) = (transposed(&cosines), Window::new(COSINE_SIDE));
    let sweep = Sweep { side: COSINE_SIDE, step: COSINE_SIDE / 4, search: 1, gain, only: None };
    sweep.run(estimate, progress, &|_, tile| {
        let restore = |plane: &Vec<f32>| {
            let mut patches = patches_of(plane, noisy.width, tile, COSINE_SIDE);
            let mut codes = zeros(SIZE, patches.ncols());
            multiply_tile(&mut codes, false, &rows, &patches);
            let mut counts = Vec::new();
            for code in codes.as_mut_slice().chunks_exact_mut(SIZE) {
                // The first coefficient is the mean, which always stays.
                code[1..]
                    .iter_mut()
                    .for_each(|it| *it = if it.abs() > THRESHOLD { *it } else { 0.0 });
                counts.push(1 + code[1..].iter().filter(|&&it| it != 0.0).count());
            }
            multiply_tile(&mut patches, false, &cosines, &codes);
            let mut sums = Sums::new(&tile.area);
            dispatch!(|_simd| for (index, &(top, left)) in tile.corners.iter().enumerate() {
                sums.add(
                    tile.area.index(top, left),
                    patches.col(index),
                    0.0,
                    1.0 / counts[index] as f32,
                    &window,
                );
            });
            sums
        };
        Ok(noisy.values.iter().map(restore).collect())
    })
}

/// The values of a tile's patches, one patch after another.
fn gather<V: Copy>(plane: &[V], width: usize, tile: &Tile, side: usize) -> Vec<V> {
    let mut values = Vec::with_capacity(tile.corners.len() * side * side);
    for &(top, left) in &tile.corners {
        let patch = Area { rows: top..top + side, columns: left..left + side };
        patch.lines(plane, width).for_each(|line| values.extend_from_slice(line));
    }
    values
}

fn patches_of(plane: &[f32], width: usize, tile: &Tile, side: usize) -> DMatrix<f32> {
    DMatrix::from_vec(side * side, tile.corners.len(), gather(plane, width, tile, side))
}

/// Takes each patch's mean out of it, and returns the means. Missing pixels hold a smooth guess, which
/// gives a better mean than the known ones alone.
fn take_means(patches: &mut DMatrix<f32>) -> Vec<f32> {
    let take = |patch: &mut [f32]| {
        let mean = sum(patch) / patch.len() as f32;
        patch.iter_mut().for_each(|value| *value -= mean);
        mean
    };
    patches.as_mut_slice().chunks_exact_mut(SIDE * SIDE).map(take).collect()
}
