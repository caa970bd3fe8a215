//! `kdict cv`.

use anyhow::{Result, anyhow};
use clap::Args;
use kdict_pipeline::{CrossValidation, Data};
use kernel_core::Error;

use crate::evaluation::{Outcome, ReportFlags};
use crate::flags::PredictorFlags;
use crate::samples::Number;
use crate::summary::{ranked, route};

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict cv train.csv
  kdict cv train.csv --folds 10 --seed 1 --json
  kdict cv visits.csv --group patient --report cv.html
  kdict cv houses.csv --label price --regress
  kdict cv YaleB_32x32.mat --image 32x32 --method nldd --atoms 20")]
pub struct Cv {
    /// The number of folds
    #[arg(long, value_name = "N", default_value_t = 5)]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,
    /// Keep the rows with one value in this column, such as a subject's, in one fold. With none,
    /// even equal rows may part [default: equal rows stay together]
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    flags: PredictorFlags,
}

impl Cv {
    pub fn run(self) -> Result<()> {
        self.flags.check()?;
        self.report.check(&self.flags.data.inputs(self.flags.labels.file.as_deref()))?;
        self.flags.run.start_threads()?;
        let outcome = super::in_precision!(self.flags.fitting.precision, self.validate())?;
        self.report.deliver(&outcome)
    }

    fn validate<T: Number>(&self) -> Result<Outcome> {
        let column = self.group.clone().filter(|column| column != "none");
        let (samples, settings) = self.flags.read::<T>(column)?;
        let singles = || self.group.as_ref().map(|_| (0..samples.values.ncols()).collect());
        let groups = samples.file.groups.clone().or_else(singles);
        let (progress, mut fold, mut landmarks) = (self.flags.run.progress("fitting"), 0, None);
        let fit = |training: Data<T>| {
            fold += 1;
            progress.prefix(format!("fold {fold} of {}, ", self.folds));
            let model = settings.fit_data(training, samples.classes(), &progress)?;
            landmarks = route(&model).or(landmarks.take());
            Ok(model)
        };
        let folds = CrossValidation::new(self.folds as usize).seed(self.flags.fitting.seed);
        let scores = folds.evaluate(samples.data(), groups.as_deref(), fit);
        drop(progress);
        let scores = scores.map_err(|error| match error {
            Error::Setting { name: "the number of folds", .. } if self.group.is_none() => {
                anyhow!("{error}; lower --folds, or let equal rows part with --group none")
            }
            _ => samples.explain(error),
        })?;
        if let Some(route) = landmarks {
            self.flags.run.note(format_args!("the fits are {route}"));
        }
        let (deviation, importances) = (scores.deviation(), scores.importances.unwrap_or_default());
        Ok(Outcome {
            title: format!("{}-fold cross-validation on {}", self.folds, self.flags.data.input()),
            evaluation: scores.pooled,
            classes: samples.classes().to_vec(),
            is_weighted: samples.file.weights.is_some(),
            folds: Some((scores.folds, deviation)),
            importances: ranked(&importances, &samples.file.layout),
        })
    }
}
