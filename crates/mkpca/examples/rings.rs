//! Two noisy rings: kernel PCA denoises them, and MKPCA shows their variance at four scales.

use mkpca::kernel_core::{DMatrix, Gaussian, Wavelet};
use mkpca::{KernelPca, Mkpca};

const COUNT: usize = 2000;

/// Even samples lie on the inner ring, and odd ones on the outer.
fn radius(index: usize) -> f64 {
    [0.3, 1.0][index % 2]
}

fn rings(noise: f64) -> DMatrix<f64> {
    DMatrix::from_fn(2, COUNT, |axis, index| {
        let (angle, wobble) = (index as f64, (index.pow(2) as f64).sin());
        (radius(index) + noise * wobble) * [angle.cos(), angle.sin()][axis]
    })
}

fn distance_from_rings(points: &DMatrix<f64>) -> f64 {
    (0..COUNT).map(|index| (points.column(index).norm() - radius(index)).abs()).sum::<f64>()
        / COUNT as f64
}

fn main() -> mkpca::Result<()> {
    let (train, noisy) = (rings(0.02), rings(0.15));

    let model = KernelPca::new(Gaussian::with_width(0.1)).components(24).fit(&train)?;
    let denoised = model.inverse_transform(&model.transform(&noisy)?)?;
    println!("kernel PCA ({})", model.method());
    println!("  mean distance from the rings: {:.3}", distance_from_rings(&noisy));
    println!("  after denoising:              {:.3}", distance_from_rings(&denoised));

    for level in Mkpca::new(Wavelet::daubechies(4)?).components(4).fit(&train)?.levels() {
        let shares = level.explained_variance_ratio();
        println!("level {:2} ({}): shares of variance {shares:.2?}", level.level(), level.method());
    }
    Ok(())
}
