//! Denoising and inpainting. An image is a C-ordered array of height, width and channels.

use kdict_image::{ImageView, Restoration};
use numpy::prelude::*;
use numpy::{PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;

use crate::arrays::{Object, Output};
use crate::error::{bad_parameter, refusal};
use crate::threads::run_interruptibly;

fn view<'a>(image: &'a PyReadonlyArray3<f32>) -> PyResult<ImageView<'a>> {
    ImageView::new(image.as_slice()?, [0, 1, 2].map(|axis| image.shape()[axis])).map_err(refusal)
}

fn named(method: &str) -> PyResult<Restoration> {
    match method {
        "groups" => Ok(Restoration::Groups),
        "ksvd" => Ok(Restoration::KSvd),
        _ => Err(bad_parameter("method", r#"expected "groups" or "ksvd""#)),
    }
}

/// The values without their noise.
#[pyfunction]
pub fn denoise<'py>(
    image: PyReadonlyArray3<'py, f32>,
    sigma: Option<f64>,
    method: &str,
    threads: usize,
) -> PyResult<Object<'py>> {
    let (py, view, method) = (image.py(), view(&image)?, named(method)?);
    let clean = run_interruptibly(py, threads, |it| kdict_image::denoise(view, sigma, method, it))?;
    clean.values.hand_over(py)
}

/// The values, with the `missing` pixels filled in.
#[pyfunction]
pub fn inpaint<'py>(
    image: PyReadonlyArray3<'py, f32>,
    missing: PyReadonlyArray2<'py, bool>,
    method: &str,
    threads: usize,
) -> PyResult<Object<'py>> {
    let (py, view, missing, method) =
        (image.py(), view(&image)?, missing.as_slice()?, named(method)?);
    run_interruptibly(py, threads, |it| kdict_image::inpaint(view, missing, method, it))?
        .hand_over(py)
}
