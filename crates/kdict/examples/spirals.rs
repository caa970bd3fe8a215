//! Tells three spirals apart, which a linear dictionary cannot.

use kdict::{DMatrix, Gaussian, KSvd, Linear, Nldd};

/// Points along three interleaved spirals, starting `offset` steps out.
fn spirals(offset: f64) -> (DMatrix<f64>, Vec<usize>) {
    let labels: Vec<usize> = (0..600).map(|index| index % 3).collect();
    let points = DMatrix::from_fn(2, 600, |axis, index| {
        let radius = 0.5 + ((index / 3) as f64 + offset) / 40.0;
        let angle = 1.5 * radius + labels[index] as f64 * std::f64::consts::TAU / 3.0;
        radius * if axis == 0 { angle.cos() } else { angle.sin() }
    });
    (points, labels)
}

fn main() -> kdict::Result<()> {
    let ((x, labels), (unseen, truth)) = (spirals(0.0), spirals(0.5));
    let percent = |found: Vec<usize>| found.iter().zip(&truth).filter(|(a, b)| a == b).count() / 6;

    let linear = KSvd::new(Linear).atoms(40).fit_classes(&x, &labels)?;
    println!("K-SVD: {}% correct", percent(linear.predict(&unseen)?));

    let nldd = Nldd::new(Gaussian::with_width(1.0)).atoms_per_class(40).fit(&x, &labels)?;
    println!("NLDD:  {}% correct", percent(nldd.predict(&unseen)?));
    println!("its objective's terms at the end: {:.3?}", nldd.history().last());
    Ok(())
}
