//! `kdict detect`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use kdict_io::{Input, KeptColumn, LabelUse};
use kdict_pipeline::{Kind, Model, Pipeline, Spec};
use kernel_core::{Columns, DMatrix};
use serde_json::json;

use crate::flags::{DataFlags, RunFlags, TrainingFlags, no_effect, resolve, size};
use crate::model::{layout_of, save, with_model};
use crate::output::{OutputFlags, Rows, Table, check_apart, check_output};
use crate::samples::{Number, Samples};
use crate::summary::show_saved;
use crate::terminal::percent;

/// The most columns that are blamed for one row.
const MOST_BLAMED: usize = 3;
/// A column is named only if its blame is above this share of the worst column's.
const LEAST_BLAME: f64 = 0.2;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict detect readings.csv --keep id
  kdict detect today.csv --train last-month.csv --save detector.kdict -o flagged.csv
  kdict detect tomorrow.csv --model detector.kdict

Each row gets yes or no, the columns to blame, and a score. Usual rows score about 0, give or take 1.
A label column is left out.")]
pub struct Detect {
    /// Learn what is usual from this file [default: from DATA itself]
    #[arg(long, value_name = "FILE")]
    train: Option<PathBuf>,
    /// Use a detector that --save wrote
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["train", "save", "false_alarms", "seed", "memory"])]
    model: Option<PathBuf>,
    /// The share of usual rows that may be flagged [default: 0.01]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    false_alarms: Option<f64>,
    /// Also write the detector
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// The seed of every random choice [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The memory budget beside the data, such as 2GiB
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<u64>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    run: RunFlags,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|&rate| 0.0 < rate && rate <= 0.5);
    rate.ok_or("expected a share above 0 and up to 0.5, such as 0.01")
}

impl Detect {
    pub fn run(self) -> Result<()> {
        let inputs = self.data.inputs(self.train.as_deref().or(self.model.as_deref()));
        self.output.check(&inputs)?;
        self.save.iter().try_for_each(|path| check_output(path, &["kdict"], &inputs))?;
        check_apart("-o and --save", &[self.output.path(), self.save.as_deref()])?;
        let is_set = self.training != TrainingFlags::default();
        no_effect(
            "--categorical, --include or --grey",
            is_set && self.model.is_some(),
            "with --model",
        )?;
        self.run.start_threads()?;
        if let Some(path) = &self.model {
            return with_model!(path, |model| self.report(&model, None));
        }
        let options = self.training.add_to(self.data.read.options(LabelUse::Unused));
        let mut samples = match &self.train {
            Some(path) => Samples::<f64>::read(Input::path(path), &options, &self.run)?,
            None => Samples::read(self.data.input(), &self.output.add_to(options), &self.run)?,
        };
        let (false_alarms, memory, seed) = (self.false_alarms, self.memory, self.seed.unwrap_or(0));
        let spec = Spec { false_alarms, memory, seed, ..Spec::default() };
        let mut model = resolve(spec, Kind::Detector, &samples.file.layout)?
            .fit(&samples.values, &self.run.progress("learning"))
            .map_err(|error| samples.explain(error))?;
        save(&mut model, &samples.file, json!({"seed": seed}), self.save.as_deref())?;
        self.report(&model, self.train.is_none().then_some(&mut samples))?;
        self.output.path().map_or(Ok(()), |_| show_saved(&model, self.save.as_deref(), &self.run))
    }

    /// Scores the `samples` that have been read, or else the data.
    fn report<T: Number>(
        &self,
        model: &Pipeline<T>,
        samples: Option<&mut Samples<T>>,
    ) -> Result<()> {
        let Model::Detector(detector) = model.model() else {
            bail!("--model is a {}, and not a detector from `kdict detect --save`", model.kind());
        };
        let (names, threshold) = (layout_of(model)?.feature_titles(), detector.threshold());
        let (mut table, mut flagged, mut all) =
            (Table::new(self.output.path(), &[], vec!["score".into()]), 0, 0);
        let mut write = |batch: &mut Samples<T>| {
            let scores =
                model.anomaly_scores(&batch.values).map_err(|error| batch.explain(error))?;
            let unusual = Vec::from_iter((0..scores.len()).filter(|&at| scores[at] > threshold));
            let (mut verdicts, mut blamed) =
                (vec!["no".to_owned(); scores.len()], vec![String::new(); scores.len()]);
            if !unusual.is_empty() {
                let shares = model.blame(&batch.values.gather(&unusual))?;
                for (place, &at) in unusual.iter().enumerate() {
                    (verdicts[at], blamed[at]) =
                        ("yes".into(), culprits(shares.col(place), &names));
                }
            }
            (flagged, all) = (flagged + unusual.len(), all + scores.len());
            let mut kept = batch.take_kept();
            for (heading, cells) in [("anomaly", verdicts), ("blame", blamed)] {
                kept.iter_mut()
                    .filter(|it| it.heading == heading)
                    .for_each(|it| it.heading.insert_str(0, "input_"));
                kept.push(KeptColumn { heading: heading.into(), cells });
            }
            let numbers = DMatrix::from_iterator(1, scores.len(), scores.into_iter().map(T::of));
            table.write(&Rows { kept: &kept, labels: None, numbers: &numbers })
        };
        match samples {
            Some(samples) => write(samples)?,
            None => {
                let mut batches = self.output.batches(model, &self.data, 1, &self.run)?;
                while let Some(mut batch) = batches.next()? {
                    write(&mut batch)?;
                }
                batches.finish(&self.run);
            }
        }
        table.finish()?;
        self.run.note(format_args!(
            "{flagged} of {all} rows are flagged; chance alone flags about {} of usual rows",
            percent(detector.false_alarms())
        ));
        Ok(())
    }
}

/// The names of the columns with most of the blame, the worst first.
fn culprits<T: Number>(shares: &[T], names: &[String]) -> String {
    let mut order: Vec<usize> = (0..shares.len()).collect();
    order.sort_by(|&a, &b| shares[b].wide().total_cmp(&shares[a].wide()));
    let least = LEAST_BLAME * shares[order[0]].wide();
    let worst = order.iter().take(MOST_BLAMED).filter(|&&at| shares[at].wide() > least);
    Vec::from_iter(worst.map(|&at| names[at].as_str())).join("; ")
}
