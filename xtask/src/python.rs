//! `cargo xtask python`: builds the Python package, and tests it as installed.

use crate::environment::{Environment, PACKAGE};
use crate::shell;
use anyhow::Result;
use std::ffi::OsString;

#[derive(clap::Args)]
pub struct Python {
    /// Instead of testing, time calls through Python beside the same calls in Rust
    #[arg(long, conflicts_with = "pytest")]
    overhead: bool,
    /// Arguments for pytest, such as `-- -k pca`
    #[arg(last = true)]
    pytest: Vec<OsString>,
}

impl Python {
    pub fn run(self) -> Result<()> {
        let environment = Environment::prepare("python", format!("{PACKAGE}/requirements.txt"))?;
        environment.install_package()?;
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
        pytest.current_dir(shell::root().join(PACKAGE)).args(self.pytest);
        shell::run(pytest.env("KDICT", command))?;

        shell::run(environment.module("ruff").arg("check"))?;
        shell::run(environment.module("ruff").args(["format", "--check"]))?;
        shell::run(&mut environment.module("mypy"))
    }
}
