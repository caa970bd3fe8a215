//! The estimators' parameters under the names of a [`Spec`], and a fitted kernel under theirs.

use kdict_pipeline::{AnyKernel, ImageShape, Kind, Spec, Start};
use kernel_core::{DMatrix, Error, Landmarks, Route, check};
use pyo3::prelude::*;
use serde_json::{Map, Value, json};

use crate::error::{bad_parameter, refusal};

/// Python's name for a setting and the spec's, where the two differ.
const NAMES: &[(&str, &str)] = &[
    ("class_weight", "class_weights"),
    ("kernel", "kernel.name"),
    ("gamma", "kernel.gamma"),
    ("degree", "kernel.degree"),
    ("coef0", "kernel.offset"),
    ("wavelet", "kernel.wavelet"),
    ("band", "kernel.band"),
    ("normalised", "kernel.normalised"),
    ("grid", "kernel.grid"),
    ("width", "kernel.width"),
    ("alpha", "coding.alpha"),
    ("l2", "coding.l2"),
    ("positive_code", "coding.positive_codes"),
    ("positive_dict", "coding.positive_atoms"),
    ("online", "coding.online"),
    ("batch_size", "coding.batch_size"),
    ("n_batches", "coding.batches"),
    ("transform", "coding.transform"),
    ("false_alarm_rate", "false_alarms"),
    ("n_components", "atoms"),
    ("n_nonzero_coefs", "sparsity"),
    ("max_iter", "iterations"),
    ("preprocessing", "preprocess"),
    ("random_state", "seed"),
];
const KERNEL_PARAMS: [&str; 6] = ["wavelet", "level", "band", "normalised", "grid", "width"];

/// The spec that `params` give for this `kind` of model on samples of `features` values.
pub fn spec(mut params: Map<String, Value>, kind: Kind, features: usize) -> PyResult<Spec> {
    for (name, value) in take::<Map<_, _>>(&mut params, "kernel_params")?.unwrap_or_default() {
        if !KERNEL_PARAMS.contains(&name.as_str()) {
            return Err(bad_parameter("kernel_params", format_args!("unknown field `{name}`")));
        }
        params.insert(name, value);
    }
    // As in scikit-learn, a kernel passes over the settings of others.
    if params.get("kernel").is_none_or(|name| name != "morlet") {
        params.remove("width");
    }
    let is_optional = matches!(kind, Kind::Auto | Kind::Regressor | Kind::KernelPca | Kind::Mkpca);
    for name in ["n_components", "max_iter"] {
        if !is_optional && params.get(name).is_some_and(Value::is_null) {
            return Err(refusal(Error::setting(name, "None", "at least 1")));
        }
    }
    add_defaults(&mut params, kind, features);
    let route = match params.remove("n_landmarks") {
        None | Some(Value::Null) => Route::Exact,
        Some(word) if word == "auto" => Route::Automatic,
        Some(count) => Route::Landmarks(Landmarks::new(
            serde_json::from_value(count)
                .map_err(|_| bad_parameter("n_landmarks", "expected a count, \"auto\" or None"))?,
        )),
    };
    let memory: Option<f64> = take(&mut params, "max_memory")?;
    memory.iter().try_for_each(|&bytes| check::positive("max_memory", bytes)).map_err(refusal)?;
    let image = take(&mut params, "image_shape")?.map(image_shape).transpose()?;
    let image = image.map(|shape| shape.holding(features).unwrap_or(shape));
    let start = take(&mut params, "dict_init")?.map(starting_atoms).transpose()?;
    // As in scikit-learn, it bounds the squared residual and overrides the count.
    let tol: Option<f64> = take(&mut params, "tol")?;
    tol.iter().try_for_each(|&tol| check::non_negative("tol", tol)).map_err(refusal)?;
    let level = take::<i32>(&mut params, "level")?.map(|level| vec![level]);
    let levels = take(&mut params, "levels")?.or(level).map(consecutive).transpose()?;

    let mut renamed = json!({"kernel": {}});
    for (name, value) in params {
        let path = NAMES.iter().find(|it| it.0 == name).map_or(name.as_str(), |it| it.1);
        *path.split('.').fold(&mut renamed, |place, key| &mut place[key]) = value;
    }
    let mut spec: Spec = serde_path_to_error::deserialize(renamed).map_err(|error| {
        let path = error.path().to_string();
        bad_parameter(NAMES.iter().find(|it| it.1 == path).map_or(&*path, |it| it.0), error.inner())
    })?;
    spec.kernel.levels = levels;
    (spec.coding.start, spec.coding.tolerance) = (start, tol.map(f64::sqrt));
    spec.sparsity = spec.sparsity.filter(|_| tol.is_none());
    Ok(Spec { route, image, memory: memory.map(|bytes| bytes as u64), ..spec })
}

