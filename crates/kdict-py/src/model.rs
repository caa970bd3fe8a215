//! Fitting, applying and storing a pipeline.

use std::path::PathBuf;

use kdict_pipeline::{AnyPipeline, Data, Kind, Metadata, Pipeline, Targets};
use kernel_core::{Columns, Result, View};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use serde::Deserialize;

use crate::arrays::{Float, Object, Output, Rows, SparseRows, is_single};
use crate::describe::{ENTRY, describe};
use crate::error::{file_error, parse};
use crate::memory::check_result;
use crate::params::spec;
use crate::table;
use crate::threads::{run, run_interruptibly};

/// All that a fit takes beside its samples and parameters.
#[derive(Deserialize)]
struct Request {
    kind: Kind,
    feature_names: Option<Vec<String>>,
    /// The kind of each feature, if the samples are a table.
    schema: Option<Vec<table::Kind>>,
    class_names: Vec<String>,
    entry: serde_json::Value,
}

/// A model with, under kernel PCA, its training samples' scores.
type Fitted<'py> = (Native, Option<Object<'py>>);

/// Each sample's target, if it has one, and its weight. A label is an index into the class names.
type Teaching<'py> = (Option<PyReadonlyArray1<'py, f64>>, Option<PyReadonlyArray1<'py, f64>>);

/// [`Teaching`] as the crates take it.
struct Taught<'a> {
    labels: Option<Vec<usize>>,
    values: Option<&'a [f64]>,
    weights: Option<&'a [f64]>,
}

impl<'a> Taught<'a> {
    fn new((targets, weights): &'a Teaching, kind: Kind) -> PyResult<Self> {
        let values = targets.as_ref().map(|it| it.as_slice()).transpose()?;
        let labels = values.filter(|_| kind.is_classifier());
        let labels = labels.map(|labels| labels.iter().map(|&label| label as usize).collect());
        Ok(Self { labels, values, weights: weights.as_ref().map(|it| it.as_slice()).transpose()? })
    }

    fn data<T: Float>(&'a self, samples: View<'a, T>) -> Data<'a, T> {
        let targets =
            self.labels.as_deref().map(Targets::Classes).or(self.values.map(Targets::Values));
        Data { samples, targets: targets.unwrap_or(Targets::None), weights: self.weights }
    }
}

/// Fits a model.
#[pyfunction]
pub fn fit<'py>(
    samples: &Object<'py>,
    teaching: Teaching<'py>,
    params: &str,
    request: &str,
    threads: usize,
) -> PyResult<Fitted<'py>> {
    let fit = if is_single(samples) { fit_in::<f32> } else { fit_in::<f64> };
    fit(samples, teaching, params, parse(request)?, threads)
}

fn fit_in<'py, T: Float>(
    samples: &Object<'py>,
    teaching: Teaching<'py>,
    params: &str,
    request: Request,
    threads: usize,
) -> PyResult<Fitted<'py>> {
    let (py, samples) = (samples.py(), Rows::<T>::borrow(samples)?);
    let samples = samples.view()?;
    let mut spec = spec(parse(params)?, request.kind, samples.nrows())?;
    spec.schema = request.schema.map(table::schema).transpose()?;
    let taught = Taught::new(&teaching, request.kind)?;
    let data = taught.data(samples);
    let (mut pipeline, scores) = run_interruptibly(py, threads, |observer| {
        let settings = spec.resolve(request.kind, samples.nrows())?;
        Ok(match request.kind {
            Kind::KernelPca | Kind::Mkpca => {
                let (pipeline, scores) = settings.fit_transform(&samples, observer)?;
                (pipeline, Some(scores))
            }
            _ => (settings.fit_data(data, &request.class_names, observer)?, None),
        })
    })?;
    pipeline.metadata = Metadata {
        feature_names: request.feature_names,
        image: spec.image,
        order: Default::default(),
        extra: [(ENTRY.to_owned(), request.entry)].into_iter().collect(),
    };
    Ok((Native(T::erase(pipeline)), scores.map(|scores| scores.hand_over(py)).transpose()?))
}

/// A fitted model. It never changes, so threads may share it.
#[pyclass(frozen, module = "kernel_dict._native")]
pub struct Native(AnyPipeline);

/// Evaluates `$body` with the pipeline in its own precision.
macro_rules! with_pipeline {
    ($model:expr, |$pipeline:ident| $body:expr) => {
        match &$model.0 {
            AnyPipeline::F32($pipeline) => $body,
            AnyPipeline::F64($pipeline) => $body,
        }
    };
}

#[pymethods]
impl Native {
    /// Reads a model file's content.
    #[new]
    fn new(py: Python, content: &[u8], threads: usize) -> PyResult<Self> {
        let read = run(py, threads, || Ok(AnyPipeline::from_bytes(content)))?;
        read.map(Self).map_err(|error| file_error(error, "the pickle"))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf, threads: usize) -> PyResult<Self> {
        let read = run(py, threads, || Ok(AnyPipeline::load(&path)))?;
        read.map(Self).map_err(|error| file_error(error, path.display()))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let saved = run(py, 1, || Ok(with_pipeline!(self, |it| it.save(&path))))?;
        saved.map_err(|error| file_error(error, path.display()))
    }

