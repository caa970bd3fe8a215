//! The groups of flags that commands share, and the settings that they stand for.

mod coding;
mod data;
mod fitting;
mod kernel;
mod predictor;

use std::fmt;

use anyhow::{Context, Result};
use clap::Args;
pub use coding::CodingFlags;
pub use data::{DataFlags, LabelsFlag, ReadFlags, TrainingFlags, WeightsFlag};
pub use fitting::{DictionaryFlags, FittingFlags, Float, size};
use kdict_io::Layout;
use kdict_pipeline::{Idle, Kind, Settings, Spec};
pub use kernel::KernelFlags;
pub use predictor::PredictorFlags;
use serde::de::{DeserializeOwned, IntoDeserializer};

use crate::terminal::{Progress, complain};

/// Flags that do not go together. Like clap's own errors, it gives exit code 2.
#[derive(Debug)]
pub struct Misuse(pub String);

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Misuse {}

/// Refuses a flag that is `set` where it has no effect. `context` says where, and what to do.
pub fn no_effect(flag: &str, set: bool, context: impl fmt::Display) -> Result<()> {
    if set { Err(Misuse(format!("{flag} has no effect {context}")).into()) } else { Ok(()) }
}

/// Refuses the flags behind `spec` that have no effect on this `kind` of model.
pub fn refuse_idle(spec: &Spec, kind: Kind) -> Result<()> {
    let levels = spec.kernel.levels.as_ref().filter(|_| kind != Kind::Mkpca);
    if let Some(Idle { setting, needs, values }) = spec.idle(kind).next() {
        let flag = match setting {
            "normalised" => "raw",
            "balance" => "no-balance",
            same => same,
        };
        no_effect(&format!("--{flag}"), true, format!("without --{needs} {values}").trim_end())
    } else if levels.is_some_and(|levels| levels.start() != levels.end()) {
        Err(Misuse("only pca takes a range of --levels; give one level".into()).into())
    } else {
        Ok(())
    }
}

/// The settings for a model of this `kind`, on samples that were read with this `layout`.
pub fn resolve(spec: Spec, kind: Kind, layout: &Layout) -> Result<Settings> {
    let image = layout.image.map(|image| image.stored(layout.order));
    let schema = image.is_none().then(|| layout.schema.clone());
    Ok(Spec { image, schema, ..spec }.resolve(kind, layout.features)?)
}

/// Parses one of a library enum's serialised names.
fn named<E: DeserializeOwned>(text: &str) -> Result<E, serde::de::value::Error> {
    E::deserialize(text.to_lowercase().into_deserializer())
}

/// Parses a count of at least 1.
pub fn count(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("expected a whole number of at least 1")
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    non_negative(text).ok().filter(|&value| value > 0.0).ok_or("expected a number above 0")
}

pub fn non_negative(text: &str) -> Result<f64, &'static str> {
    let allowed = |value: &f64| value.is_finite() && *value >= 0.0;
    text.parse().ok().filter(allowed).ok_or("expected a number of at least 0")
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct RunFlags {
    /// Use this many threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print no progress, notes or summary
    #[arg(short, long)]
    pub quiet: bool,
}

impl RunFlags {
    pub fn start_threads(&self) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0).into());
        pool.build_global().context("cannot start the threads; lower --threads")
    }

    pub fn progress(&self, stage: &'static str) -> Progress {
        Progress::new(stage, self.quiet)
    }

    pub fn note(&self, text: impl fmt::Display) {
        if !self.quiet {
            complain("note", text);
        }
    }
}
