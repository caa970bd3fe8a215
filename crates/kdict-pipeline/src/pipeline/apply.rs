//! Applying a [`Pipeline`] to samples.

use kdict::Code;
use kdict::sparse_pursuit::AtomGram;
use kernel_core::linalg::zeros;
use kernel_core::{Columns, ColumnsMut, DMatrix, Preimages, Real, Result, View, check};
use mkpca::AnomalyModel;

use super::{Model, Pipeline};

/// Calls a method that both kinds of classifier have.
macro_rules! classify {
    ($model:ident.$method:ident($samples:expr)) => {
        match ($model.predictor(), $model.classifier()) {
            (Some(predictor), _) => predictor.$method($samples),
            (_, Some(classifier)) => classifier.$method($samples),
            _ => Err($model.kind().lacks("classes")),
        }
    };
}

pub(super) fn predict<T: Real>(pipeline: &Pipeline<T>, samples: View<T>) -> Result<Vec<usize>> {
    let Pipeline { chain, model, .. } = pipeline;
    let labels =
        chain.run((samples, model.has_codes()), 1, &|ready| classify!(model.predict(&ready)))?;
    Ok(labels.into_iter().map(|label| model.labels().partition_point(|&it| it < label)).collect())
}

pub(super) fn scores<T: Real>(pipeline: &Pipeline<T>, samples: View<T>) -> Result<DMatrix<T>> {
    let Pipeline { chain, model, classes, .. } = pipeline;
    chain.columns((samples, model.has_codes()), classes.len(), &|x| classify!(model.scores(&x)))
}

pub(super) fn probabilities<T: Real>(
    pipeline: &Pipeline<T>,
    samples: View<T>,
) -> Result<DMatrix<T>> {
    let Pipeline { chain, model, classes, .. } = pipeline;
    chain.columns((samples, model.has_codes()), classes.len(), &|x| {
        classify!(model.probabilities(&x))
    })
}

pub(super) fn values<T: Real>(pipeline: &Pipeline<T>, samples: View<T>) -> Result<Vec<T>> {
    let predictor =
        pipeline.model.predictor().ok_or_else(|| pipeline.model.kind().lacks("values"))?;
    pipeline.chain.run((samples, false), 1, &|ready| predictor.values(&ready))
}

pub(super) fn intervals<T: Real>(
    pipeline: &Pipeline<T>,
    samples: View<T>,
    coverage: f64,
) -> Result<DMatrix<T>> {
    let predictor =
        pipeline.model.predictor().ok_or_else(|| pipeline.model.kind().lacks("values"))?;
    pipeline.chain.columns((samples, false), 2, &|ready| predictor.intervals(&ready, coverage))
}

pub(super) fn transform<T: Real>(pipeline: &Pipeline<T>, samples: View<T>) -> Result<DMatrix<T>> {
    let Pipeline { chain, model, .. } = pipeline;
    prepare_codes(pipeline)?;
    chain.columns((samples, false), model.outputs(), &|ready| match model {
        Model::KernelPca(model) => model.transform(&ready),
        Model::Mkpca(model) => model.transform(&ready),
        _ if let Some((trained, own)) = model.trained().zip(model.own_chain()) => {
            trained.codes(&own.transform(&ready)?)
        }
        _ => {
            let mut dense = zeros(model.outputs(), ready.ncols());
            for (sample, code) in codes(pipeline, ready)?.iter().enumerate() {
                for (&atom, &weight) in code.atoms.iter().zip(&code.weights) {
                    dense.col_mut(sample)[atom] = weight;
                }
            }
            Ok(dense)
        }
    })
}

pub(super) fn encode<T: Real>(pipeline: &Pipeline<T>, samples: View<T>) -> Result<Vec<Code<T>>> {
    prepare_codes(pipeline)?;
    let some = |ready: View<T>| Ok(codes(pipeline, ready)?.into_iter().map(Some).collect());
    Ok(pipeline.chain.run((samples, true), 1, &some)?.into_iter().flatten().collect())
}

