//! Fitting a [`Pipeline`].

use std::sync::OnceLock;

use kernel_core::{DMatrix, Error, Observer, Real, Result, View};

use super::{Front, Metadata, Method, Model, Pipeline, Settings, pictures};

/// Each sample's class, from 0 and without gaps, and each class's name.
pub struct Labelled {
    pub classes: Vec<usize>,
    pub names: Vec<String>,
}

/// A new pipeline, with its training samples' scores if they came free.
pub struct Fitted<T: Real> {
    pub pipeline: Pipeline<T>,
    pub scores: Option<DMatrix<T>>,
}

pub(super) fn fit<T: Real>(
    settings: &Settings,
    samples: View<T>,
    labels: Option<Labelled>,
    observer: &dyn Observer,
) -> Result<Fitted<T>> {
    let kind = settings.method.kind();
    if kind.is_classifier() != labels.is_some() {
        let verb = if kind.is_classifier() { "fit_classifier" } else { "fit" };
        return Err(Error::Numerical(format!("this method ({kind}) is fitted by `{verb}`")));
    }
    let (labels, classes) = labels.map(|it| (it.classes, it.names)).unwrap_or_default();
    let (mut front, ready) = Front::fit(settings, samples)?;
    let (ready, mut scores) = (&ready.view(), None);
    let model = match &settings.method {
        Method::Auto(auto) => {
            let tuned = auto.fit_observed(ready, &labels, observer)?;
            if front.lookup.is_none() {
                front.image_features = tuned.predictor.features();
                front.steps = tuned.predictor.preprocessor().clone();
            }
            Model::Auto(Box::new(tuned))
        }
        Method::Nldd(nldd) => Model::Nldd(nldd.fit_observed(ready, &labels, observer)?),
        Method::KSvdClassifier(ksvd) => {
            Model::KSvdClassifier(ksvd.fit_classes_observed(ready, &labels, observer)?)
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
    let pictures = match front.image_features {
        Some(_) => pictures::nearest_images(&front, &model, samples, &labels)?,
        None => None,
    };
    let pipeline = Pipeline {
        metadata: Metadata::default(),
        training_samples: samples.ncols(),
        all_atoms: OnceLock::new(),
        front,
        model,
        classes,
        pictures,
    };
    Ok(Fitted { pipeline, scores })
}
