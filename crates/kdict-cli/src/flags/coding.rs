//! How a dictionary without labels codes, and how it is learned.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use kdict_io::{Input, LabelUse, ReadOptions};
use kdict_pipeline::{CodingSpec, Start};
use kernel_core::Real;

use super::{count, non_negative};
use crate::model::with_model;
use crate::output::has_extension;

#[derive(Args)]
#[command(next_help_heading = "Dictionary")]
pub struct CodingFlags {
    /// Code by the lasso, which minimises ½‖x − Dc‖² + A‖c‖₁, in place of OMP
    #[arg(long, value_name = "A", value_parser = non_negative, allow_negative_numbers = true)]
    #[arg(conflicts_with_all = ["sparsity", "selection", "tolerance"])]
    alpha: Option<f64>,
    /// Add ½ L‖c‖² to the lasso, which makes it the elastic net
    #[arg(long, value_name = "L", value_parser = non_negative, allow_negative_numbers = true)]
    l2: Option<f64>,
    /// Add atoms to a code until its residual is no longer than this
    #[arg(long, value_name = "E", value_parser = non_negative, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// Keep the codes' weights from falling below zero
    #[arg(long)]
    positive_codes: bool,
    /// Keep the atoms' entries from falling below zero
    #[arg(long)]
    positive_atoms: bool,
    /// The first atoms: dct for cosines, a model, or a file with a row for each [default: samples]
    #[arg(long, value_name = "dct|FILE")]
    start: Option<PathBuf>,
    /// Make a model of the starting atoms as they are
    #[arg(long, requires = "start", conflicts_with_all = ["iterations", "online"])]
    pub frozen: bool,
    /// Learn in mini-batches while the file is read, so that it need not fit in memory.
    /// --iterations then counts passes over it [default: 1]
    #[arg(long)]
    pub online: bool,
    /// The samples in a mini-batch [default: 256]
    #[arg(long, value_name = "N", value_parser = count)]
    batch_size: Option<usize>,
}

impl CodingFlags {
    /// The file of starting atoms, if there is one.
    pub fn start_file(&self) -> Option<&Path> {
        self.start.as_deref().filter(|path| !path.as_os_str().eq_ignore_ascii_case("dct"))
    }

    pub fn spec(&self) -> Result<CodingSpec> {
        let Self {
            alpha, l2, tolerance, positive_codes, positive_atoms, online, batch_size, ..
        } = *self;
        let start = match self.start_file() {
            Some(path) if has_extension(path, "kdict") => {
                Some(Start::Atoms(with_model!(path, |model| {
                    model
                        .atoms(usize::MAX)
                        .with_context(|| path.display().to_string())?
                        .points
                        .map(Real::wide)
                })))
            }
            Some(path) => {
                let options = ReadOptions {
                    labels: LabelUse::Unused,
                    include: vec!["all".into()],
                    ..ReadOptions::default()
                };
                Some(Start::Atoms(kdict_io::read(Input::path(path), &options)?.samples))
            }
            None => self.start.as_ref().map(|_| Start::Dct),
        };
        Ok(CodingSpec {
            alpha,
            l2,
            tolerance,
            positive_codes,
            positive_atoms,
            start,
            online,
            batch_size,
            ..CodingSpec::default()
        })
    }
}