/// A classifier codes over all its atoms, whose inner products are found on first use.
fn prepare_codes<T: Real>(Pipeline { model, all_atoms, .. }: &Pipeline<T>) -> Result<()> {
    if let Some(scorer) = model.scorer().filter(|_| model.has_codes())
        && all_atoms.get().is_none()
    {
        all_atoms.set(AtomGram::new(&scorer.dictionary().gram()?)?).ok();
    }
    Ok(())
}

fn codes<T: Real>(pipeline: &Pipeline<T>, ready: View<T>) -> Result<Vec<Code<T>>> {
    let Pipeline { model, all_atoms, .. } = pipeline;
    match (model, model.dictionary().zip(model.pursuit()).zip(all_atoms.get())) {
        (Model::Dictionary(model), _) => {
            let masks = model.dictionary().plain_atoms().is_some();
            model.encode_masked(&ready, masks.then(|| known(ready)).flatten().as_deref())
        }
        (_, Some(((dictionary, pursuit), gram))) => match model.own_chain() {
            Some(own) => dictionary.encode(&pursuit, gram, &own.transform(&ready)?),
            None => dictionary.encode(&pursuit, gram, &ready),
        },
        _ => Err(model.kind().lacks("sparse codes")),
    }
}

/// Which values are known, unless all are.
pub(super) fn known<T: Real>(samples: View<T>) -> Option<Vec<bool>> {
    let is_whole = check::finite("samples", &samples).is_ok();
    let flags = (0..samples.ncols()).flat_map(|at| samples.col(at)).map(|it| !it.wide().is_nan());
    (!is_whole).then(|| flags.collect())
}

fn detector<T: Real>(model: &Model<T>) -> Result<&AnomalyModel> {
    match model {
        Model::Detector(detector) => Ok(detector),
        _ => Err(model.kind().lacks("anomaly scores")),
    }
}

pub(super) fn anomaly_scores<T: Real>(
    pipeline: &Pipeline<T>,
    samples: View<T>,
) -> Result<Vec<f64>> {
    let detector = detector(&pipeline.model)?;
    pipeline.chain.run((samples, false), 1, &|ready| detector.scores(&ready))
}

pub(super) fn blame<T: Real>(pipeline: &Pipeline<T>, samples: View<T>) -> Result<DMatrix<T>> {
    let (detector, columns) = (detector(&pipeline.model)?, pipeline.chain.inputs());
    pipeline.chain.columns((samples, false), columns, &|ready| {
        Ok(detector.blame(&ready)?.resize_vertically(columns, T::ZERO))
    })
}

pub(super) fn inverse_transform<T: Real>(
    pipeline: &Pipeline<T>,
    outputs: View<T>,
) -> Result<DMatrix<T>> {
    let Pipeline { chain, model, .. } = pipeline;
    check::size("values per sample", model.outputs(), outputs.nrows())?;
    let points = match (model, model.dictionary().map(|dictionary| dictionary.blocks())) {
        (Model::KernelPca(model), _) => model.inverse_transform(&outputs)?,
        (Model::Mkpca(model), _) => {
            let (mut sum, mut start) = (zeros(model.features(), outputs.ncols()), 0);
            for level in model.levels() {
                sum += level.inverse_transform(&outputs.rows(start, level.components()))?;
                start += level.components();
            }
            sum / T::count(model.levels().len())
        }
        (Model::Dictionary(_), Some([atoms])) => Preimages::new(atoms)?.find(&outputs)?,
        _ => return Err(model.kind().lacks("inverse transform")),
    };
    chain.invert(points, false)
}

pub(super) fn reconstruction_errors<T: Real>(
    pipeline: &Pipeline<T>,
    samples: View<T>,
) -> Result<Vec<T>> {
    prepare_codes(pipeline)?;
    pipeline.chain.run((samples, true), 1, &|ready| match &pipeline.model {
        Model::KernelPca(model) => model.reconstruction_errors(&ready),
        Model::Mkpca(model) => {
            let mut sums = vec![T::ZERO; ready.ncols()];
            for level in model.levels() {
                let errors = level.reconstruction_errors(&ready.whole())?;
                sums.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error);
            }
            Ok(sums)
        }
        _ => Ok(codes(pipeline, ready)?.iter().map(|code| code.residual.powi(2)).collect()),
    })
}
