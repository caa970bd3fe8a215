//! The `kdict` command. `docs/command-line.md` is its manual.

mod commands;
mod doubts;
mod evaluation;
mod flags;
mod model;
mod output;
mod patches;
mod plots;
mod reading;
mod samples;
mod summary;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use commands::{atoms, cv, detect, eval, fit, info, learn, pca, predict, restore, transform};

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
  kdict fit train.csv --regress -o m      the same for labels that are numbers to predict
  kdict eval model.kdict test.csv         its accuracy on labelled samples
  kdict predict model.kdict new.csv       its labels for new samples
  kdict pca data.csv --plot scores.svg    kernel PCA, as a table and a picture
  kdict detect data.csv                   its unusual rows
  kdict denoise noisy.png -o clean.png    a picture without its noise
  kdict info data.csv                     how a file is read, column by column

Data is a CSV, TSV or whitespace table, a workbook, ARFF, LIBSVM, .npy, .npz, MAT or IDX, or a
folder of images with a subfolder for each class. `kdict COMMAND --help` has more examples.";

#[derive(Subcommand)]
enum Command {
    /// Fit a classifier or regressor to labelled samples
    Fit(fit::Fit),
    /// Predict the labels or values of new samples
    Predict(predict::Predict),
    /// Measure a model on labelled samples
    Eval(eval::Eval),
    /// Cross-validate a model, with its settings chosen anew in each fold
    Cv(cv::Cv),
    /// Learn a dictionary without labels, by K-SVD or online
    Learn(learn::Learn),
    /// Find kernel principal components, at one resolution or several
    Pca(pca::Pca),
    /// Write samples' sparse codes or component scores
    Transform(transform::Transform),
    /// Flag unusual rows, and name the columns to blame
    Detect(detect::Detect),
    /// Remove the noise from a picture
    Denoise(restore::Denoise),
    /// Fill in a picture's missing pixels
    Inpaint(restore::Inpaint),
    /// Draw a model's atoms, or write them as numbers
    Atoms(atoms::Atoms),
    /// Describe a model, or how a data file is read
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
        Command::Detect(command) => command.run(),
        Command::Denoise(command) => command.run(),
        Command::Inpaint(command) => command.run(),
        Command::Atoms(command) => command.run(),
        Command::Info(command) => command.run(),
    };
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            terminal::complain("error", format_args!("{error:#}"));
            ExitCode::from(if is_misuse(&error) { 2 } else { 1 })
        }
        _ => ExitCode::SUCCESS,
    }
}

fn is_misuse(error: &anyhow::Error) -> bool {
    error.is::<flags::Misuse>()
        || error.downcast_ref::<kdict_io::Error>().is_some_and(kdict_io::Error::is_idle_option)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
        || error.downcast_ref::<kdict_io::Error>().is_some_and(kdict_io::Error::is_broken_pipe)
}
