//! Tells noisy rings from crosses with no tuning, on pixels and on image features.

use kdict_pipeline::{Auto, CrossValidation, Features};
use kernel_core::random::stream;
use kernel_core::{DMatrix, Result};
use rand::RngExt;

const SIDE: usize = 20;

fn main() -> Result<()> {
    let mut random = stream(0, 0);
    let labels: Vec<usize> = (0..200).map(|index| index % 2).collect();
    let mut images = DMatrix::<f64>::zeros(SIDE * SIDE, labels.len());
    for (mut image, &label) in images.column_iter_mut().zip(&labels) {
        let centre: [f64; 2] = [random.random_range(5.0..15.0), random.random_range(5.0..15.0)];
        for (pixel, value) in image.iter_mut().enumerate() {
            let (x, y) = ((pixel % SIDE) as f64 - centre[0], (pixel / SIDE) as f64 - centre[1]);
            let ring = (x.hypot(y) - 3.5).abs() < 0.7;
            let cross = x.abs().min(y.abs()) < 0.8 && x.hypot(y) < 5.0;
            *value = f64::from([ring, cross][label]) + random.random_range(-0.3..0.3);
        }
    }

    for features in [Features::Pixels, Features::Oriented] {
        let auto = Auto { features: Some(features), ..Auto::default().image(SIDE, SIDE) };
        let scores = CrossValidation::new(5).run(&images, &labels, |training, labels, test| {
            auto.fit(training, labels)?.predictor.predict(test)
        })?;
        println!("{features:?}: {:.1}% right", 100.0 * scores.mean());
    }
    println!("{:#?}", Auto::default().image(SIDE, SIDE).fit(&images, &labels)?.choices);
    Ok(())
}