    fn to_bytes(&self, py: Python) -> PyResult<Vec<u8>> {
        let content = run(py, 1, || Ok(with_pipeline!(self, |it| it.to_bytes())))?;
        content.map_err(|error| file_error(error, "the pickle"))
    }

    fn describe(&self) -> String {
        with_pipeline!(self, |it| describe(it)).to_string()
    }

    /// Calls the pipeline's method of that name on `rows`.
    fn apply<'py>(
        &self,
        method: &str,
        rows: &Object<'py>,
        threads: usize,
    ) -> PyResult<Object<'py>> {
        with_pipeline!(self, |it| apply(it, method, rows, threads))
    }

    fn intervals<'py>(
        &self,
        rows: &Object<'py>,
        coverage: f64,
        threads: usize,
    ) -> PyResult<Object<'py>> {
        with_pipeline!(self, |it| call(rows, threads, |x| it.intervals(&x, coverage)))
    }

    /// The model after it has also learned from `rows`.
    fn partial_fit(&self, rows: &Object, threads: usize) -> PyResult<Self> {
        with_pipeline!(self, |it| {
            let borrowed = Rows::borrow(rows)?;
            let samples = borrowed.view()?;
            changed(rows.py(), it, threads, |it| it.partial_fit(&samples).map(drop))
        })
    }

    fn sums<'py>(
        &self,
        rows: &Object<'py>,
        teaching: Teaching<'py>,
        threads: usize,
    ) -> PyResult<Object<'py>> {
        with_pipeline!(self, |it| {
            let taught = Taught::new(&teaching, it.kind())?;
            call(rows, threads, |x| it.sums(taught.data(x.whole())))
        })
    }

    /// The model that is fitted to the total of some `sums` over `count` samples.
    fn refit(&self, sums: PyReadonlyArray1<f64>, count: usize, threads: usize) -> PyResult<Self> {
        let (py, sums) = (sums.py(), sums.as_slice()?);
        with_pipeline!(self, |it| changed(py, it, threads, |it| it.refit(sums, count)))
    }

    fn read_texts(&self, column: usize, texts: Vec<String>) -> PyResult<Vec<f64>> {
        table::read(with_pipeline!(self, |it| it.schema()), column, texts)
    }

    fn atoms<'py>(&self, py: Python<'py>, threads: usize) -> PyResult<Object<'py>> {
        with_pipeline!(self, |it| run(py, threads, || it.atoms(usize::MAX))?.points.hand_over(py))
    }
}

/// A copy of `pipeline` after some `work`.
fn changed<T: Float>(
    py: Python,
    pipeline: &Pipeline<T>,
    threads: usize,
    work: impl FnOnce(&mut Pipeline<T>) -> Result<()> + Send,
) -> PyResult<Native> {
    let mut copy = pipeline.clone();
    run(py, threads, || work(&mut copy))?;
    Ok(Native(T::erase(copy)))
}

fn apply<'py, T: Float>(
    pipeline: &Pipeline<T>,
    method: &str,
    rows: &Object<'py>,
    threads: usize,
) -> PyResult<Object<'py>> {
    match method {
        "predict" => call(rows, threads, |x| pipeline.predict(&x)),
        "values" => call(rows, threads, |x| pipeline.values(&x)),
        "scores" => call(rows, threads, |x| pipeline.scores(&x)),
        "probabilities" => call(rows, threads, |x| pipeline.probabilities(&x)),
        "transform" => call(rows, threads, |x| {
            check_result::<T>(x.ncols(), pipeline.model().outputs())?;
            pipeline.transform(&x)
        }),
        "encode" => call(rows, threads, |x| Ok(SparseRows::of_codes(&pipeline.encode(&x)?))),
        "inverse_transform" => call(rows, threads, |x| pipeline.inverse_transform(&x)),
        "reconstruction_errors" => call(rows, threads, |x| pipeline.reconstruction_errors(&x)),
        "anomaly_scores" => call(rows, threads, |x| pipeline.anomaly_scores(&x)),
        "blame" => call(rows, threads, |x| pipeline.blame(&x)),
        _ => Err(pyo3::exceptions::PyAttributeError::new_err(method.to_owned())),
    }
}

fn call<'py, T: Float, R: Output>(
    rows: &Object<'py>,
    threads: usize,
    work: impl FnOnce(View<T>) -> Result<R> + Send,
) -> PyResult<Object<'py>> {
    let borrowed = Rows::borrow(rows)?;
    let view = borrowed.view()?;
    run(rows.py(), threads, || work(view))?.hand_over(rows.py())
}
