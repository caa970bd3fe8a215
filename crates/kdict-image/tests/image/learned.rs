//! Learned features against a plain transcription of their definition.

use std::ops::ControlFlow;

use kdict_image::{ImageFeatures, ImageShape, PatchFeatures, PatchLayer, PatchLearner, PatchParts};
use kernel_core::random::stream;
use kernel_core::{Columns, DMatrix, Error};
use rand::RngExt;

/// A matrix for each channel.
type Planes = Vec<DMatrix<f64>>;

fn noise(values: usize, count: usize) -> DMatrix<f64> {
    let mut random = stream(1, 0);
    DMatrix::from_fn(values, count, |_, _| random.random())
}

fn fitted(height: usize, width: usize, channels: usize) -> (PatchFeatures, DMatrix<f64>) {
    let images = noise(height * width * channels, 70);
    let learner = PatchLearner::new(ImageShape { height, width, channels });
    (learner.fit(&images.columns(0, 8)).unwrap(), images)
}

/// Weighted means on a grid of `size`. `weight` takes a gap and the outputs' spacing, in inputs.
fn resampled(planes: &Planes, size: (usize, usize), weight: fn(f64, f64) -> f64) -> Planes {
    let along = |inputs: usize, outputs: usize| {
        let spacing = inputs as f64 / outputs as f64;
        let gap =
            |output: usize, input: usize| input as f64 + 0.5 - (output as f64 + 0.5) * spacing;
        let mut all =
            DMatrix::from_fn(outputs, inputs, |to, from| weight(gap(to, from).abs(), spacing));
        all.row_iter_mut().for_each(|mut row| row /= row.sum());
        all
    };
    let (down, across) = (along(planes[0].nrows(), size.0), along(planes[0].ncols(), size.1));
    planes.iter().map(|plane| &down * plane * across.transpose()).collect()
}

fn pooled(planes: &Planes, cells: usize) -> Planes {
    let window =
        |gap: f64, cell: f64| f64::from(gap < 1.5 * cell) * (-2.0 * (gap / cell).powi(2)).exp();
    resampled(planes, (cells, cells), window)
}

fn plain_layer(
    layer: &PatchLayer,
    planes: &Planes,
    side: usize,
    centred: bool,
    cells: usize,
) -> Planes {
    let (rows, columns) = (planes[0].nrows() + 1 - side, planes[0].ncols() + 1 - side);
    let (filters, atoms) = (layer.filters.map(f64::from), layer.filters.nrows());
    let mut responses = vec![DMatrix::zeros(rows, columns); 2 * atoms];
    for place in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let parts = planes.iter().map(|plane| plane.view(place, (side, side)).transpose());
        let values = Vec::from_iter(parts.flat_map(|part| part.as_slice().to_vec()));
        let patch = DMatrix::from_vec(values.len(), 1, values);
        let patch = patch.add_scalar(if centred { -patch.mean() } else { 0.0 });
        let level = &patch / (patch.norm_squared() + f64::from(layer.floor)).sqrt();
        for (atom, response) in (&filters * level.insert_row(patch.len(), 1.0)).iter().enumerate() {
            responses[atom][place] = f64::max(response - 0.25, 0.0);
            responses[atoms + atom][place] = f64::max(-response - 0.25, 0.0);
        }
    }
    let mut roots: Planes = pooled(&responses, cells).iter().map(|it| it.map(f64::sqrt)).collect();
    roots.push(DMatrix::from_element(cells, cells, 1.0));
    let weights = layer.mixing.map(f64::from);
    weights.row_iter().map(|row| roots.iter().zip(&row).map(|(it, &by)| it * by).sum()).collect()
}

fn interleaved(planes: &Planes) -> DMatrix<f64> {
    let (channels, width) = (planes.len(), planes[0].ncols());
    DMatrix::from_fn(channels * planes[0].len(), 1, |at, _| {
        planes[at % channels][(at / channels / width, at / channels % width)]
    })
}

fn plain(parts: &PatchParts, image: &[f64]) -> DMatrix<f64> {
    let (height, width, channels) = (parts.shape.height, parts.shape.width, parts.shape.channels);
    let image = DMatrix::from_column_slice(channels, height * width, image);
    let image = image.add_scalar(-image.min()) / (image.max() - image.min());
    let plane =
        |at| DMatrix::from_fn(height, width, |row, column| image[(at, row * width + column)]);
    let size = (height.clamp(24, 32), width.clamp(24, 32));
    let tent = |gap: f64, spacing: f64| (1.0 - gap / spacing.max(1.0)).max(0.0);
    let planes = resampled(&(0..channels).map(plane).collect(), size, tent);

    let first = plain_layer(&parts.layers[0], &planes, 4, true, 16);
    let oriented =
        ImageFeatures::of(ImageShape { height: size.0, width: size.1, channels }, 4).unwrap();
    let kinds = [
        interleaved(&plain_layer(&parts.layers[1], &first, 2, false, 6)),
        oriented.transform(&interleaved(&planes)).unwrap(),
        interleaved(&pooled(&planes, 8)),
    ];
    let weighted = kinds.iter().zip(parts.weights).map(|(kind, weight)| kind * f64::from(weight));
    let all = Vec::from_iter(weighted.flat_map(|kind| kind.as_slice().to_vec()));
    DMatrix::from_vec(all.len(), 1, all)
}

