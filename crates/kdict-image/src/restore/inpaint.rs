//! Filling in missing pixels. Each plane is scaled to unit variance.

use kdict::Pursuit;
use kernel_core::{Observer, Result, check};

use super::groups::Grouping;
use super::planes::{Colours, Planes};
use super::sparse::{Learning, SIDE};
use super::sweep::Progress;
use super::{Restoration, smooth};
use crate::ImageView;

/// Many passes on a wide grid do better than a few on a close one, in the same time.
const PASSES: usize = 24;
/// The error of the guess is taken for noise, whose level falls from the first of these to the second.
const LEVELS: (f32, f32) = (0.3, 0.07);
/// The known pixels stay fixed, which slows the missing ones. A gain of 2 makes up for that.
const PASS: Grouping = Grouping {
    side: SIDE,
    size: 32,
    step: 7,
    ridge: 1.0,
    compared: 0.0,
    coded: 0.0,
    mixed: 0.0,
    gain: 2.0,
};
/// Under K-SVD, the residual at which a patch's known pixels count as fitted.
const TOLERANCE: f64 = 0.6;

/// Fills in the pixels that are `missing`, which has a flag for each pixel, row after row. Their
/// values may be anything, and all other pixels come back unchanged. An image of under 8 rows or
/// columns holds no patch, and is filled smoothly.
///
/// # Errors
/// [`Error`](kernel_core::Error)'s `Shape` for a wrong number of flags, `NotFinite` for a known
/// pixel, `Cancelled`, and `Setting` if no pixel is known or for more than 64 channels.
pub fn inpaint(
    image: ImageView,
    missing: &[bool],
    method: Restoration,
    observer: &dyn Observer,
) -> Result<Vec<f32>> {
    check::size(
        "flags in the mask, one for each pixel",
        image.height * image.width,
        missing.len(),
    )?;
    let colours = Colours::of(image, Some(missing))?;
    let mut planes = colours.split(image);
    let has_patches = |planes: &Planes| planes.height.min(planes.width) >= SIDE;
    smooth::fill(&mut planes, missing, &|coarse, holes| match method {
        Restoration::Groups if has_patches(coarse) => {
            by_groups(coarse, holes, "filling wide holes", observer)
        }
        _ => Ok(()),
    })?;
    match method {
        _ if !has_patches(&planes) || !missing.contains(&true) => {}
        Restoration::Groups => by_groups(&mut planes, missing, "inpainting", observer)?,
        Restoration::KSvd => {
            let coder = Pursuit::atoms(8).tolerance(TOLERANCE).into();
            let learning = Learning { atoms: 255, patches: 10_000, coder, step: 1 };
            learning.restore(
                &mut planes,
                Some(missing),
                &mut Progress::new(observer, "inpainting", 1),
            )?;
        }
    }
    let mut values = colours.join(&planes);
    let pixels =
        values.chunks_exact_mut(image.channels).zip(image.values.chunks_exact(image.channels));
    pixels.zip(missing).filter(|it| !it.1).for_each(|((out, given), _)| out.copy_from_slice(given));
    Ok(values)
}

fn by_groups(
    estimate: &mut Planes,
    missing: &[bool],
    stage: &'static str,
    observer: &dyn Observer,
) -> Result<()> {
    let progress = &mut Progress::new(observer, stage, PASSES);
    (0..PASSES).try_for_each(|pass| {
        let level = LEVELS.0 * (LEVELS.1 / LEVELS.0).powf(pass as f32 / (PASSES - 1) as f32);
        Grouping { ridge: level * level, ..PASS }.run(estimate, None, Some(missing), progress)
    })
}
