//! The `kdict` command. `docs/command-line.md` is its manual.

mod commands;
mod confusion;
mod doubts;
mod flags;
mod model;
mod output;
mod samples;
mod summary;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use commands::{atoms, cv, eval, fit, info, learn, pca, predict, transform};

/// Kernel dictionaries and kernel PCA on your own data.
#[derive(Parser)]
#[command(name = "kdict", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  kdict fit train.csv -o model.kdict      a classifier that chooses its own settings
  kdict eval model.kdict test.csv         its accuracy on labelled samples
  kdict predict model.kdict new.csv       its labels for new samples
  kdict pca data.csv --plot scores.svg    kernel PCA, as a table and a picture

Data is a CSV, TSV or whitespace table, LIBSVM, .npy, .npz, MAT or IDX, or a folder of images
with a subfolder for each class. `kdict COMMAND --help` has more examples.";

#[derive(Subcommand)]
enum Command {
    /// Fit a classifier to labelled samples
    Fit(fit::Fit),
    /// Label new samples
    Predict(predict::Predict),
    /// Measure a classifier on labelled samples
    Eval(eval::Eval),
    /// Cross-validate a classifier, with its settings chosen anew in each fold
    Cv(cv::Cv),
    /// Learn a dictionary without labels, by K-SVD
    Learn(learn::Learn),
    /// Find kernel principal components, at one resolution or several
    Pca(pca::Pca),
    /// Write samples' sparse codes or component scores
    Transform(transform::Transform),
    /// Draw a model's atoms, or write them as numbers
    Atoms(atoms::Atoms),
    /// Describe a model
    Info(info::Info),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Fit(command) => command.run(),
        Command::Predict(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Cv(command) => command.run(),
        Command::Learn(command) => command.run(),
        Command::Pca(command) => command.run(),
        Command::Transform(command) => command.run(),
        Command::Atoms(command) => command.run(),
        Command::Info(command) => command.run(),
    };
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            terminal::complain("error", format_args!("{error:#}"));
            ExitCode::from(if error.is::<flags::Misuse>() { 2 } else { 1 })
        }
        _ => ExitCode::SUCCESS,
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
        || error.downcast_ref::<kdict_io::Error>().is_some_and(kdict_io::Error::is_broken_pipe)
}
