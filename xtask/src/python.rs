//! `cargo xtask python`: builds the Python package, and tests it as installed.

use crate::environment::{Environment, PACKAGE};
use crate::shell;
use anyhow::Result;
use std::{ffi::OsString, fs, path::Path};

#[derive(clap::Args)]
pub struct Python {
    /// Instead of testing, time calls through Python beside the same calls in Rust
    #[arg(long, conflicts_with = "pytest")]
    overhead: bool,
    /// Instead of building the wheel, test the sources with the build of `cargo test --workspace`
    #[arg(long, conflicts_with = "overhead")]
    quick: bool,
    /// Arguments for pytest, such as `-- -k pca`
    #[arg(last = true)]
    pytest: Vec<OsString>,
}

impl Python {
    pub fn run(self) -> Result<()> {
        let environment = Environment::prepare("python", format!("{PACKAGE}/requirements.txt"))?;
        if !self.quick {
            environment.install_package()?;
        }
        if self.overhead {
            let direct =
                shell::build(&["--release", "-p", "kdict-py", "--example", "direct"], "direct")?;
            let mut script = environment.python();
            script.arg(format!("{PACKAGE}/benchmark/overhead.py"));
            return shell::run(script.arg(direct));
        }

        // The tests pass models to and from the command.
        let command = shell::build_as_tested("cli", "kdict")?;
        let mut pytest = environment.module("pytest");
        let folder = tempfile::tempdir()?;
        if self.quick {
            assemble(folder.path())?;
            pytest.env("PYTHONPATH", folder.path());
        }
        pytest.current_dir(shell::root().join(PACKAGE)).args(self.pytest);
        shell::run(pytest.env("KDICT", command))?;

        shell::run(environment.module("ruff").arg("check"))?;
        shell::run(environment.module("ruff").args(["format", "--check"]))?;
        shell::run(&mut environment.module("mypy"))
    }
}

/// Lays the package out in `folder` as a wheel would.
fn assemble(folder: &Path) -> Result<()> {
    let package = folder.join("kernel_dict");
    fs::create_dir(&package)?;
    for entry in fs::read_dir(shell::root().join(PACKAGE).join("python/kernel_dict"))? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), package.join(entry.file_name()))?;
        }
    }
    let native = shell::build(&["--workspace", "--lib", "--test", "cli"], "kdict_py")?;
    fs::copy(native, package.join(if cfg!(windows) { "_native.pyd" } else { "_native.so" }))?;
    Ok(())
}
