//! A [`Pipeline`] as a description and named tensors.

use std::sync::OnceLock;

use kernel_core::preprocess::{Preprocessor, Transform};
use kernel_core::{Real, check};
use serde::{Deserialize, Serialize};

use super::FileError;
use super::container::{Container, Tensors};
use super::models::StoredModel;
use crate::pipeline::{Front, Lookup};
use crate::{AnyKernel, Atoms, ImageFeatures, Metadata, Pipeline};

#[derive(Serialize, Deserialize)]
struct Stored {
    model: StoredModel,
    classes: Vec<String>,
    training_samples: usize,
    image_features: Option<ImageFeatures>,
    preprocessing: StoredSteps,
    precomputed: Option<Lookup>,
    /// How many of the `pictures` each class has.
    pictures: Option<Vec<usize>>,
    metadata: Metadata,
}

#[derive(Serialize, Deserialize)]
struct StoredSteps {
    features: usize,
    steps: Vec<StoredStep>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum StoredStep {
    UnitLength,
    Scale,
    Project,
}

pub(crate) fn write<T: Real>(pipeline: &Pipeline<T>) -> Result<Vec<u8>, FileError> {
    check_metadata(&pipeline.metadata, pipeline.front.inputs())?;
    let mut tensors = Tensors::default();
    let stored = Stored {
        model: StoredModel::write(&pipeline.model, &mut tensors),
        classes: pipeline.classes.clone(),
        training_samples: pipeline.training_samples,
        image_features: pipeline.front.image_features,
        preprocessing: StoredSteps::write(&pipeline.front.steps, &mut tensors),
        precomputed: pipeline.front.lookup,
        pictures: pipeline.pictures.as_ref().map(|Atoms { points, counts }| {
            tensors.matrix("pictures".into(), points);
            counts.clone()
        }),
        metadata: pipeline.metadata.clone(),
    };
    tensors.finish(stored)
}

pub(crate) fn read<T: Real>(file: &Container) -> Result<Pipeline<T>, FileError> {
    let stored: Stored = file.description()?;
    let steps = stored.preprocessing.read(file)?;
    let front = Front { image_features: stored.image_features, steps, lookup: stored.precomputed };
    let model = stored.model.read(file, &front, stored.classes.len())?;
    front.check(model.features())?;
    let plain = front.image_features.is_none() && front.steps.transforms().is_empty();
    let precomputed = matches!(model.kernel(), AnyKernel::Precomputed(_));
    if precomputed != front.lookup.is_some() || (precomputed && !plain) {
        return Err(FileError::invalid("the preprocessing does not suit the kernel"));
    }
    check_metadata(&stored.metadata, front.inputs())?;
    let pictures = stored.pictures.map(|counts| read_pictures(file, counts, front.inputs()));
    Ok(Pipeline {
        metadata: stored.metadata,
        classes: stored.classes,
        training_samples: stored.training_samples,
        pictures: pictures.transpose()?,
        all_atoms: OnceLock::new(),
        front,
        model,
    })
}

fn read_pictures<T: Real>(
    file: &Container,
    counts: Vec<usize>,
    pixels: usize,
) -> Result<Atoms<T>, FileError> {
    let points = file.matrix("pictures")?;
    check::samples(pixels, &points)?;
    let total = counts.iter().fold(0_usize, |sum, &count| sum.saturating_add(count));
    check::size("pictures", total, points.ncols())?;
    Ok(Atoms { points, counts })
}

fn check_metadata(metadata: &Metadata, features: usize) -> Result<(), FileError> {
    if let Some(names) = &metadata.feature_names {
        check::size("feature names", features, names.len())?;
    }
    if let Some(image) = metadata.image {
        check::size("pixels in an image", features, image.height.saturating_mul(image.width))?;
    }
    Ok(())
}

impl StoredSteps {
    fn write<'a, T: Real>(preprocessor: &'a Preprocessor<T>, tensors: &mut Tensors<'a>) -> Self {
        let step = |(index, transform): (usize, &'a Transform<T>)| match transform {
            Transform::UnitLength => StoredStep::UnitLength,
            Transform::Scale { mean, factors } => {
                tensors.vector(format!("steps.{index}.mean"), mean);
                tensors.vector(format!("steps.{index}.factors"), factors);
                StoredStep::Scale
            }
            Transform::Project { mean, axes } => {
                tensors.vector(format!("steps.{index}.mean"), mean);
                tensors.matrix(format!("steps.{index}.axes"), axes);
                StoredStep::Project
            }
        };
        let steps = preprocessor.transforms().iter().enumerate().map(step).collect();
        Self { features: preprocessor.features(), steps }
    }

    fn read<T: Real>(self, file: &Container) -> Result<Preprocessor<T>, FileError> {
        let transform = |(index, step)| {
            let name = |part: &str| format!("steps.{index}.{part}");
            let mean = || file.vector(&name("mean"));
            Ok(match step {
                StoredStep::UnitLength => Transform::UnitLength,
                StoredStep::Scale => {
                    Transform::Scale { mean: mean()?, factors: file.vector(&name("factors"))? }
                }
                StoredStep::Project => {
                    Transform::Project { mean: mean()?, axes: file.matrix(&name("axes"))? }
                }
            })
        };
        let transforms: Result<_, FileError> =
            self.steps.into_iter().enumerate().map(transform).collect();
        Ok(Preprocessor::from_parts(self.features, transforms?)?)
    }
}
