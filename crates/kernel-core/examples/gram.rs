//! Gram matrices of a few kernels, and how well landmarks approximate one.

use kernel_core::{DMatrix, Gaussian, Landmarks, Normalised, Polynomial, Silent, Sum, gram};

fn main() -> kernel_core::Result<()> {
    // A spiral in the plane, a point to a column.
    let points = DMatrix::from_fn(2, 600, |axis, index| {
        let turn = index as f64 / 60.0;
        turn * if axis == 0 { turn.cos() } else { turn.sin() }
    });

    let mixed = Sum(Gaussian::with_width(2.0), Normalised(Polynomial::new(3).offset(1.0)));
    println!("a sum of kernels on three points:{:.3}", gram(&mixed, &points.columns(100, 3))?);

    let exact = gram(&Gaussian::default(), &points)?;
    for count in [5, 10, 20, 40] {
        let axes = Landmarks::new(count).fit(&Gaussian::default(), &points, 0, &Silent)?;
        let features = axes.project(&points)?;
        let error = (features.transpose() * &features - &exact).amax();
        println!("{count:>2} landmarks: largest error {error:.1e}");
    }
    Ok(())
}
