//! What a model or a data file is, for people and as JSON.

mod data;
mod model;

use std::fmt;
use std::path::Path;

use anyhow::Result;
use bytesize::ByteSize;
use kdict_pipeline::{Pipeline, Precision};
pub use model::{ranked, route};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::flags::RunFlags;
use crate::terminal::{columns, show};

#[derive(Default)]
pub struct Summary {
    lines: Vec<Vec<String>>,
    pub json: Map<String, Value>,
}

impl Summary {
    fn line(&mut self, name: &str, text: impl fmt::Display) {
        self.lines.push(vec![name.to_owned(), text.to_string()]);
    }

    fn field(&mut self, key: &str, value: impl Serialize) {
        self.json.insert(key.to_owned(), json!(value));
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&columns(&self.lines, 2))
    }
}

/// The summary that ends a fit.
pub fn show_saved<T: Precision>(
    pipeline: &Pipeline<T>,
    path: Option<&Path>,
    run: &RunFlags,
) -> Result<()> {
    let mut summary = Summary::of(pipeline)?;
    if let Some(path) = path {
        let size = path.metadata().map_or(0, |file| file.len());
        summary.line("saved", format_args!("{} ({})", path.display(), ByteSize(size)));
    }
    if run.quiet { Ok(()) } else { show(summary) }
}
