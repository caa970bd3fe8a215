//! Image features against a plain transcription of their definition.

use std::f64::consts::TAU;

use kdict_image::{ImageFeatures, ImageShape};
use kernel_core::random::stream;
use kernel_core::{Columns, DMatrix};
use rand::RngExt;

fn noise(pixels: usize, count: usize) -> DMatrix<f64> {
    let mut random = stream(1, 0);
    DMatrix::from_fn(pixels, count, |_, _| random.random())
}

/// The matrix of a Gaussian window or its derivative, at `outputs` places along `inputs` pixels.
fn window(inputs: usize, outputs: usize, deviation: f64, order: i32) -> DMatrix<f64> {
    let mut matrix = DMatrix::zeros(outputs, inputs);
    for output in 0..outputs {
        let centre = (output as f64 + 0.5) * inputs as f64 / outputs as f64 - 0.5;
        let taps: Vec<(usize, f64, f64)> = (-99..199)
            .map(|place| (place, (f64::from(place) - centre) / deviation))
            .filter(|(_, offset)| offset.abs() <= 2.5)
            .map(|(place, t)| {
                (place.clamp(0, inputs as i32 - 1) as usize, (-t * t / 2.0).exp(), t.powi(order))
            })
            .collect();
        let total: f64 = taps.iter().map(|tap| tap.1).sum();
        let mean: f64 = taps.iter().map(|tap| tap.1 * tap.2 / total).sum();
        for (place, height, shape) in taps {
            matrix[(output, place)] += height / total * if order == 0 { 1.0 } else { shape - mean };
        }
    }
    matrix
}

fn plain(image: &DMatrix<f64>, cell: usize) -> DMatrix<f64> {
    let (height, width) = image.shape();
    let filter = |plane: &DMatrix<f64>, (rows, columns), deviation, (down, across)| {
        window(height, rows, deviation, down)
            * plane
            * window(width, columns, deviation, across).transpose()
    };
    let image = image / (image.max() - image.min());
    let derivative = |scale, orders| filter(&image, image.shape(), scale, orders);
    let maps = [
        (derivative(0.5, (0, 1)), derivative(0.5, (1, 0)), 1.0),
        (derivative(1.2, (0, 1)), derivative(1.2, (1, 0)), 1.6),
        (derivative(1.0, (0, 2)) - derivative(1.0, (2, 0)), 2.0 * derivative(1.0, (1, 1)), 1.0),
    ];
    let mut features = Vec::new();
    for (x, y, pooling) in maps {
        let (side, mut pooled) = (pooling * cell as f64, Vec::<f64>::new());
        let cells = |length: usize| (length as f64 / side).round().max(1.0) as usize;
        let local = filter(&x.zip_map(&y, f64::hypot), image.shape(), 1.2, (0, 0));
        for direction in 0..8 {
            let response = x.zip_zip_map(&y, &local, |x, y, local| {
                let angle = y.atan2(x) - TAU * f64::from(direction) / 8.0;
                x.hypot(y) * (angle.cos() - angle.sin().abs()).max(0.0) / (local + 0.003)
            });
            pooled.extend(
                &filter(&response, (cells(height), cells(width)), side / 2.0, (0, 0)).transpose(),
            );
        }
        let total: f64 = pooled.iter().sum();
        features.extend(pooled.iter().map(|value| (value / total / 3.0).sqrt()));
    }
    DMatrix::from_vec(features.len(), 1, features)
}

#[test]
fn features_match_their_definition() {
    for (height, width, cell) in [(8, 8, 2), (13, 7, 3), (5, 21, 4), (2, 3, 3)] {
        let images = noise(height * width, 19);
        let features = ImageFeatures::new(height, width, cell).unwrap().transform(&images).unwrap();
        for index in [0, 15, 18] {
            let expected = plain(&DMatrix::from_row_slice(height, width, images.col(index)), cell);
            assert!((features.columns(index, 1) - expected).amax() < 1e-3, "{height}x{width}");
        }
    }
}

#[test]
fn features_ignore_brightness_contrast_and_other_images() {
    let (features, images) = (ImageFeatures::new(70, 50, 9).unwrap(), noise(3500, 18));
    let all = features.transform(&images).unwrap();
    assert_eq!(all.nrows(), features.outputs());
    assert_eq!(features.transform(&images.columns(17, 1)).unwrap().col(0), all.col(17));
    assert!((features.transform(&images.map(|it| 255.0 * it - 40.0)).unwrap() - all).amax() < 1e-3);
}

#[test]
fn a_blank_image_gives_zeros_and_a_single_row_works() {
    let features = ImageFeatures::new(1, 9, 2).unwrap();
    assert_eq!(features.transform(&DMatrix::from_element(9, 1, 3.0_f32)).unwrap().amax(), 0.0);
    assert!((features.transform(&noise(9, 1)).unwrap().norm() - 1.0).abs() < 1e-12);
}

#[test]
fn bad_shapes_are_refused_even_from_a_file() {
    for (height, width, cell) in [(0, 4, 2), (4, 4, 0), (4, 4, 5), (usize::MAX, 2, 2)] {
        assert!(ImageFeatures::new(height, width, cell).is_err());
    }
    assert!(ImageFeatures::new(4, 4, 2).unwrap().transform(&noise(15, 1)).is_err());
}

#[test]
fn colour_images_are_seen_through_their_grey() {
    let (grey, images) = (ImageFeatures::new(9, 7, 2).unwrap(), noise(3 * 63, 18));
    let means = DMatrix::from_fn(63, 18, |pixel, at| images.view((3 * pixel, at), (3, 1)).mean());
    let with = |channels| ImageFeatures::of(ImageShape { channels, ..grey.shape() }, 2);
    let colour = with(3).unwrap().transform(&images).unwrap();
    assert!((colour - grey.transform(&means).unwrap()).amax() < 1e-3);
    assert!(with(0).is_err());
    assert!(with(usize::MAX).unwrap().transform(&images).is_err());
}
