//! Fitting a [`Pipeline`].

use std::sync::OnceLock;

use kdict::{Data, Targets};
use kernel_core::{DMatrix, Error, Observer, Precomputed, Real, Result};

use super::{Metadata, Method, Model, Pipeline, Settings, pictures};
use crate::chain::Ready;
use crate::lookup::Lookup;
use crate::{Chain, Stage, Tuned};

/// A new pipeline, with its training samples' scores if they came free.
pub struct Fitted<T: Real> {
    pub pipeline: Pipeline<T>,
    pub scores: Option<DMatrix<T>>,
}

/// Any labels in `data` count from 0, without gaps.
pub(super) fn fit<T: Real>(
    settings: &Settings,
    data: Data<T>,
    observer: &dyn Observer,
) -> Result<Fitted<T>> {
    data.check()?;
    let kind = settings.method.kind();
    let labels = match (data.targets, kind.is_classifier()) {
        _ if data.weights.is_some() => return Err(kind.lacks("use for weights")),
        (Targets::Classes(labels), true) => labels,
        (Targets::None, false) => &[],
        (_, true) => return Err(kind.lacks("way to learn without labels")),
        (_, false) => return Err(kind.lacks("use for targets")),
    };
    let (mut chain, ready) = fit_chain(settings, data)?;
    let (ready, mut scores) = (&ready.view(), None);
    let model = match &settings.method {
        Method::Auto(auto) => {
            let Tuned { predictor, choices } = auto.fit_observed(ready, labels, observer)?;
            chain.append(predictor.chain)?;
            Model::Auto(predictor.classifier, choices)
        }
        Method::Nldd(nldd) => Model::Nldd(nldd.fit_observed(ready, labels, observer)?),
        Method::KSvdClassifier(ksvd) => {
            Model::KSvdClassifier(ksvd.fit_classes_observed(ready, labels, observer)?)
        }
        Method::Dictionary(ksvd) => Model::Dictionary(ksvd.fit_observed(ready, observer)?),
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
    let pictures = match chain.image_features() {
        Some(_) => pictures::nearest_images(&chain, &model, data.samples, labels)?,
        None => None,
    };
    let pipeline = Pipeline {
        metadata: Metadata::default(),
        training_samples: data.samples.ncols(),
        all_atoms: OnceLock::new(),
        classes: Vec::new(),
        chain,
        model,
        pictures,
    };
    Ok(Fitted { pipeline, scores })
}

/// The stages that the settings ask for, and the samples after them.
fn fit_chain<'a, T: Real>(
    settings: &Settings,
    Data { samples, .. }: Data<'a, T>,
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
    settings.image_features.into_iter().try_for_each(|it| chain.push(Stage::Oriented(it)))?;
    let mut ready = chain.apply(samples, true)?;
    chain.fit_steps(&settings.steps, &mut ready)?;
    Ok((chain, ready))
}
