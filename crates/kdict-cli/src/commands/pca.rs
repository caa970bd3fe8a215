//! `kdict pca`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use kdict_io::{LabelUse, Layout, write_atomic};
use kdict_pipeline::{KernelName, Kind, Model, Pipeline, Spec};

use super::transform::{headings, with_residuals};
use crate::flags::{
    DataFlags, FittingFlags, KernelFlags, LabelsFlag, RunFlags, TrainingFlags, count, no_effect,
    refuse_idle, resolve,
};
use crate::model::save;
use crate::output::{OutputFlags, Rows, Table, check_apart, check_output};
use crate::plots::{contours, panels, plot};
use crate::samples::{Number, Samples};
use crate::summary::{route, show_saved};
use crate::terminal::some_of;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict pca data.csv --components 5 -o scores.csv
  kdict pca data.csv --kernel gaussian --gamma 0.1 --plot scores.svg --save pca.kdict
  kdict pca points.csv --kernel wavelet --wavelet db4 --levels=-2..1 -o scores.npy
  kdict pca points.csv --kernel wavelet --grid averaged -k 4 --contours levels.svg

A table is standardised, unless the kernel is linear or you set its scale or --preprocess.")]
pub struct Pca {
    /// The most components to keep, at each level of a wavelet kernel
    #[arg(short = 'k', long, value_name = "K", default_value_t = 2, value_parser = count)]
    components: usize,
    #[command(flatten)]
    output: OutputFlags,
    /// Add each sample's distance from its reconstruction. Python's `reconstruction_errors` is its square
    #[arg(long)]
    residuals: bool,
    /// Also write the model, for `kdict transform`
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Also draw the first two components as SVG, coloured by label
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Also draw each component's contours over data of two columns, as SVG
    #[arg(long, value_name = "FILE")]
    contours: Option<PathBuf>,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    labels: LabelsFlag,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    kernel: KernelFlags,
    #[command(flatten)]
    fitting: FittingFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Pca {
    pub fn run(self) -> Result<()> {
        refuse_idle(&self.spec(), self.kind())?;
        no_effect("--labels", self.labels.file.is_some() && self.plot.is_none(), "without --plot")?;
        self.check_outputs()?;
        self.run.start_threads()?;
        super::in_precision!(self.fitting.precision, self.analyse())
    }

    fn check_outputs(&self) -> Result<()> {
        let inputs = self.data.inputs(self.labels.file.as_deref());
        self.output.check(&inputs)?;
        self.save.iter().try_for_each(|path| check_output(path, &["kdict"], &inputs))?;
        self.plot
            .iter()
            .chain(&self.contours)
            .try_for_each(|path| check_output(path, &["svg"], &inputs))?;
        let paths = [
            self.output.path(),
            self.save.as_deref(),
            self.plot.as_deref(),
            self.contours.as_deref(),
        ];
        check_apart("-o, --save, --plot and --contours", &paths)
    }

    fn analyse<T: Number>(&self) -> Result<()> {
        let labels = if self.plot.is_some() { LabelUse::Optional } else { LabelUse::Unused };
        let options = self.training.add_to(self.data.read.options(labels));
        let options = self.output.add_to(self.labels.add_to(options));
        let mut samples = Samples::<T>::read(self.data.input(), &options, &self.run)?;
        let layout = &samples.file.layout;
        ensure!(
            self.contours.is_none() || (layout.features == 2 && layout.schema.is_numeric()),
            "{}: --contours needs two columns of numbers, and the features are {}; see --ignore",
            self.data.input(),
            some_of(&layout.feature_titles())
        );
        let (mut model, mut scores) = resolve(self.spec(), self.kind(), &samples.file.layout)?
            .fit_transform(&samples.values, &self.run.progress("finding components"))
            .map_err(|error| samples.explain(error))?;
        ensure!(
            !scores.is_empty(),
            "{}: the kernel sees no difference between the samples, so there are no components",
            self.data.input()
        );

        save(&mut model, &samples.file, self.fitting.record(), self.save.as_deref())?;
        if let Some(path) = &self.plot {
            write_atomic(path, plot(model.model(), &scores, &samples)?)?;
        }
        if let Some(path) = &self.contours {
            write_atomic(path, contours(&model, &samples)?)?;
        }
        if self.residuals {
            scores = with_residuals(scores, &model, &samples.values)
                .map_err(|error| samples.explain(error))?;
        }
        self.notes(&model, &samples.file.layout);
        let mut table =
            Table::new(self.output.path(), &[], headings(model.model(), self.residuals));
        table.write(&Rows { kept: &samples.take_kept(), labels: None, numbers: &scores })?;
        table.finish()?;
        self.output.path().map_or(Ok(()), |_| show_saved(&model, self.save.as_deref(), &self.run))
    }

    fn spec(&self) -> Spec {
        Spec { atoms: Some(self.components), ..self.fitting.spec(&self.kernel) }
    }

    fn kind(&self) -> Kind {
        if self.kernel.spec().name == Some(KernelName::Wavelet) {
            Kind::Mkpca
        } else {
            Kind::KernelPca
        }
    }

    fn notes<T: Number>(&self, model: &Pipeline<T>, layout: &Layout) {
        // The summary has these facts, but it is not shown when the scores go to standard output.
        if self.output.path().is_none() {
            if let Some(name) = layout.label_name().filter(|_| self.data.read.label.is_none()) {
                self.run.note(format_args!(
                    "\"{name}\" is taken as the label and left out (see --label)"
                ));
            }
            route(model).iter().for_each(|route| self.run.note(format_args!("the fit is {route}")));
        }
        if let Model::Mkpca(pca) = model.model() {
            for level in pca.levels().iter().filter(|it| it.is_too_fine()).map(|it| it.level()) {
                self.run.note(format_args!(
                    "level {level} is too fine to mean anything: the samples hardly overlap there; raise --levels"
                ));
            }
        }
        let fewest = panels(model.model()).iter().map(|panel| panel.1.len()).min();
        if let Some(fewest) = fewest.filter(|&fewest| fewest < self.components) {
            let asked = self.components;
            self.run
                .note(format_args!("only {fewest} of the {asked} components have any variance"));
        }
    }
}
