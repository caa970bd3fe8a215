//! Image features against a plain transcription of their definition.

use std::f64::consts::TAU;

use kdict_pipeline::ImageFeatures;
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
        let mut total = 0.0;
        for place in (-99..199).filter(|&it| (f64::from(it) - centre).abs() <= 2.5 * deviation) {
            let offset = (f64::from(place) - centre) / deviation;
            let height = (-offset * offset / 2.0).exp();
            matrix[(output, place.clamp(0, inputs as i32 - 1) as usize)] +=
                height * offset.powi(order);
            total += height;
        }
        matrix.row_mut(output).unscale_mut(total);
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
    let cells = |side: usize| (side as f64 / cell as f64).round().max(1.0) as usize;
    let (image, mut features) = (image / (image.max() - image.min()), Vec::new());
    for scale in [0.5, 1.2] {
        let [dx, dy] = [(0, 1), (1, 0)].map(|orders| filter(&image, image.shape(), scale, orders));
        let local = filter(&dx.zip_map(&dy, f64::hypot), image.shape(), 1.2, (0, 0));
        for direction in 0..8 {
            let response = dx.zip_zip_map(&dy, &local, |x, y, local| {
                let angle = y.atan2(x) - TAU * f64::from(direction) / 8.0;
                x.hypot(y) * (angle.cos() - angle.sin().abs()).max(0.0) / (local + 0.003)
            });
            let pooled =
                filter(&response, (cells(height), cells(width)), cell as f64 / 2.0, (0, 0));
            features.extend(pooled.transpose().iter().map(|value| value.sqrt()));
        }
    }
    DMatrix::from_vec(features.len(), 1, features).normalize()
}

#[test]
fn features_match_their_definition() {
    for (height, width, cell) in [(8, 8, 2), (13, 7, 3), (5, 21, 4), (2, 3, 3)] {
        let images = noise(height * width, 19);
        let features = ImageFeatures::new(height, width, cell).unwrap().transform(&images).unwrap();
        for index in [0, 15, 18] {
            let expected = plain(&DMatrix::from_row_slice(height, width, images.col(index)), cell);
            assert!((features.columns(index, 1) - expected).amax() < 1e-4, "{height}x{width}");
        }
    }
}

#[test]
fn features_ignore_brightness_contrast_and_other_images() {
    let (features, images) = (ImageFeatures::new(70, 50, 9).unwrap(), noise(3500, 18));
    let all = features.transform(&images).unwrap();
    assert_eq!(all.nrows(), features.outputs());
    assert_eq!(features.transform(&images.columns(17, 1)).unwrap().col(0), all.col(17));
    assert!((features.transform(&images.map(|it| 255.0 * it - 40.0)).unwrap() - all).amax() < 1e-4);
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
    assert!(serde_json::from_str::<ImageFeatures>(r#"{"height":4,"width":4,"cell":0}"#).is_err());
}
