//! `cargo xtask compare`: races our Python package and command against pinned peers.

use crate::data::DataFlags;
use crate::environment::Environment;
use crate::shell::{self, user_path};
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::path::PathBuf;

const SCRIPTS: &str = "crates/bench-suite/compare";

#[derive(clap::Args)]
pub struct Compare {
    #[command(flatten)]
    suite: Suite,
    /// With --atoms, also a folder of photographs in train/CLASS and test/CLASS
    #[arg(long, value_name = "DIR", value_parser = user_path, requires = "atoms")]
    cifar: Option<PathBuf>,
    /// Run the tasks whose names hold this text
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Write the results here, and leave the docs alone [default: target/compare]
    #[arg(long, value_name = "DIR", value_parser = user_path)]
    out: Option<PathBuf>,
    #[command(flatten)]
    data: DataFlags,
}

#[derive(clap::Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Instead of the races on USPS")]
struct Suite {
    /// Races at other sizes, on generated data, which need no download
    #[arg(long)]
    sweep: bool,
    /// Whole fits, detections and denoisings on generated data, from Python and from the shell
    #[arg(long)]
    jobs: bool,
    /// The default models against boosted trees, a forest and an SVM, on well-known tables
    #[arg(long)]
    tables: bool,
    /// The lasso, masks, online learning, denoising and inpainting
    #[arg(long)]
    restoration: bool,
    /// The anomaly detector against four others
    #[arg(long)]
    anomalies: bool,
    /// Trained atoms against an SVM, and the default model on images
    #[arg(long)]
    atoms: bool,
    /// The default regressor on a million points of a surface
    #[arg(long)]
    surface: bool,
}

impl Suite {
    /// The script's name, and the data sets that it needs.
    fn chosen(&self) -> (&'static str, &'static [&'static str]) {
        let suites: [(bool, _, &[_]); _] = [
            (self.sweep, "sweep", &[]),
            (self.jobs, "jobs", &[]),
            (self.tables, "tables", &["tables"]),
            (self.restoration, "restoration", &["images"]),
            (self.anomalies, "anomalies", &["anomaly"]),
            (self.atoms, "atoms", &["usps", "tables", "fashion-mnist"]),
            (self.surface, "surface", &[]),
        ];
        suites.into_iter().find(|it| it.0).map_or(("headline", &["usps"]), |it| (it.1, it.2))
    }
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let (suite, sets) = self.suite.chosen();
        let folders = self.data.gather(sets.iter().copied())?;
        ensure!(
            folders.len() == sets.len(),
            "the comparison needs {}: allow a download, or pass --mirror",
            sets.join(" and ")
        );
        let environment = Environment::prepare("compare", format!("{SCRIPTS}/requirements.txt"))?;
        environment.install_package()?;
        let command = shell::build_release("kdict-cli", "kdict")?;

        let mut script = environment.python();
        script.args([&format!("{SCRIPTS}/compare.py"), suite]);
        script.arg("--command").arg(command);
        for (name, folder) in folders.into_iter().chain(self.cifar.map(|folder| ("cifar", folder)))
        {
            script.args([OsString::from("--data"), name.into(), folder.into()]);
        }
        if let Some(text) = self.only {
            script.arg(format!("--only={text}"));
        } else if self.out.is_none() {
            script.args(["--docs", "docs"]);
        }
        script.arg("--out").arg(self.out.unwrap_or(shell::root().join("target/compare")));

        // Equal threads for all, and OpenBLAS free to pick its best kernels for this processor.
        for library in ["RAYON", "OMP", "OPENBLAS", "MKL", "NUMBA"] {
            script.env(format!("{library}_NUM_THREADS"), "2");
        }
        shell::run(script.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE"))
    }
}
