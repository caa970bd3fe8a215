//! `kdict pca`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use kdict_io::{LabelUse, Layout, scatter_svg, write_atomic};
use kdict_pipeline::{AnyKernel, KernelName, Kind, Model, Pipeline, Spec};
use kernel_core::DMatrix;

use super::transform::{headings, with_residuals};
use crate::flags::{
    DataFlags, FittingFlags, KernelFlags, LabelsFlag, Misuse, RunFlags, TrainingFlags, count,
    no_effect, refuse_idle, resolve,
};
use crate::model::save;
use crate::output::{OutputFlags, Rows, Table, check_output};
use crate::samples::{Number, Samples};
use crate::summary::{route, show_saved};
use crate::terminal::percent;

#[derive(Args)]
#[command(after_help = "\
Examples:
  kdict pca data.csv --components 5 -o scores.csv
  kdict pca data.csv --kernel gaussian --gamma 0.1 --plot scores.svg --save pca.kdict
  kdict pca points.csv --kernel wavelet --wavelet db4 --levels=-2..1 -o scores.npy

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
        self.plot.iter().try_for_each(|path| check_output(path, &["svg"], &inputs))?;
        let paths = [self.output.path(), self.save.as_deref(), self.plot.as_deref()];
        let mut paths: Vec<_> = paths.into_iter().flatten().filter_map(resolved).collect();
        paths.sort();
        if paths.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(Misuse("-o, --save and --plot need a file each".into()).into());
        }
        Ok(())
    }

    fn analyse<T: Number>(&self) -> Result<()> {
        let labels = if self.plot.is_some() { LabelUse::Optional } else { LabelUse::Unused };
        let options = self.training.add_to(self.data.read.options(labels));
        let options = self.output.add_to(self.labels.add_to(options));
        let mut samples = Samples::<T>::read(self.data.input(), &options, &self.run)?;
        let (mut model, mut scores) = resolve(self.spec(), self.kind(), &samples.file.layout)?
            .fit_transform(&samples.values, &self.run.progress("finding components"))
            .map_err(|error| samples.explain(error))?;
        ensure!(
            !scores.is_empty(),
            "{}: the kernel sees no difference between the samples, so there are no components",
            self.data.input()
        );

        save(&mut model, &samples.file, &self.fitting, self.save.as_deref())?;
        if let Some(path) = &self.plot {
            write_atomic(path, plot(model.model(), &scores, &samples)?)?;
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
        // The summary says these, unless the scores take its place.
        if self.output.path().is_none() {
            if let Some(name) = layout.label_name().filter(|_| self.data.read.label.is_none()) {
                self.run.note(format_args!(
                    "\"{name}\" is taken as the label and left out (see --label)"
                ));
            }
            route(model).iter().for_each(|route| self.run.note(format_args!("the fit is {route}")));
        }
        let fewest = panels(model.model()).iter().map(|panel| panel.1.len()).min();
        if let Some(fewest) = fewest.filter(|&fewest| fewest < self.components) {
            let asked = self.components;
            self.run
                .note(format_args!("only {fewest} of the {asked} components have any variance"));
        }
    }
}

/// The one spelling of a path whose file may not be there yet.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder)
}

/// Each level's title, and its components' shares of the variance.
fn panels<T: Number>(model: &Model<T>) -> Vec<(String, Vec<f64>)> {
    match model {
        Model::KernelPca(pca) => vec![(pca.kernel().to_string(), pca.explained_variance_ratio())],
        Model::Mkpca(pca) => (pca.levels().iter())
            .map(|it| {
                (AnyKernel::from(it.kernel().clone()).to_string(), it.explained_variance_ratio())
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// A scatter plot for each level, two to a row.
fn plot<T: Number>(model: &Model<T>, scores: &DMatrix<T>, samples: &Samples<T>) -> Result<String> {
    let (mut plots, mut start) = (Vec::new(), 0);
    for (kernel, ratios) in panels(model).iter().filter(|panel| !panel.1.is_empty()) {
        let axis = |index: usize| format!("pc{} ({})", index + 1, percent(ratios[index]));
        let (x, y) = (axis(0), if ratios.len() > 1 { axis(1) } else { "sample".into() });
        let points = scores.rows(start, ratios.len().min(2)).map(T::wide);
        let title = format!("Kernel PCA: {kernel}");
        plots.push(scatter_svg(&points, samples.file.labels.as_ref(), &title, [&x, &y])?);
        start += ratios.len();
    }
    Ok(if plots.len() == 1 { plots.remove(0) } else { side_by_side(&plots) })
}

/// One picture from several of the same size.
fn side_by_side(plots: &[String]) -> String {
    let side = |name: &str| plots[0].split(name).nth(1)?.split('"').next()?.parse::<u32>().ok();
    let ([width, height], across) = (["width=\"", "height=\""].map(|it| side(it).unwrap_or(0)), 2);
    let place = |(index, plot): (u32, &String)| {
        let (x, y) = (index % across * width, index / across * height);
        format!("<g transform=\"translate({x} {y})\">\n{plot}</g>\n")
    };
    let body: String = (0..).zip(plots).map(place).collect();
    let (width, height) = (across * width, (plots.len() as u32).div_ceil(across) * height);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
    )
}
