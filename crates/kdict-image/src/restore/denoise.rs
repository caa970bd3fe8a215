//! Removing white noise. The planes are scaled so that it has unit variance.

use kdict::Pursuit;
use kernel_core::{Error, Observer, Result, check};

use super::groups::Grouping;
use super::planes::{Colours, Planes};
use super::sparse::{COSINE_SIDE, Learning, SIDE, threshold_cosines};
use super::sweep::Progress;
use super::{Restoration, noise};
use crate::ImageView;

/// Less noise than this share of the contrast is the rounding of `f32`.
const LEAST_NOISE: f64 = 1e-6;
/// A patch is coded until its residual is this long, which noise alone seldom passes.
const TOLERANCE: f64 = 1.13 * SIDE as f64;
/// The cosine transform's share of the first estimate. The learned dictionary has the rest.
const COSINE_SHARE: f32 = 0.6;

/// Large groups of large patches find the broad shapes first. Small patches then bring back the
/// detail, from an image in which part of the noise is gone.
const PASSES: [Grouping; 3] = {
    let pass = Grouping {
        side: 6,
        size: 32,
        step: 5,
        ridge: 0.36,
        compared: 0.3,
        coded: 0.0,
        mixed: 0.5,
        gain: 1.0,
    };
    [
        Grouping { side: 8, size: 64, step: 6, ridge: 0.45, compared: 0.0, mixed: 1.0, ..pass },
        pass,
        Grouping { size: 48, step: 3, ridge: 0.58, coded: 0.06, mixed: 0.6, gain: 1.3, ..pass },
    ]
};

/// What [`denoise`] returns.
#[derive(Clone, Debug, PartialEq)]
pub struct Denoised {
    /// The image, in the layout and units of the given one. Values are not clipped to its range.
    pub values: Vec<f32>,
    /// The noise level that was given, or else estimated.
    pub sigma: f64,
}

/// Removes white noise, whose standard deviation is `sigma` in the image's units. With `None` it is
/// estimated, for brightness and for colour apart.
///
/// ```
/// use kdict_image::{ImageView, Restoration, denoise};
/// use kernel_core::Silent;
///
/// // Grey at 100, with an error of 3 up or down.
/// let noisy: Vec<f32> = (0..1024_u32).map(|at| 97.0 + (at.pow(3) % 1031 % 2 * 6) as f32).collect();
/// let image = ImageView::new(&noisy, [32, 32, 1])?;
/// let clean = denoise(image, None, Restoration::Groups, &Silent)?;
/// assert!(clean.values.iter().all(|value| (value - 100.0).abs() < 1.5));
/// # Ok::<(), kernel_core::Error>(())
/// ```
///
/// # Errors
/// [`Error::NotFinite`] for a pixel, [`Error::Cancelled`], and [`Error::Setting`] for a negative
/// `sigma`, more than 64 channels, or a height or width under 16.
pub fn denoise(
    image: ImageView,
    sigma: Option<f64>,
    method: Restoration,
    observer: &dyn Observer,
) -> Result<Denoised> {
    check::non_negative("sigma", sigma.unwrap_or(0.0))?;
    let mut colours = checked_colours(image)?;
    let levels = match sigma {
        Some(sigma) => vec![sigma; image.channels],
        None => noise::levels(image, &colours)?,
    };
    let (sigma, least) =
        (sigma.unwrap_or_else(|| overall(&levels)), LEAST_NOISE * colours.contrast);
    if sigma <= least || colours.contrast == 0.0 {
        return Ok(Denoised { values: image.values.to_vec(), sigma });
    }
    colours.units = levels.iter().map(|level| level.max(least)).collect();
    let mut planes = colours.split(image);
    match method {
        Restoration::Groups => by_groups(&mut planes, observer)?,
        Restoration::KSvd => {
            let coder = Pursuit::within(TOLERANCE).into();
            let learning = Learning { atoms: 255, patches: 40_000, coder, step: 1 };
            learning.restore(&mut planes, None, &mut Progress::new(observer, "denoising", 1))?;
        }
    }
    Ok(Denoised { values: colours.join(&planes), sigma })
}

fn by_groups(estimate: &mut Planes, observer: &dyn Observer) -> Result<()> {
    let progress = &mut Progress::new(observer, "denoising", 2 + PASSES.len());
    let noisy = estimate.clone();
    // The first estimate only guides the groups, so a small dictionary and short codes will do.
    let coder = Pursuit::atoms(24).tolerance(TOLERANCE).into();
    Learning { atoms: 96, patches: 8_000, coder, step: 2 }.restore(estimate, None, progress)?;
    threshold_cosines(estimate, &noisy, COSINE_SHARE, progress)?;
    PASSES.iter().try_for_each(|pass| pass.run(estimate, Some(&noisy), None, progress))
}

/// The standard deviation of the white noise in `image`, in its units, as [`denoise`] estimates it.
///
/// # Errors
/// As [`denoise`].
pub fn noise_level(image: ImageView) -> Result<f64> {
    Ok(overall(&noise::levels(image, &checked_colours(image)?)?))
}

fn checked_colours(image: ImageView) -> Result<Colours> {
    if image.height.min(image.width) < COSINE_SIDE {
        let (size, least) = (format!("{}x{}", image.height, image.width), COSINE_SIDE);
        return Err(Error::setting("the image's size", size, format!("at least {least}x{least}")));
    }
    Colours::of(image, None)
}

/// The root of the mean variance.
fn overall(levels: &[f64]) -> f64 {
    (levels.iter().map(|level| level * level).sum::<f64>() / levels.len() as f64).sqrt()
}
