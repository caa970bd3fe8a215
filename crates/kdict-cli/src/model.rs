//! Model files, and what the command keeps in them.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use kdict_io::{Dataset, Layout};
use kdict_pipeline::{AnyPipeline, FileError, Kind, Pipeline, Precision};
use serde_json::{Value, json};

use crate::reading::Reading;

/// Evaluates `$body` with `$model` bound to the pipeline in the file at `$path`.
macro_rules! with_model {
    ($path:expr, |$model:ident| $body:expr) => {
        match $crate::model::load($path)? {
            kdict_pipeline::AnyPipeline::F32($model) => $body,
            kdict_pipeline::AnyPipeline::F64($model) => $body,
        }
    };
}
pub(crate) use with_model;

pub fn load(path: &Path) -> Result<AnyPipeline> {
    if path.is_dir() {
        bail!("{}: this is a folder, not a model; the model comes before the data", path.display());
    }
    AnyPipeline::load(path).map_err(|error| match error {
        FileError::NotAModel => {
            anyhow!("{}: {error}; the model is the first argument", path.display())
        }
        _ => anyhow!("{}: {error}", path.display()),
    })
}

/// Records how the training `file` was read and some `flags`, and writes the model.
pub fn save<T: Precision>(
    model: &mut Pipeline<T>,
    file: &Dataset,
    flags: Value,
    path: Option<&Path>,
) -> Result<()> {
    let (metadata, layout) = (&mut model.metadata, &file.layout);
    let names = layout.feature_names();
    metadata.feature_names = names.map(|names| names.into_iter().map(str::to_owned).collect());
    (metadata.image, metadata.order) = (layout.image, layout.order);
    metadata.extra.extend([
        ("layout".into(), json!(layout)),
        ("read".into(), json!(Reading::of(file))),
        ("command".into(), flags),
    ]);
    path.map_or(Ok(()), |path| write(model, path))
}

pub fn write<T: Precision>(model: &Pipeline<T>, path: &Path) -> Result<()> {
    model.save(path).with_context(|| format!("{}: cannot write", path.display()))
}

/// How to read files for `model`, which may have been fitted in Python or Rust.
pub fn layout_of<T: Precision>(model: &Pipeline<T>) -> Result<Layout> {
    const DAMAGED: &str = "the model's record of its columns is damaged";
    let mut layout = match model.metadata.extra.get("layout") {
        Some(stored) => serde_json::from_value(stored.clone()).context(DAMAGED)?,
        None => {
            let names = model.metadata.feature_names.clone();
            let mut layout = names.map_or_else(|| Layout::plain(model.features()), Layout::named);
            (layout.image, layout.order) = (model.metadata.image, model.metadata.order);
            layout
        }
    };
    ensure!(layout.features == model.features(), DAMAGED);
    layout.schema = model.schema().cloned().unwrap_or_default();
    Ok(layout)
}

/// Whether it is a classifier or a regressor.
pub fn predicts(kind: Kind) -> bool {
    kind.is_classifier() || kind == Kind::Regressor
}

pub fn refuse_detector<T: Precision>(model: &Pipeline<T>, path: &Path) -> Result<()> {
    let path = path.display();
    ensure!(
        model.kind() != Kind::Detector,
        "{path}: this is an anomaly detector; use `kdict detect DATA --model {path}`"
    );
    Ok(())
}

pub fn require_predictor<T: Precision>(model: &Pipeline<T>, path: &Path) -> Result<()> {
    refuse_detector(model, path)?;
    ensure!(
        predicts(model.kind()),
        "{}: this is a {}, which predicts nothing; use `kdict transform`, or `kdict fit` for a classifier or regressor",
        path.display(),
        model.kind()
    );
    Ok(())
}
