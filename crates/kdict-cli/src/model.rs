//! Model files, and what the command keeps in them.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use kdict_io::{ImageShape, Layout, PixelOrder};
use kdict_pipeline::{AnyPipeline, FileError, Image, Pipeline, Precision};
use serde_json::json;

use crate::flags::FittingFlags;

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

/// Records how the training file was read, and writes the model.
pub fn save<T: Precision>(
    model: &mut Pipeline<T>,
    layout: &Layout,
    fitting: &FittingFlags,
    path: Option<&Path>,
) -> Result<()> {
    let metadata = &mut model.metadata;
    let names = layout.feature_names();
    metadata.feature_names = names.map(|names| names.into_iter().map(str::to_owned).collect());
    metadata.image = image_of(layout);
    metadata.extra.insert("layout".into(), json!(layout));
    metadata
        .extra
        .insert("command".into(), json!({"seed": fitting.seed, "route": fitting.route()}));
    path.map_or(Ok(()), |path| {
        model.save(path).with_context(|| format!("cannot write {}", path.display()))
    })
}

pub fn image_of(layout: &Layout) -> Option<Image> {
    let column_major = layout.order == PixelOrder::ColumnMajor;
    layout.image.map(|ImageShape { height, width, .. }| Image { height, width, column_major })
}

/// How to read files for `model`, which may have been fitted in Python or Rust.
pub fn layout_of<T: Precision>(model: &Pipeline<T>) -> Result<Layout> {
    const DAMAGED: &str = "the model's record of its columns is damaged";
    if let Some(stored) = model.metadata.extra.get("layout") {
        let layout: Layout = serde_json::from_value(stored.clone()).context(DAMAGED)?;
        ensure!(layout.features == model.features(), DAMAGED);
        return Ok(layout);
    }
    let names = model.metadata.feature_names.clone();
    let mut layout = names.map_or_else(|| Layout::plain(model.features()), Layout::named);
    if let Some(Image { height, width, column_major }) = model.metadata.image {
        layout.image = Some(ImageShape::new(height, width));
        layout.order = if column_major { PixelOrder::ColumnMajor } else { PixelOrder::RowMajor };
    }
    Ok(layout)
}

pub fn require_classifier<T: Precision>(model: &Pipeline<T>, path: &Path) -> Result<()> {
    ensure!(
        model.kind().is_classifier(),
        "{}: this is a {}, which has no classes; use `kdict transform`, or `kdict fit` for a classifier",
        path.display(),
        model.kind()
    );
    Ok(())
}
