//! Patches of pictures, as training data.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use kdict_image::{ImageShape, Patches};
use kdict_io::limits::MAX_VALUES;
use kdict_io::{Dataset, Input, Picture};
use kernel_core::DMatrix;

use crate::commands::restore::view;
use crate::flags::RunFlags;

/// The default of `--patches`.
const PATCHES: usize = 50_000;

/// Up to `count` patches of this `side`, shared evenly among the pictures at `path`, with white as 1.
/// They are in colour if any picture is, unless they are to be `grey`.
pub fn patches(
    path: &Path,
    side: usize,
    count: Option<usize>,
    seed: u64,
    grey: bool,
    run: &RunFlags,
) -> Result<Dataset> {
    let (files, progress) = (Picture::files(path)?, run.progress("reading"));
    let (pixels, mut drawn) = (side * side, Vec::new());
    let most = MAX_VALUES / (3 * pixels);
    let count = count.unwrap_or(PATCHES.min(most));
    ensure!(count <= most, "too many patches of this size; lower --patches to {most}");
    for (at, file) in files.iter().enumerate() {
        progress.message(format!("reading picture {} of {}", at + 1, files.len()));
        let share = count * (at + 1) / files.len() - count * at / files.len();
        if share > 0 {
            let picture = Picture::read(Input::from_arg(file))?;
            let own =
                Patches::new(side).sample(view(&picture)?, share, seed.wrapping_add(at as u64));
            drawn.push(own.with_context(|| file.display().to_string())? / picture.depth.peak());
        }
    }
    let channels = if grey || drawn.iter().all(|it| it.nrows() == pixels) { 1 } else { 3 };
    let mut values = Vec::new();
    for own in &drawn {
        for pixel in own.as_slice().chunks(own.nrows() / pixels) {
            let mean = pixel.iter().sum::<f32>() / pixel.len() as f32;
            let is_kept = pixel.len() == channels;
            values
                .extend((0..channels).map(|at| f64::from(if is_kept { pixel[at] } else { mean })));
        }
    }
    let shape = ImageShape { height: side, width: side, channels };
    Ok(Dataset::of_images(
        DMatrix::from_vec(shape.values(), values.len() / shape.values(), values),
        shape,
    ))
}
