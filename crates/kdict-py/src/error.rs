//! The crates' errors as Python's.

use std::fmt::Display;
use std::io;

use kdict_pipeline::FileError;
use kernel_core::{Error, Remedy};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

/// A `ValueError`, whose rows and columns are those of the caller's array.
pub fn refusal(mut error: Error) -> PyErr {
    if let Error::Empty { rows: row, columns: column, .. }
    | Error::NotFinite { row, column, .. }
    | Error::TooLarge { row, column, .. } = &mut error
    {
        std::mem::swap(row, column);
    }
    let hint = match error {
        Error::Memory {
            remedy: Remedy::Landmarks | Remedy::FewerLandmarks | Remedy::CoarserLevel,
            ..
        } => " (see n_landmarks and max_memory)",
        Error::NoDiagonal { .. } => r#", or use a classifier with rule="ridge""#,
        _ => "",
    };
    PyValueError::new_err(format!("{error}{hint}"))
}

/// An `OSError` if the system refused, and otherwise a `ValueError`. Both name `source`.
pub fn file_error(error: FileError, source: impl Display) -> PyErr {
    let message = format!("{source}: {error}");
    match error {
        FileError::Io(error) => io::Error::new(error.kind(), message).into(),
        _ => PyValueError::new_err(message),
    }
}

/// Reads settings from JSON. An error names the parameter.
pub fn parse<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    // Through a `Value`, so that messages give no position in a text that the user never saw.
    let value: serde_json::Value =
        serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))?;
    serde_path_to_error::deserialize(value)
        .map_err(|error| bad_parameter(error.path(), error.inner()))
}

pub fn bad_parameter(name: impl Display, cause: impl Display) -> PyErr {
    PyValueError::new_err(format!("bad parameter {name}: {cause}"))
}
