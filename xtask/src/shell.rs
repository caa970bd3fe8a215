//! Runs other programs from the workspace's root.

use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::{env, ffi::OsStr, fmt};

/// The workspace's root.
pub fn root() -> PathBuf {
    // Cargo sets the variable again at run time, which stays right if the checkout has moved.
    let package = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&package).ancestors().nth(1).unwrap_or(Path::new(".")).to_owned()
}

/// Parses a path argument. Programs run in the root, so it is tied to where the user stands.
pub fn user_path(path: &str) -> std::io::Result<PathBuf> {
    std::path::absolute(path)
}

/// A command that will run in the workspace's root.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

/// The cargo that started this task.
pub fn cargo() -> Command {
    command(env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// Builds the program `name` of `package`, fully optimised, and returns its path.
pub fn build_release(package: &str, name: &str) -> Result<PathBuf> {
    build(&["--release", "-p", package, "--bin", name], name)
}

/// Builds the program `name` as `cargo test --workspace` does, so that neither repeats the other's
/// work. Cargo gives dependencies the same features only if it is also asked for a `test`.
pub fn build_as_tested(test: &str, name: &str) -> Result<PathBuf> {
    build(&["--workspace", "--bin", name, "--test", test], name)
}

/// Runs `cargo build`, and returns the path of the program or shared library `name`.
pub fn build(arguments: &[&str], name: &str) -> Result<PathBuf> {
    let format = "--message-format=json-render-diagnostics";
    let messages = output(cargo().args(["build", format]).args(arguments))?;
    let program = |line: &str| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        let target = &message["target"];
        let is_final = target["crate_types"][0] == "bin" || target["crate_types"][0] == "cdylib";
        message["filenames"][0]
            .as_str()
            .filter(|_| is_final && target["name"] == name)
            .map(Into::into)
    };
    messages.lines().find_map(program).with_context(|| format!("cargo did not build {name}"))
}

/// Runs a command to its end. If it fails, the task ends with the same exit code.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| cannot_start(command))?;
    check(status)
}

/// Like [`run`], but returns the standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| cannot_start(command))?;
    check(output.status)?;
    Ok(String::from_utf8(output.stdout)?)
}

/// Prints an error, unless a program that failed has spoken for itself, and gives the exit code.
pub fn report(error: &anyhow::Error) -> ExitCode {
    let code = error.downcast_ref().and_then(|Failed(status)| status.code());
    if code.is_none() || error.chain().count() > 1 {
        eprintln!("error: {error:#}");
    }
    code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}

fn check(status: ExitStatus) -> Result<()> {
    if status.success() { Ok(()) } else { Err(Failed(status).into()) }
}

#[derive(Debug)]
struct Failed(ExitStatus);

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a program ended with {}", self.0)
    }
}

impl std::error::Error for Failed {}