/// The defaults that differ from the command's. They are scikit-learn's.
fn add_defaults(params: &mut Map<String, Value>, kind: Kind, features: usize) {
    let gamma = match (params.get("kernel").and_then(Value::as_str), kind) {
        (Some("chi2" | "chi-squared"), Kind::KernelPca) => Some(1.0),
        (Some("poly" | "polynomial"), _) | (_, Kind::KernelPca) => Some(1.0 / features as f64),
        _ => None,
    };
    if params.get("gamma").is_none_or(Value::is_null) {
        params.insert("gamma".into(), json!(gamma));
    }
    // Only the default models preprocess by themselves.
    if !matches!(kind, Kind::Auto | Kind::Regressor) {
        params.insert("preprocessing".into(), json!([]));
    }
    if kind == Kind::Mkpca {
        params.insert("kernel".into(), json!("wavelet"));
    }
    // scikit-learn takes 3.0 for 3.
    if let Some(degree) =
        params.get("degree").and_then(Value::as_f64).filter(|it| it.fract() == 0.0)
    {
        params.insert("degree".into(), json!(degree as u32));
    }
}

fn take<T: serde::de::DeserializeOwned>(
    params: &mut Map<String, Value>,
    name: &str,
) -> PyResult<Option<T>> {
    serde_json::from_value(params.remove(name).unwrap_or_default())
        .map_err(|error| bad_parameter(name, error))
}

fn starting_atoms(rows: Vec<Vec<f64>>) -> PyResult<Start> {
    let features = rows.first().map_or(0, Vec::len);
    if rows.iter().any(|row| row.len() != features) {
        return Err(bad_parameter("dict_init", "its rows differ in length"));
    }
    Ok(Start::Atoms(DMatrix::from_vec(features, rows.len(), rows.concat())))
}

fn image_shape(sides: Vec<usize>) -> PyResult<ImageShape> {
    match sides[..] {
        [height, width] => Ok(ImageShape::new(height, width)),
        [height, width, channels] => Ok(ImageShape { height, width, channels }),
        _ => Err(bad_parameter(
            "image_shape",
            "expected (height, width) or (height, width, channels)",
        )),
    }
}

fn consecutive(mut levels: Vec<i32>) -> PyResult<std::ops::RangeInclusive<i32>> {
    levels.sort_unstable();
    match (levels.first(), levels.last()) {
        (Some(&first), Some(&last)) if levels.iter().copied().eq(first..=last) => Ok(first..=last),
        _ => Err(refusal(Error::setting(
            "levels",
            format!("{levels:?}"),
            "consecutive, as range(-2, 2) is",
        ))),
    }
}

/// The parameters that give a fitted kernel.
pub fn params_of(kernel: &AnyKernel) -> Value {
    match kernel {
        AnyKernel::Gaussian(it) => json!({"kernel": "rbf", "gamma": it.gamma()}),
        AnyKernel::Matern(it) => json!({"kernel": "matern", "gamma": it.gamma()}),
        AnyKernel::Laplacian(it) => json!({"kernel": "laplacian", "gamma": it.gamma()}),
        AnyKernel::ChiSquared(it) => json!({"kernel": "chi2", "gamma": it.gamma()}),
        AnyKernel::Polynomial(it) => {
            json!({"kernel": "poly", "gamma": it.gamma, "degree": it.degree, "coef0": it.offset})
        }
        AnyKernel::Wavelet(it) => json!({"kernel": "wavelet", "kernel_params": it}),
        AnyKernel::Levels(it) => {
            json!({"kernel": "wavelet", "kernel_params": {"wavelet": it.wavelet}})
        }
        AnyKernel::Morlet(it) => json!({"kernel": "morlet", "kernel_params": it}),
        other => json!({"kernel": other.name()}),
    }
}
