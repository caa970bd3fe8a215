//! `kdict info`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use kdict_io::{Input, LabelUse, ReadOptions};
use kdict_pipeline::{AnyPipeline, FileError};

use crate::doubts::doubts;
use crate::flags::{LabelsFlag, ReadFlags, TrainingFlags, WeightsFlag, no_effect};
use crate::model::with_model;
use crate::output::has_extension;
use crate::summary::Summary;
use crate::terminal::{complain, show, show_json};

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict info model.kdict
  kdict info model.kdict --json
  kdict info train.csv --categorical zone

For a data file it shows how `kdict fit` would read each column, without fitting.")]
pub struct Info {
    /// A model file or a data file; `-` is data on standard input
    #[arg(value_name = "MODEL|DATA")]
    path: PathBuf,
    /// Print the description as JSON, with nothing rounded or shortened
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: FileFlags,
}

#[derive(Args, Default, PartialEq)]
struct FileFlags {
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    labels: LabelsFlag,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    weights: WeightsFlag,
    /// The labels are numbers to predict, such as prices
    #[arg(long, help_heading = "Data")]
    regress: bool,
}

impl Info {
    pub fn run(self) -> Result<()> {
        if self.is_data() {
            return self.describe_data();
        }
        no_effect("a flag for reading data", self.data != FileFlags::default(), "on a model")?;
        let summary = with_model!(&self.path, |model| Summary::of(&model))?;
        if self.json { show_json(summary.json) } else { show(summary) }
    }

    /// A named pipe cannot be read twice, so it is taken for a model.
    fn is_data(&self) -> bool {
        let path = &self.path;
        let is_other = || matches!(AnyPipeline::load(path), Err(FileError::NotAModel));
        path.as_os_str() == "-"
            || path.is_dir()
            || (path.is_file() && !has_extension(path, "kdict") && is_other())
    }

    fn describe_data(&self) -> Result<()> {
        let FileFlags { read, labels, training, weights, regress } = &self.data;
        let options = weights.add_to(labels.add_to(training.add_to(read.options(LabelUse::IfAny))));
        let options = ReadOptions { regress: *regress, ..options };
        let mut file = kdict_io::read(Input::from_arg(&self.path), &options)?;
        file.count_distinct();
        let measured = file.labels.as_ref().is_some_and(|labels| labels.look_like_measurements());
        let advice = measured.then(|| "the labels look like measurements (see --regress)".into());
        let notes = file.report.notes().into_iter().chain(doubts(&file)).chain(advice);
        notes.for_each(|note| complain("note", note));
        let summary = Summary::of_file(&file);
        if self.json {
            show_json(summary.json)
        } else if file.layout.image.is_some() || file.report.columns.is_empty() {
            show(summary)
        } else {
            show(format_args!("{summary}\n\n{}", file.report.to_string().trim_end()))
        }
    }
}
