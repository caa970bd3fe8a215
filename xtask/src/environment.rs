//! A Python virtual environment in the target folder, with pinned packages and our own wheel.

use crate::shell;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The folder of the Python package, from the workspace's root.
pub const PACKAGE: &str = "crates/kdict-py";

const MATURIN: &str = "maturin==1.17.3";

/// A virtual environment that is kept between runs.
pub struct Environment {
    folder: PathBuf,
    target: PathBuf,
}

impl Environment {
    /// Makes `target/environments/NAME` with `$PYTHON` or else `python3`, and installs the
    /// `requirements` file, whose path is from the workspace's root.
    pub fn prepare(name: &str, requirements: impl AsRef<Path>) -> Result<Self> {
        let target = target_folder()?;
        let environment = Self { folder: target.join("environments").join(name), target };
        // Written last, so that an interrupted or outdated installation is made anew.
        let stamp = environment.folder.join("installed.txt");
        let requirements = shell::root().join(requirements);
        let pins = fs::read_to_string(&requirements)
            .with_context(|| format!("cannot read {}", requirements.display()))?;
        let default = if cfg!(windows) { "python" } else { "python3" };
        let python = env::var_os("PYTHON").unwrap_or(default.into());
        let wanted = format!("{}\n{MATURIN}\n{pins}", python.display());

        let is_current = fs::read_to_string(&stamp).is_ok_and(|installed| installed == wanted);
        if !(is_current && environment.interpreter().exists()) {
            let mut venv = shell::command(python);
            shell::run(venv.args(["-m", "venv", "--clear"]).arg(&environment.folder))?;
            shell::run(environment.pip_install().args([MATURIN, "-r"]).arg(requirements))?;
            fs::write(stamp, wanted)?;
        }
        Ok(environment)
    }

    /// Builds the release wheel in `target/wheels` and installs it. The requirements must list
    /// its dependencies.
    pub fn install_package(&self) -> Result<()> {
        let built = tempfile::tempdir_in(&self.target)?;
        let mut maturin = self.module("maturin");
        maturin.args(["build", "--release", "--manifest-path", &format!("{PACKAGE}/Cargo.toml")]);
        shell::run(
            maturin.arg("--interpreter").arg(self.interpreter()).arg("-o").arg(built.path()),
        )?;

        let fresh = fs::read_dir(&built)?.next().context("maturin wrote no wheel")??;
        let wheels = self.target.join("wheels");
        fs::create_dir_all(&wheels)?;
        let wheel = wheels.join(fresh.file_name());
        fs::rename(fresh.path(), &wheel)?;
        shell::run(self.pip_install().args(["--force-reinstall", "--no-deps"]).arg(wheel))
    }

    /// The environment's Python, to run in the workspace's root.
    pub fn python(&self) -> Command {
        shell::command(self.interpreter())
    }

    /// `python -m NAME`.
    pub fn module(&self, name: &str) -> Command {
        let mut command = self.python();
        command.args(["-m", name]);
        command
    }

    fn pip_install(&self) -> Command {
        let mut command = self.module("pip");
        command.args(["install", "--quiet", "--disable-pip-version-check"]);
        command
    }

    fn interpreter(&self) -> PathBuf {
        self.folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
    }
}

fn target_folder() -> Result<PathBuf> {
    #[derive(serde::Deserialize)]
    struct Metadata {
        target_directory: PathBuf,
    }
    let text = shell::output(shell::cargo().args(["metadata", "--no-deps", "--format-version=1"]))?;
    Ok(serde_json::from_str::<Metadata>(&text)?.target_directory)
}
