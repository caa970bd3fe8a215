//! Applying a [`Pipeline`] to samples.

use kdict::Code;
use kdict::sparse_pursuit::AtomGram;
use kernel_core::linalg::zeros;
use kernel_core::{Columns, ColumnsMut, DMatrix, Preimages, Real, Result, View, check};

use super::{Model, Pipeline};

/// Declares an operation of classifiers. The automatic one preprocesses for itself, in batches.
macro_rules! classify {
    ($($name:ident -> $output:ty;)*) => {$(
        pub(super) fn $name<T: Real>(pipeline: &Pipeline<T>, samples: View<T>) -> Result<$output> {
            let (Pipeline { front, model, .. }, codes) = (pipeline, pipeline.model.has_codes());
            if let Model::Auto(tuned) = model {
                return tuned.predictor.$name(&front.look_up(samples, codes)?.view());
            }
            let classifier = model.classifier().ok_or_else(|| model.kind().lacks("classes"))?;
            classifier.$name(&front.apply(samples, codes)?.view())
        }
    )*};
}

classify! {
    predict -> Vec<usize>;
    scores -> DMatrix<T>;
    probabilities -> DMatrix<T>;
}

pub(super) fn transform<T: Real>(pipeline: &Pipeline<T>, samples: View<T>) -> Result<DMatrix<T>> {
    let ready = pipeline.front.apply(samples, false)?;
    match &pipeline.model {
        Model::KernelPca(model) => model.transform(&ready.view()),
        Model::Mkpca(model) => model.transform(&ready.view()),
        model => {
            let mut dense = zeros(model.outputs(), samples.ncols());
            for (sample, code) in codes(pipeline, ready.view())?.iter().enumerate() {
                for (&atom, &weight) in code.atoms.iter().zip(&code.weights) {
                    dense.col_mut(sample)[atom] = weight;
                }
            }
            Ok(dense)
        }
    }
}

pub(super) fn encode<T: Real>(pipeline: &Pipeline<T>, samples: View<T>) -> Result<Vec<Code<T>>> {
    codes(pipeline, pipeline.front.apply(samples, true)?.view())
}

fn codes<T: Real>(pipeline: &Pipeline<T>, ready: View<T>) -> Result<Vec<Code<T>>> {
    let Pipeline { model, all_atoms, .. } = pipeline;
    if let Model::Dictionary(model) = model {
        return model.encode(&ready);
    }
    let classifier = model.classifier().filter(|_| model.has_codes());
    let classifier = classifier.ok_or_else(|| model.kind().lacks("sparse codes"))?;
    let gram = match all_atoms.get() {
        Some(gram) => gram,
        None => {
            let gram = AtomGram::new(&classifier.dictionary().gram()?)?;
            all_atoms.get_or_init(|| gram)
        }
    };
    classifier.dictionary().encode(&classifier.parts().pursuit, gram, &ready)
}

pub(super) fn inverse_transform<T: Real>(
    pipeline: &Pipeline<T>,
    outputs: View<T>,
) -> Result<DMatrix<T>> {
    let Pipeline { front, model, .. } = pipeline;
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
    front.invert(points, false)
}

pub(super) fn reconstruction_errors<T: Real>(
    pipeline: &Pipeline<T>,
    samples: View<T>,
) -> Result<Vec<T>> {
    let ready = pipeline.front.apply(samples, true)?;
    match &pipeline.model {
        Model::KernelPca(model) => model.reconstruction_errors(&ready.view()),
        Model::Mkpca(model) => {
            let mut sums = vec![T::ZERO; samples.ncols()];
            for level in model.levels() {
                let errors = level.reconstruction_errors(&ready.view().whole())?;
                sums.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error);
            }
            Ok(sums)
        }
        _ => Ok(codes(pipeline, ready.view())?.iter().map(|code| code.residual.powi(2)).collect()),
    }
}
