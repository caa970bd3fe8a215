//! `cargo xtask reproduce`: asks `bench-suite` what it needs, gets that, and runs it.

use crate::data::DataFlags;
use crate::shell::{self, user_path};
use anyhow::{Result, ensure};
use std::{ffi::OsString, path::PathBuf};

#[derive(clap::Args)]
pub struct Reproduce {
    /// The experiments to run, such as digits or table1 [default: the usual set, less any whose data cannot be had]
    #[arg(value_name = "EXPERIMENT")]
    experiments: Vec<String>,
    /// Run ten seeded draws of each experiment
    #[arg(long)]
    full: bool,
    /// Write report.md and results.json here [default: target/reproduce]
    #[arg(long, value_name = "DIR", value_parser = user_path)]
    out: Option<PathBuf>,
    /// Your copy of the AR faces, AR_DAT.mat
    #[arg(long, value_name = "FILE", value_parser = user_path)]
    ar: Option<PathBuf>,
    /// Rewrite the generated parts of docs/ from this run
    #[arg(long)]
    docs: bool,
    #[command(flatten)]
    data: DataFlags,
}

impl Reproduce {
    pub fn run(self) -> Result<()> {
        // A mistyped path should not wait for the build.
        self.data.store()?;
        if let Some(ar) = &self.ar {
            ensure!(ar.is_file(), "--ar {} is not a file", ar.display());
        }
        // A quick run shares its build with the tests. Long runs are worth one without overflow checks.
        let program = match self.full || self.docs {
            true => shell::build_release("bench-suite", "bench-suite")?,
            false => shell::build_as_tested("command", "bench-suite")?,
        };
        let bench_suite = |action: &str| {
            let mut command = shell::command(&program);
            command.arg(action).args(&self.experiments);
            command
        };
        let needs = shell::output(&mut bench_suite("needs"))?;
        let sets = self.data.gather(needs.split_whitespace())?;

        let mut run = bench_suite("run");
        run.args(self.full.then_some("--full"));
        run.arg("--out").arg(self.out.unwrap_or(shell::root().join("target/reproduce")));
        if let Some(ar) = self.ar {
            run.arg("--ar").arg(ar);
        }
        run.args(self.docs.then_some("--docs"));
        for (name, folder) in sets {
            let mut pair = OsString::from(format!("{name}="));
            pair.push(folder);
            run.arg("--data").arg(pair);
        }
        shell::run(&mut run)
    }
}
