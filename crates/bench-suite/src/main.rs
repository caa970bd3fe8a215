//! The command behind `cargo xtask reproduce`.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context as _, Result, bail};
use bench_suite::report::{Report, terminal};
use bench_suite::{Context, Data, Experiment, Source};
use clap::{Args, Parser};

/// Measures the papers' experiments again.
#[derive(Parser)]
enum Command {
    /// Prints the downloads that the experiments use, one a line.
    Needs {
        /// The experiments; the default set if there are none.
        experiments: Vec<String>,
    },
    /// Runs the experiments and writes the reports.
    Run(Run),
}

#[derive(Args)]
struct Run {
    /// The experiments; if there are none, those of the default set whose data is at hand.
    experiments: Vec<String>,
    /// Makes ten draws instead of three.
    #[arg(long)]
    full: bool,
    /// The folder for the reports.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Your copy of the AR faces, AR_DAT.mat.
    #[arg(long, value_name = "FILE")]
    ar: Option<PathBuf>,
    /// Also rewrites the experiments' parts of docs/results.md, and their pictures.
    #[arg(long)]
    docs: bool,
    /// The folder that holds a downloaded data set.
    #[arg(long, value_name = "NAME=DIR", value_parser = place)]
    data: Vec<(Source, PathBuf)>,
}

fn place(argument: &str) -> Result<(Source, PathBuf)> {
    let (name, folder) = argument.split_once('=').context("expected NAME=DIR")?;
    let source = Source::DOWNLOADS.into_iter().find(|source| source.name() == name);
    let choices = Source::DOWNLOADS.map(Source::name).join(", ");
    Ok((source.with_context(|| format!("the data sets are {choices}"))?, folder.into()))
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Needs { experiments } => needs(&experiments),
        Command::Run(options) => run(options),
    }
}

fn needs(names: &[String]) -> Result<()> {
    let experiments = Experiment::select(names)?;
    for source in Source::DOWNLOADS {
        if experiments.iter().any(|experiment| experiment.sources().any(|it| it == source)) {
            writeln!(stdout(), "{}", source.name())?;
        }
    }
    Ok(())
}

fn run(options: Run) -> Result<()> {
    let data = Data::new(options.data.into_iter().chain(options.ar.map(|it| (Source::Ar, it))));
    let (experiments, skipped) = plan(&options.experiments, &data)?;
    let context = Context::new(data, options.full);
    let mut report = Report { full: options.full, parts: Vec::new(), skipped };
    std::fs::create_dir_all(&options.out)
        .with_context(|| format!("cannot make the folder {}", options.out.display()))?;

    for experiment in experiments {
        let Experiment { name, title, .. } = experiment;
        writeln!(stdout(), "== {name}: {title}\n")?;
        let start = Instant::now();
        let section = (experiment.run)(&context).with_context(|| format!("{name} failed"))?;
        let seconds = start.elapsed().as_secs_f64();
        writeln!(stdout(), "{}{name} took {seconds:.1} s\n", terminal(&section))?;
        report.parts.push((experiment, section));
        // An interrupted run keeps what it has finished.
        report.write(&options.out)?;
    }
    if options.docs {
        report.update_docs(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs"))?;
    }
    for line in &report.skipped {
        writeln!(stdout(), "{line}")?;
    }
    let out = options.out.display();
    Ok(writeln!(stdout(), "Wrote report.html, report.md and results.json to {out}")?)
}

/// The experiments that can run, and a line for each thing that cannot. Their data is read now,
/// so that a bad file is refused before any long work.
fn plan(names: &[String], data: &Data) -> Result<(Vec<&'static Experiment>, Vec<String>)> {
    let (mut experiments, mut skipped) = (Vec::new(), Vec::new());
    for experiment in Experiment::select(names)? {
        let name = experiment.name;
        match experiment.lacks(data) {
            Some(source) if names.is_empty() => {
                skipped.push(format!("Skipped {name}: {}.", source.missing()));
            }
            Some(source) => bail!("cannot run {name}: {}", source.missing()),
            None => {
                for source in experiment.sources() {
                    if data.has(source) {
                        data.load(source)?;
                    } else {
                        let (rows, advice) = (source.name(), source.missing());
                        skipped.push(format!("Skipped the {rows} rows of {name}: {advice}."));
                    }
                }
                experiments.push(experiment);
            }
        }
    }
    Ok((experiments, skipped))
}
