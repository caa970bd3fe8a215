//! `kdict info`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::Value;

use crate::model::with_model;
use crate::summary::Summary;
use crate::terminal::show;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict info model.kdict
  kdict info model.kdict --json")]
pub struct Info {
    /// A model file
    model: PathBuf,
    /// Print the description as JSON, with nothing rounded or shortened
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let summary = with_model!(&self.model, |model| Summary::of(&model))?;
        if self.json { show(Value::Object(summary.json)) } else { show(summary) }
    }
}
