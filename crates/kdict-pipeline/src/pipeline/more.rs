//! Teaching a fitted [`Pipeline`] from further samples.

use kdict::{Coder, Data, KSvdModel, Linear, OnlineLearner};
use kernel_core::{Real, Result, View};

use super::apply::known;
use super::{Model, Pipeline};
use crate::AnyKernel;

/// The learner's atoms as they are now, under `coder` or else its own.
pub(super) fn learned<T: Real>(
    learner: &OnlineLearner<T>,
    coder: Option<Coder>,
) -> Result<KSvdModel<T, AnyKernel>> {
    let model = learner.model(&Linear.into())?;
    match coder.filter(|&coder| coder != model.coder()) {
        Some(coder) => model.with_coder(coder),
        None => Ok(model),
    }
}

pub(super) fn partial_fit<T: Real>(pipeline: &mut Pipeline<T>, samples: View<T>) -> Result<f64> {
    let Pipeline { chain, model, learner, training_samples, .. } = pipeline;
    let learner =
        learner.as_mut().ok_or_else(|| model.kind().lacks("online state to go on from"))?;
    let ready = chain.apply(samples, true)?;
    let objective = learner.partial_fit_masked(&ready.view(), known(ready.view()).as_deref())?;
    *model = Model::Dictionary(learned(learner, model.coder())?);
    *training_samples = training_samples.saturating_add(samples.ncols());
    Ok(objective)
}

pub(super) fn sums<T: Real>(pipeline: &Pipeline<T>, data: Data<T>) -> Result<Vec<f64>> {
    let Pipeline { chain, model, .. } = pipeline;
    let predictor = model.predictor().ok_or_else(|| model.kind().lacks("fit from sums"))?;
    let ready = chain.apply(data.samples, true)?;
    predictor.sums(Data { samples: ready.view(), targets: data.targets, weights: data.weights })
}

pub(super) fn refit<T: Real>(pipeline: &mut Pipeline<T>, sums: &[f64], count: usize) -> Result<()> {
    let Model::Auto(tuned) = &mut pipeline.model else {
        return Err(pipeline.model.kind().lacks("fit from sums"));
    };
    let mut predictor = tuned.predictor.clone();
    predictor.refit(sums, count)?;
    (tuned.predictor, pipeline.training_samples) = (predictor, count);
    Ok(())
}
