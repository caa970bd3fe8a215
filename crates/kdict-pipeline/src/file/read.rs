//! From a file's description and tensors to a [`Pipeline`].

use std::sync::OnceLock;

use kdict::{Classifier, Dictionary, Head, KSvdModel, Online, OnlineLearner, OnlineState, Scorer};
use kdict_image::{ImageShape, PixelOrder};
use kernel_core::{Basis, Error, Expansion, Kernel, Real, check};
use mkpca::{AnomalyModel, AnomalyParts, AnomalySummary, KernelPcaModel, MkpcaModel, Parts};

use super::parts::{self, each};
use super::{Container, FileError, chain, mix, v1, v2};
use crate::{AnyKernel, Atoms, Kind, Metadata, Model, Pipeline, Schema, Stage};

type Result<T> = std::result::Result<T, FileError>;

pub(crate) fn read<T: Real>(file: &Container) -> Result<Pipeline<T>> {
    let stored: v2::Description = match file.version {
        1 => file.description::<v1::Description>()?.into(),
        _ => file.description()?,
    };
    let chain = chain::restore(file, stored.features, stored.chain)?;
    let model = model(file, stored.model, chain.outputs(), stored.classes.len())?;
    check::size("features", model.features(), chain.outputs())?;
    if !model.kind().is_classifier() {
        check::size("class names", 0, stored.classes.len())?;
    }
    let looks_up = |stage: &Stage<T>| matches!(stage, Stage::Lookup(_));
    let suits = match model.kernel() {
        AnyKernel::Precomputed(_) => matches!(chain.stages(), [Stage::Lookup(_)]),
        _ => !chain.stages().iter().any(looks_up),
    };
    if !suits {
        return Err(FileError::invalid("the preprocessing does not suit the kernel"));
    }
    let parts::Metadata { feature_names, image, extra } = stored.metadata;
    let by_columns = image.is_some_and(|image| image.column_major);
    let order = if by_columns { PixelOrder::ColumnMajor } else { PixelOrder::RowMajor };
    let image = image.map(|parts::Image { height, width, channels, .. }| ImageShape {
        height,
        width,
        channels,
    });
    let metadata = Metadata { feature_names, image, order, extra };
    metadata.check(chain.inputs())?;
    let pictures = stored.pictures.map(|counts| pictures(file, counts, chain.inputs()));
    let kinds = stored
        .schema
        .map(|kinds| kinds.into_iter().map(TryInto::try_into).collect::<Result<Vec<_>>>());
    let schema = kinds.transpose()?.map(Schema::new);
    check::size(
        "columns",
        chain.inputs(),
        schema.as_ref().map_or(chain.inputs(), |it| it.kinds().len()),
    )?;
    let learner = stored.online.map(|stored| online(file, stored)).transpose()?;
    if let Some(OnlineState { atoms, .. }) = learner.as_ref().map(OnlineLearner::state) {
        let plain = model.dictionary().and_then(|it| it.plain_atoms());
        if model.kind() != Kind::Dictionary || plain.is_none_or(|it| it.shape() != atoms.shape()) {
            return Err(FileError::invalid("the online state does not suit the model"));
        }
    }
    Ok(Pipeline {
        learner,
        schema,
        classes: stored.classes,
        training_samples: stored.training_samples,
        pictures: pictures.transpose()?,
        all_atoms: OnceLock::new(),
        metadata,
        chain,
        model,
    })
}

fn online<T: Real>(file: &Container, stored: v2::Online) -> Result<OnlineLearner<T>> {
    let v2::Online { coder, batch_size, non_negative, idle, seen } = stored;
    let settings = Online::new(kdict::Coder::from(coder)).batch_size(batch_size);
    Ok(settings.non_negative_atoms(non_negative).resume(OnlineState {
        atoms: file.matrix("online.atoms")?,
        weight_products: file.matrix("online.weight_products")?,
        sample_products: file.matrix("online.sample_products")?,
        idle,
        seen,
    })?)
}

fn pictures<T: Real>(file: &Container, counts: Vec<usize>, pixels: usize) -> Result<Atoms<T>> {
    let points = file.matrix("pictures")?;
    check::samples(pixels, &points)?;
    let total = counts.iter().fold(0_usize, |sum, &count| sum.saturating_add(count));
    check::size("pictures", total, points.ncols())?;
    Ok(Atoms { points, counts })
}

