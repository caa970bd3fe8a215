//! `kdict cv`.

use anyhow::Result;
use clap::Args;
use kdict::Classes;
use kdict_pipeline::CrossValidation;

use crate::confusion::Confusion;
use crate::flags::ClassifierFlags;
use crate::samples::{Number, Samples};
use crate::summary::route;
use crate::terminal::show;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict cv train.csv
  kdict cv train.csv --folds 10 --seed 1 --json
  kdict cv YaleB_32x32.mat --image 32x32 --method nldd --atoms 20")]
pub struct Cv {
    /// The number of stratified folds
    #[arg(long, value_name = "N", default_value_t = 5)]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: ClassifierFlags,
}

impl Cv {
    pub fn run(self) -> Result<()> {
        self.flags.check()?;
        self.flags.run.start_threads()?;
        super::in_precision!(self.flags.fitting.precision, self.validate())
    }

    fn validate<T: Number>(&self) -> Result<()> {
        let (data, labels, settings) = self.flags.read()?;
        let samples = Samples::<T>::new(data, &self.flags.data.input());
        let (progress, mut fold, mut landmarks) = (self.flags.run.progress("fitting"), 0, None);
        let folds = CrossValidation::new(self.folds as usize).seed(self.flags.fitting.seed);
        let scores = folds.run(&samples.values, labels.ids(), |training, ids, test| {
            fold += 1;
            progress.prefix(format!("fold {fold} of {}, ", self.folds));
            let model = settings.fit_classifier(training, ids, labels.names(), &progress)?;
            landmarks = route(&model).or(landmarks.take());
            // A fold may lack a class, and the model numbers only those that it saw.
            let seen = Classes::new(ids, ids.len())?.labels;
            Ok(model.predict(test)?.into_iter().map(|class| seen[class]).collect())
        });
        drop(progress);
        let scores = scores.map_err(|error| samples.explain(error))?;
        if let Some(route) = landmarks {
            self.flags.run.note(format_args!("the fits are {route}"));
        }

        let mut confusion = Confusion::new(labels.names());
        for (&truth, &predicted) in labels.ids().iter().zip(&scores.predicted) {
            confusion.add(truth, predicted);
        }
        if self.json {
            let mut report = confusion.to_json();
            report["deviation"] = scores.deviation().into();
            report["folds"] = scores.accuracies.into();
            return show(report);
        }
        let each: Vec<_> = scores.accuracies.iter().map(|it| format!("{it:.4}")).collect();
        let (each, deviation) = (each.join(" "), scores.deviation());
        show(format_args!("folds              {each}  (deviation {deviation:.4})\n{confusion}"))
    }
}
