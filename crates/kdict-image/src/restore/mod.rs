//! Removing noise from an image, and filling in its missing pixels.
//!
//! The tuned numbers here were chosen by the mean PSNR on eight of scikit-image's photographs.

mod denoise;
mod groups;
mod inpaint;
mod matching;
mod noise;
mod planes;
mod ridge;
mod smooth;
mod sparse;
mod sweep;

pub use denoise::{Denoised, denoise, noise_level};
pub use inpaint::inpaint;

/// How an image is restored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Restoration {
    /// From a first estimate, each patch is coded several times over the patches that are like it.
    #[default]
    Groups,
    /// Each patch is coded once, over a dictionary that K-SVD learns from the image (Elad and Aharon
    /// 2006; Mairal, Elad and Sapiro 2008).
    KSvd,
}
