//! `kdict denoise` and `kdict inpaint`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use kdict_image::{ImageShape, ImageView, Restoration, denoise, inpaint};
use kdict_io::{Input, Picture};
use kdict_pipeline::rounded;

use crate::flags::{RunFlags, non_negative};
use crate::output::check_output;

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    Groups,
    Ksvd,
}

#[derive(Args)]
struct PictureFlags {
    /// A PNG, JPEG or PNM picture, in grey or colour, of 8 or 16 bits
    image: PathBuf,
    /// The picture to write, in the format of its ending
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// groups codes each patch over those like it; ksvd is the classic method
    #[arg(long, value_name = "NAME", default_value = "groups", ignore_case = true)]
    method: Method,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict denoise noisy.png -o clean.png
  kdict denoise photo.jpg --sigma 12 -o clean.png")]
pub struct Denoise {
    #[command(flatten)]
    picture: PictureFlags,
    /// The noise's standard deviation, where white is 255, or 65535 in 16 bits [default: estimated]
    #[arg(long, value_name = "S", value_parser = non_negative, allow_negative_numbers = true)]
    sigma: Option<f64>,
    #[command(flatten)]
    run: RunFlags,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict inpaint scratched.png --mask scratches.png -o whole.png
  kdict inpaint erased.png -o whole.png")]
pub struct Inpaint {
    #[command(flatten)]
    picture: PictureFlags,
    /// A picture of the same size: light where pixels are missing, and black or transparent
    /// elsewhere [default: the image's transparent pixels are missing]
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    #[command(flatten)]
    run: RunFlags,
}

impl PictureFlags {
    fn read(&self, other: Option<&Path>, run: &RunFlags) -> Result<Picture> {
        let inputs = Vec::from_iter(
            [Input::from_arg(&self.image)].into_iter().chain(other.map(Input::path)),
        );
        check_output(&self.output, &["png", "jpg", "jpeg"], &inputs)?;
        run.start_threads()?;
        Ok(Picture::read(Input::from_arg(&self.image))?)
    }

    fn method(&self) -> Restoration {
        match self.method {
            Method::Groups => Restoration::Groups,
            Method::Ksvd => Restoration::KSvd,
        }
    }

    fn name(&self) -> String {
        self.image.display().to_string()
    }
}

pub fn view(picture: &Picture) -> kernel_core::Result<ImageView<'_>> {
    let ImageShape { height, width, channels } = picture.shape;
    ImageView::new(&picture.values, [height, width, channels])
}

impl Denoise {
    pub fn run(self) -> Result<()> {
        let Self { picture: flags, sigma, run } = self;
        let picture = flags.read(None, &run)?;
        picture.check_output(&flags.output)?;
        let clean = denoise(view(&picture)?, sigma, flags.method(), &run.progress("denoising"))
            .with_context(|| flags.name())?;
        if sigma.is_none() {
            let (level, peak) = (rounded(clean.sigma), picture.depth.peak());
            run.note(format_args!(
                "the noise level is about {level} in {peak}; a larger --sigma smooths more"
            ));
        }
        Ok(Picture { values: clean.values, ..picture }.write(&flags.output)?)
    }
}

impl Inpaint {
    pub fn run(self) -> Result<()> {
        let Self { picture: flags, mask, run } = self;
        let mut picture = flags.read(mask.as_deref(), &run)?;
        let missing = match &mask {
            Some(path) => marked(path, picture.shape)?,
            None => {
                let lacking = || format!("{}: no pixel is transparent; add --mask", flags.name());
                let alpha = picture.alpha.take().with_context(lacking)?;
                let missing =
                    Vec::from_iter(alpha.iter().map(|&it| it < picture.depth.peak() / 2.0));
                ensure!(missing.contains(&true), lacking());
                missing
            }
        };
        picture.check_output(&flags.output)?;
        let values =
            inpaint(view(&picture)?, &missing, flags.method(), &run.progress("inpainting"))
                .with_context(|| flags.name())?;
        let count = missing.iter().filter(|&&it| it).count();
        run.note(format_args!("filled in {count} of {} pixels", missing.len()));
        Ok(Picture { values, ..picture }.write(&flags.output)?)
    }
}

/// The missing pixels: those over half as light as the mask's lightest. The threshold is relative
/// so that a mask of 0 and 1 works too.
fn marked(path: &Path, shape: ImageShape) -> Result<Vec<bool>> {
    let mask = Picture::read(Input::path(path))?;
    let (found, wanted) = (mask.shape.grey(), shape.grey());
    ensure!(found == wanted, "{}: the mask is {found}, and the image is {wanted}", path.display());
    let lightness = |(at, pixel): (usize, &[f32])| {
        pixel.iter().copied().fold(0.0, f32::max)
            * mask.alpha.as_ref().map_or(1.0, |alpha| alpha[at])
    };
    let levels = Vec::from_iter(mask.values.chunks(mask.shape.channels).enumerate().map(lightness));
    let most = levels.iter().copied().fold(0.0, f32::max);
    ensure!(most > 0.0, "{}: the mask is all black, so no pixel is missing", path.display());
    Ok(levels.iter().map(|&level| level > most / 2.0).collect())
}
