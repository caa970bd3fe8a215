//! `cargo xtask compare`: times our Python package beside pinned peers.

use crate::data::DataFlags;
use crate::environment::Environment;
use crate::shell::{self, user_path};
use anyhow::{Context, Result};
use std::path::PathBuf;

const SCRIPTS: &str = "crates/bench-suite/compare";

#[derive(clap::Args)]
pub struct Compare {
    /// Instead of the USPS table, run the sweep over other sizes, which needs no download
    #[arg(long)]
    sweep: bool,
    /// Run the tasks whose names hold this text
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Write the results here, and leave docs/performance.md alone [default: target/compare]
    #[arg(long, value_name = "DIR", value_parser = user_path)]
    out: Option<PathBuf>,
    #[command(flatten)]
    data: DataFlags,
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let usps = if self.sweep {
            None
        } else {
            let found = self.data.gather(["usps"])?.pop();
            Some(found.context("the comparison needs USPS: allow a download, or pass --mirror")?.1)
        };
        let environment = Environment::prepare("compare", format!("{SCRIPTS}/requirements.txt"))?;
        environment.install_package()?;

        let mut script = environment.python();
        script.arg(format!("{SCRIPTS}/compare.py"));
        if let Some(folder) = usps {
            script.arg("--usps").arg(folder);
        } else {
            shell::run(shell::cargo().args(["build", "--release", "-p", "kdict-cli"]))?;
            script.arg("--sweep").arg(environment.release_binary("kdict"));
        }
        if let Some(text) = self.only {
            script.arg(format!("--only={text}"));
        } else if self.out.is_none() {
            script.args(["--docs", "docs/performance.md"]);
        }
        script.arg("--out").arg(self.out.unwrap_or(shell::root().join("target/compare")));

        // Equal threads for all, and OpenBLAS free to pick its best kernels for this processor.
        for library in ["RAYON", "OMP", "OPENBLAS", "MKL", "NUMBA"] {
            script.env(format!("{library}_NUM_THREADS"), "2");
        }
        shell::run(script.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE"))
    }
}
