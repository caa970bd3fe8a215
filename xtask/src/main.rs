//! `cargo xtask`: gets the data and runs the experiments. Each subcommand is a module.

mod compare;
mod data;
mod download;
mod environment;
mod fetch;
mod manifest;
mod python;
mod reproduce;
mod shell;

use clap::Parser;
use std::process::ExitCode;

/// The workspace's automation.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the papers' experiments and print their figures beside ours
    Reproduce(reproduce::Reproduce),
    /// Time our methods beside scikit-learn, SPAMS and dictlearn
    Compare(compare::Compare),
    /// Download data sets into the cache
    Fetch(fetch::Fetch),
    /// Build the Python package in an environment of its own, and test it
    Python(python::Python),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Reproduce(task) => task.run(),
        Task::Compare(task) => task.run(),
        Task::Fetch(task) => task.run(),
        Task::Python(task) => task.run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => shell::report(&error),
    }
}
