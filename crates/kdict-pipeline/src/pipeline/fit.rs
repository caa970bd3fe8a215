//! Fitting a [`Pipeline`].

use std::sync::OnceLock;

use kdict::{Data, KSvdModel, Linear, Targets};
use kernel_core::linalg::mean_column;
use kernel_core::preprocess::Step;
use kernel_core::{Columns, DMatrix, Error, Observer, Precomputed, Real, Result, View, check};

use mkpca::AnomalyDetector;

use super::apply::known;
use super::more::learned;
use super::{Kind, Metadata, Method, Model, Pipeline, Settings, pictures};
use crate::chain::Ready;
use crate::encode::{Encoder, Style, check_cells};
use crate::lookup::Lookup;
use crate::{Chain, Schema, Stage};

/// A new pipeline, with its training samples' scores if they came free.
pub struct Fitted<T: Real> {
    pub pipeline: Pipeline<T>,
    pub scores: Option<DMatrix<T>>,
}

pub(super) fn fit<T: Real>(
    settings: &Settings,
    data: Data<T>,
    observer: &dyn Observer,
) -> Result<Fitted<T>> {
    data.check()?;
    let kind = settings.method.kind();
    let labels = match (data.targets, kind) {
        _ if data.weights.is_some() && settings.method.auto().is_none() => {
            return Err(kind.lacks("use for weights"));
        }
        (Targets::Classes(labels), _) if kind.is_classifier() => labels,
        (Targets::Values(_), Kind::Regressor) => &[],
        (Targets::None, _) if !kind.is_classifier() => &[],
        (Targets::None, _) => return Err(kind.lacks("way to learn without labels")),
        _ => return Err(kind.lacks("use for such targets")),
    };
    let (chain, ready) = fit_chain(settings, data.samples)?;
    let (ready, mut scores) = (&ready.view(), None);
    let (known, mut learner) = (settings.masks().then(|| known(*ready)).flatten(), None);
    let model = match &settings.method {
        Method::Auto(auto) | Method::Regressor(auto) => {
            let data =
                Data { samples: ready.whole(), targets: data.targets, weights: data.weights };
            Model::Auto(Box::new(crate::auto::tune(auto, data, observer)?))
        }
        Method::Nldd(nldd) => Model::Nldd(nldd.fit_observed(ready, labels, observer)?),
        Method::KSvdClassifier(ksvd) => {
            Model::KSvdClassifier(ksvd.fit_classes_observed(ready, labels, observer)?)
        }
        Method::Dictionary(ksvd) => {
            Model::Dictionary(ksvd.fit_masked(ready, known.as_deref(), observer)?)
        }
        Method::Online(online, coder) => {
            let learner = learner.insert(online.fit_masked(ready, known.as_deref(), observer)?);
            Model::Dictionary(learned(learner, *coder)?)
        }
        Method::Given(atoms, coder) => {
            check::size("features per atom", chain.outputs(), atoms.nrows())?;
            Model::Dictionary(KSvdModel::from_atoms(&Linear.into(), atoms.map(T::of), *coder)?)
        }
        Method::Detector(detector) => {
            let columns = match chain.stages() {
                [Stage::Encode(encoder)] => Some(encoder.sources()),
                _ => detector.columns.clone(),
            };
            Model::Detector(AnomalyDetector { columns, ..*detector }.fit_observed(ready, observer)?)
        }
        Method::KernelPca(pca) => {
            let (model, free) = pca.fit_transform_observed(ready, observer)?;
            scores = Some(free);
            Model::KernelPca(model)
        }
        Method::Mkpca(pca) => {
            let (model, free) = pca.fit_transform_observed(ready, observer)?;
            scores = Some(free);
            Model::Mkpca(model)
        }
    };
    let has_features =
        [Some(&chain), model.own_chain()].into_iter().flatten().any(|it| it.features().is_some());
    let pictures = has_features.then(|| pictures::averages(&chain, &model, data.samples, labels));
    let schema = match settings.method.auto() {
        Some(auto) if auto.is_table() => {
            Some(auto.schema.clone().unwrap_or_else(|| Schema::numbers(chain.inputs())))
        }
        _ => settings.schema.clone().filter(|_| !settings.method.is_precomputed()),
    };
    let pipeline = Pipeline {
        metadata: Metadata::default(),
        training_samples: data.samples.ncols(),
        all_atoms: OnceLock::new(),
        classes: Vec::new(),
        learner,
        chain,
        model,
        schema,
        pictures: pictures.transpose()?.flatten(),
    };
    Ok(Fitted { pipeline, scores })
}

/// The stages that the settings ask for, and the samples after them.
fn fit_chain<'a, T: Real>(
    settings: &Settings,
    samples: View<'a, T>,
) -> Result<(Chain<T>, Ready<'a, T>)> {
    let mut chain = Chain::new(samples.nrows());
    if settings.method.is_precomputed() {
        if settings.preprocesses() {
            return Err(Error::setting("preprocessing", "set", "unset for a kernel matrix"));
        }
        let ready = Ready::Changed(Precomputed::training(&samples)?);
        chain.push(Stage::Lookup(Lookup::of(samples)))?;
        return Ok((chain, ready));
    }
    if settings.masks() {
        return Ok((chain, Ready::Same(samples)));
    }
    let mut steps = &settings.steps[..];
    if let Some(schema) = &settings.schema {
        check::size("columns in the schema", samples.nrows(), schema.kinds().len())?;
        check_cells(samples)?;
        if schema.is_numeric() && check::finite("samples", &samples).is_ok() {
            chain.push(Stage::Fill(mean_column(&samples)))?;
        } else {
            // The encoder standardises the numbers itself, so that rare categories are not blown up.
            let scales = steps.first() == Some(&Step::Standardise);
            let (style, rows) = (
                if scales { Style::Standardised } else { Style::Plain },
                Vec::from_iter(0..samples.ncols()),
            );
            chain.push(Stage::Encode(Encoder::fit((samples, &rows), Some(schema), style).0))?;
            steps = &steps[usize::from(scales)..];
        }
    }
    settings.image_features.into_iter().try_for_each(|it| chain.push(Stage::Oriented(it)))?;
    let mut ready = chain.apply(samples, true)?;
    chain.fit_steps(steps, &mut ready)?;
    Ok((chain, ready))
}