fn model<T: Real>(
    file: &Container,
    stored: v2::Model,
    inputs: usize,
    classes: usize,
) -> Result<Model<T>> {
    let classifier = |stored: v2::Classifier| -> Result<_> {
        let (labels, calibration) = ((0..classes).collect(), stored.calibration.map(Into::into));
        Ok(Classifier::from_parts(
            scorer(file, stored.scorer)?,
            labels,
            calibration,
            each(stored.history),
        )?)
    };
    Ok(match stored {
        v2::Model::Auto(stored) => {
            Model::Auto(Box::new(mix::restore(file, stored, inputs, classes)?))
        }
        v2::Model::Nldd(stored) => Model::Nldd(classifier(stored)?),
        v2::Model::KsvdClassifier(stored) => Model::KSvdClassifier(classifier(stored)?),
        v2::Model::Dictionary { dictionary: stored, coder, history } => {
            let (atoms, gram) = (dictionary(file, "", stored)?, file.matrix("grams.0")?);
            Model::Dictionary(KSvdModel::from_parts(atoms, gram, coder, history)?)
        }
        v2::Model::KernelPca(stored) => Model::KernelPca(components(file, 0, stored)?),
        v2::Model::Mkpca { levels } => {
            let levels = levels.into_iter().enumerate().map(|(at, it)| components(file, at, it));
            Model::Mkpca(MkpcaModel::from_levels(levels.collect::<Result<_>>()?)?)
        }
        v2::Model::Detector(v2::Detector {
            scalings,
            columns,
            resolutions,
            false_alarms,
            threshold,
        }) => {
            let references =
                (0..resolutions.len()).map(|at| file.matrix(&format!("references.{at}")));
            let references = references.collect::<Result<_>>()?;
            let (scalings, resolutions) = (each(scalings), each(resolutions));
            let summary =
                AnomalySummary { scalings, columns, resolutions, false_alarms, threshold };
            Model::Detector(AnomalyModel::from_parts(AnomalyParts::<f32> { summary, references })?)
        }
    })
}

pub(super) fn scorer<T: Real>(
    file: &Container,
    stored: v2::Scorer,
) -> Result<Scorer<T, AnyKernel>> {
    let v2::Scorer { tensors, class_atoms, .. } = stored;
    let gram = |index: usize| file.matrix(&format!("{tensors}grams.{index}"));
    let head = match stored.head {
        v2::Head::PerClass { pursuit } => {
            let grams = (0..class_atoms.as_ref().map_or(0, Vec::len)).map(gram);
            Head::PerClass { pursuit: pursuit.into(), grams: grams.collect::<Result<_>>()? }
        }
        v2::Head::Joint { pursuit, eta } => {
            Head::Joint { pursuit: pursuit.into(), eta, gram: gram(0)? }
        }
        v2::Head::Linear { ridge } => {
            Head::Linear { weights: file.matrix(&format!("{tensors}weights"))?, ridge }
        }
    };
    Ok(Scorer::new(dictionary(file, &tensors, stored.dictionary)?, class_atoms, head)?)
}

fn dictionary<T: Real>(
    file: &Container,
    tensors: &str,
    stored: parts::Dictionary,
) -> Result<Dictionary<T, AnyKernel>> {
    let kernel = AnyKernel::try_from(stored.kernel)?;
    let block = |index| {
        let name = |part: &str| format!("{tensors}blocks.{index}.{part}");
        let basis = Basis::new(&kernel, file.matrix(&name("samples"))?)?;
        if *basis.kernel() != kernel {
            return Err(FileError::invalid("the kernel has an open setting"));
        }
        Ok(Expansion::new(basis, file.optional(&name("coefficients"))?)?)
    };
    let blocks = (0..stored.blocks).map(block).collect::<Result<_>>()?;
    Ok(Dictionary::from_parts(blocks, stored.landmarks)?)
}

fn components<T: Real, K: Kernel<T>>(
    file: &Container,
    level: usize,
    stored: parts::Components<impl TryInto<K, Error = Error>>,
) -> Result<KernelPcaModel<T, K>> {
    Ok(KernelPcaModel::from_parts(Parts {
        kernel: stored.kernel.try_into()?,
        summary: stored.summary.into(),
        samples: file.matrix(&format!("levels.{level}.samples"))?,
        weights: file.matrix(&format!("levels.{level}.weights"))?,
        inverse: stored.inverse.into(),
    })?)
}