#[test]
fn features_match_their_definition() {
    for (height, width, channels) in [(8, 8, 1), (28, 25, 1), (50, 9, 3)] {
        let (features, images) = fitted(height, width, channels);
        let found = features.transform(&images).unwrap();
        assert_eq!(found.nrows(), features.outputs());
        for index in [1, 69] {
            let expected = plain(features.parts(), images.col(index));
            assert!((found.columns(index, 1) - expected).amax() < 1e-3, "{height}x{width}");
        }
        assert!((found.columns(0, 8).column_variance().sum() - 1.0).abs() < 0.01);
    }
}

#[test]
fn any_number_of_atoms_follows_the_definition() {
    let (features, images) = fitted(24, 24, 1);
    let mut parts = features.parts().clone();
    let layer = &mut parts.layers[1];
    layer.filters = layer.filters.rows(0, 21).into();
    layer.mixing = layer.mixing.view((0, 0), (5, 43)).into();
    let found = PatchFeatures::from_parts(parts.clone()).unwrap().transform(&images).unwrap();
    assert!((found.columns(3, 1) - plain(&parts, images.col(3))).amax() < 1e-3);
}

#[test]
fn the_atoms_are_the_images_own_patterns() {
    // Stripes that run down the image give filters whose rows are all alike.
    let lines = noise(24, 8);
    let images = DMatrix::from_fn(24 * 24, 8, |pixel, image| lines[(pixel % 24, image)]);
    let features = PatchLearner::new(ImageShape::new(24, 24)).fit(&images).unwrap();
    let filters = &features.parts().layers[0].filters;
    assert!((filters.columns(0, 12) - filters.columns(4, 12)).amax() < 1e-3 * filters.amax());
}

#[test]
fn features_ignore_brightness_contrast_and_other_images() {
    let (features, images) = fitted(20, 40, 3);
    let all = features.transform(&images).unwrap();
    assert_eq!(features.transform(&images.columns(67, 1)).unwrap().col(0), all.col(67));
    assert!((features.transform(&images.map(|it| 255.0 * it - 40.0)).unwrap() - all).amax() < 1e-3);
    let plain = features.transform(&DMatrix::from_element(2400, 1, 3.0_f32)).unwrap();
    assert!(plain.iter().all(|it| it.is_finite()));
}

#[test]
fn parts_give_the_same_bits_and_damaged_ones_are_refused() {
    let (features, images) = fitted(8, 8, 1);
    assert_eq!(features, fitted(8, 8, 1).0);
    let rebuilt = PatchFeatures::from_parts(features.parts().clone()).unwrap();
    assert_eq!(rebuilt.transform(&images), features.transform(&images));
    assert!(features.transform(&noise(63, 1)).is_err());
    let damages: [fn(&mut PatchParts); 10] = [
        |it| it.shape.height = 0,
        |it| it.shape.width = usize::MAX,
        |it| it.shape.channels = 3,
        |it| it.shape.channels = usize::MAX,
        |it| it.weights[1] = f32::NAN,
        |it| it.layers.swap(0, 1),
        |it| it.layers[0].floor = 0.0,
        |it| it.layers[0].filters[5] = f32::INFINITY,
        |it| it.layers[1].filters = DMatrix::zeros(0, 97),
        |it| it.layers[1].mixing = DMatrix::zeros(96, 2),
    ];
    for (index, damage) in damages.iter().enumerate() {
        let mut parts = features.parts().clone();
        damage(&mut parts);
        assert!(PatchFeatures::from_parts(parts).is_err(), "damage {index}");
    }
}

#[test]
fn scarce_images_work_and_plain_ones_are_refused() {
    let learner = PatchLearner::new(ImageShape::new(24, 24));
    let square = DMatrix::from_fn(576, 1, |at, _| f32::from(at / 24 > 9 && at % 24 > 9));
    let features = learner.fit(&square).unwrap().transform(&square).unwrap();
    assert!(features.iter().all(|it| it.is_finite()));
    assert!(matches!(learner.fit(&DMatrix::from_element(576, 3, 1.0)), Err(Error::Blank { .. })));
    let stop = |_: &str, _: usize, _: usize| ControlFlow::Break(());
    assert_eq!(learner.fit_observed(&square, &stop), Err(Error::Cancelled));
}
