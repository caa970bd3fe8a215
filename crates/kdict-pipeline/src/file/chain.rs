//! A chain, to the file's types and back.

use kdict_image::{ImageFeatures, ImageShape, PatchFeatures, PatchLayer, PatchParts};
use kernel_core::Real;
use kernel_core::preprocess::{Preprocessor, Transform};

use super::container::Tensors;
use super::parts::{self, each};
use super::{Container, FileError, v2};
use crate::{Chain, Encoder, Stage};

type Result<T> = std::result::Result<T, FileError>;

pub(super) fn store<'a, T: Real>(
    file: &mut Tensors<'a>,
    tensors: &str,
    chain: &'a Chain<T>,
) -> Vec<v2::Stage> {
    let stage = |(index, stage): (usize, &'a Stage<T>)| match stage {
        Stage::Lookup(lookup) => v2::Stage::Lookup((*lookup).into()),
        Stage::Fill(values) => {
            let tensors = format!("{tensors}chain.{index}.");
            file.vector(format!("{tensors}fill"), values);
            v2::Stage::Fill { tensors }
        }
        Stage::Encode(encoder) => v2::Stage::Encode { columns: each(encoder.columns.clone()) },
        Stage::Oriented(features) => {
            let ImageShape { height, width, channels } = features.shape();
            v2::Stage::Oriented(parts::Oriented { height, width, channels, cell: features.cell() })
        }
        Stage::Patches(features) => {
            let tensors = format!("{tensors}chain.{index}.");
            let PatchParts { shape, layers, weights } = features.parts();
            for (at, layer) in layers.iter().enumerate() {
                file.matrix(format!("{tensors}layers.{at}.filters"), &layer.filters);
                file.matrix(format!("{tensors}layers.{at}.mixing"), &layer.mixing);
            }
            let (shape, floors) =
                ([shape.height, shape.width, shape.channels], layers.each_ref().map(|it| it.floor));
            v2::Stage::Patches { tensors, shape, floors, weights: *weights }
        }
        Stage::Steps(steps) => {
            let tensors = format!("{tensors}chain.{index}.");
            let write = |(at, step)| store_step(file, &format!("{tensors}steps.{at}"), step);
            let steps = steps.transforms().iter().enumerate().map(write).collect();
            v2::Stage::Steps { tensors, steps }
        }
    };
    chain.stages().iter().enumerate().map(stage).collect()
}

fn store_step<'a, T: Real>(
    file: &mut Tensors<'a>,
    name: &str,
    step: &'a Transform<T>,
) -> parts::Transform {
    match step {
        Transform::UnitLength => parts::Transform::UnitLength,
        Transform::Scale { mean, factors } => {
            file.vector(format!("{name}.mean"), mean);
            file.vector(format!("{name}.factors"), factors);
            parts::Transform::Scale
        }
        Transform::Project { mean, axes } => {
            file.vector(format!("{name}.mean"), mean);
            file.matrix(format!("{name}.axes"), axes);
            parts::Transform::Project
        }
    }
}

pub(super) fn restore<T: Real>(
    file: &Container,
    inputs: usize,
    stages: Vec<v2::Stage>,
) -> Result<Chain<T>> {
    let mut chain = Chain::new(inputs);
    for stage in stages {
        chain.push(match stage {
            v2::Stage::Lookup(lookup) => Stage::Lookup(lookup.into()),
            v2::Stage::Fill { tensors } => Stage::Fill(file.vector(&format!("{tensors}fill"))?),
            v2::Stage::Encode { columns } => Stage::Encode(Encoder::from_parts(each(columns))?),
            v2::Stage::Oriented(parts::Oriented { height, width, channels, cell }) => {
                Stage::Oriented(ImageFeatures::of(ImageShape { height, width, channels }, cell)?)
            }
            v2::Stage::Patches { tensors, shape: [height, width, channels], floors, weights } => {
                let layer = |at: usize| -> Result<_> {
                    let matrix = |part: &str| file.matrix(&format!("{tensors}layers.{at}.{part}"));
                    Ok(PatchLayer {
                        floor: floors[at],
                        filters: matrix("filters")?,
                        mixing: matrix("mixing")?,
                    })
                };
                let (shape, layers) =
                    (ImageShape { height, width, channels }, [layer(0)?, layer(1)?]);
                Stage::Patches(
                    PatchFeatures::from_parts(PatchParts { shape, layers, weights })?.into(),
                )
            }
            v2::Stage::Steps { tensors, steps } => {
                let read = |(at, step)| restore_step(file, &format!("{tensors}steps.{at}"), step);
                let steps = steps.into_iter().enumerate().map(read).collect::<Result<_>>()?;
                Stage::Steps(Preprocessor::from_parts(chain.outputs(), steps)?)
            }
        })?;
    }
    Ok(chain)
}

fn restore_step<T: Real>(
    file: &Container,
    name: &str,
    step: parts::Transform,
) -> Result<Transform<T>> {
    let vector = |part: &str| file.vector(&format!("{name}.{part}"));
    Ok(match step {
        parts::Transform::UnitLength => Transform::UnitLength,
        parts::Transform::Scale => {
            Transform::Scale { mean: vector("mean")?, factors: vector("factors")? }
        }
        parts::Transform::Project => Transform::Project {
            mean: vector("mean")?,
            axes: file.matrix(&format!("{name}.axes"))?,
        },
    })
}
