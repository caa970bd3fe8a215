//! The settings of a classifier, which `fit` and `cv` share.

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use kdict::{Nldd, Pool, ReadOut, Rule};
use kdict_io::{Dataset, LabelUse, Labels, Layout};
use kdict_pipeline::{Auto, Features, ImageFeatures, Method, RuleKind, Settings};
use kernel_core::preprocess::Step;

use super::fitting::{named, with_given};
use super::{
    DataFlags, DictionaryFlags, FittingFlags, KernelFlags, LabelsFlag, Misuse, RunFlags, count,
    no_effect, non_negative, positive, squared_length,
};
use crate::model::image_of;
use crate::samples::read_all;
use crate::terminal::some_of;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Name {
    Auto,
    Nldd,
    Ksvd,
}

#[derive(Args)]
pub struct ClassifierFlags {
    #[command(flatten)]
    pub data: DataFlags,
    #[command(flatten)]
    pub labels: LabelsFlag,
    #[command(flatten)]
    method: MethodFlags,
    #[command(flatten)]
    kernel: KernelFlags,
    #[command(flatten)]
    dictionary: DictionaryFlags,
    #[command(flatten)]
    pub fitting: FittingFlags,
    #[command(flatten)]
    pub run: RunFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Classifier")]
struct MethodFlags {
    /// auto validates every setting that you leave open; nldd and ksvd are the papers' methods
    #[arg(long, value_name = "NAME", default_value = "auto", ignore_case = true)]
    method: Name,
    /// What the kernel sees of an image: oriented or pixels [default: chosen by auto, else pixels]
    #[arg(long, value_name = "KIND", value_parser = named::<Features>)]
    features: Option<Features>,
    /// The cell size of oriented features, in pixels
    #[arg(long, value_name = "N", value_parser = count)]
    cell: Option<usize>,
    /// The decision rule: ridge, per-class or joint [default: from the data]
    #[arg(long, value_name = "RULE", value_parser = named::<RuleKind>)]
    rule: Option<RuleKind>,
    /// The ridge rule's penalty [default: chosen]
    #[arg(long, value_name = "R", value_parser = positive, allow_negative_numbers = true)]
    ridge: Option<f64>,
    /// Always give the most probable class, with no favour to rare ones
    #[arg(long)]
    no_balance: bool,
    /// The joint rule's weight on a class's share of the code [default: 0.5]
    #[arg(long, value_name = "E", value_parser = non_negative, allow_negative_numbers = true)]
    eta: Option<f64>,
    /// NLDD's weight on the Fisher term, λ₁ [default: 0.7]
    #[arg(long, value_name = "L", value_parser = non_negative, allow_negative_numbers = true)]
    fisher: Option<f64>,
    /// NLDD's weight on the coherence term, λ₂ [default: 0.4]
    #[arg(long, value_name = "L", value_parser = non_negative, allow_negative_numbers = true)]
    coherence: Option<f64>,
    /// Which atoms a class may pick in NLDD: own or shared [default: own]
    #[arg(long, value_name = "POOL", value_parser = named::<Pool>)]
    pool: Option<Pool>,
}

impl ClassifierFlags {
    /// Refuses flags without effect, before any data is read.
    pub fn check(&self) -> Result<()> {
        self.kernel.check(false)?;
        let (flags, dictionary, rule) = (&self.method, &self.dictionary, self.method.rule_kind());
        let (auto, nldd) = (flags.method == Name::Auto, flags.method == Name::Nldd);
        for (flag, set) in [
            ("--fisher", flags.fisher.is_some()),
            ("--coherence", flags.coherence.is_some()),
            ("--pool", flags.pool.is_some()),
        ] {
            no_effect(flag, set && !nldd, "without --method nldd")?;
        }
        for (flag, set) in [
            ("--iterations", dictionary.iterations.is_some()),
            ("--selection", dictionary.selection.is_some()),
            ("--eta", flags.eta.is_some()),
        ] {
            no_effect(flag, set && auto, "without --method nldd or --method ksvd")?;
        }
        let (ridge, joint) = (rule == Some(RuleKind::Ridge), rule == Some(RuleKind::Joint));
        no_effect("--ridge", flags.ridge.is_some() && !ridge, "without --rule ridge")?;
        no_effect("--eta", flags.eta.is_some() && !joint, "without --rule joint")?;
        no_effect("--no-balance", flags.no_balance && !auto && !ridge, "without --rule ridge")?;
        // K-SVD codes its samples in training, whatever the rule.
        let uncoded = dictionary.sparsity.is_some() && ridge && flags.method != Name::Ksvd;
        no_effect("--sparsity", uncoded, "under the ridge rule, which codes nothing")?;
        let pixels = flags.features == Some(Features::Pixels);
        no_effect("--cell", flags.cell.is_some() && pixels, "with --features pixels")
    }

    /// The samples, their labels, and the settings for them.
    pub fn read(&self) -> Result<(Dataset, Labels, Settings)> {
        let options = self.data.options(LabelUse::Required, self.labels.file.as_deref());
        let mut data = read_all(&self.data, &options, &self.run)?;
        let Some(labels) = data.labels.take() else { bail!("the data has no labels") };
        let (names, source) = (labels.names(), self.data.input());
        ensure!(
            names.len() > 1,
            "{source}: every label is \"{}\", and a classifier needs two classes; check --label",
            names[0]
        );
        let fractional = |name: &&String| name.parse::<f64>().is_ok_and(|it| it.fract() != 0.0);
        ensure!(
            names.iter().filter(fractional).count() <= (labels.ids().len() / 2).max(20),
            "{source}: the labels look like measurements, not classes ({}); check --label",
            some_of(names)
        );
        let settings = self.settings(&data.layout)?;
        Ok((data, labels, settings))
    }

    fn settings(&self, layout: &Layout) -> Result<Settings> {
        let (flags, fitting) = (&self.method, &self.fitting);
        let image = image_of(layout).map(|image| image.stored_shape());
        let oriented = flags.cell.is_some() || flags.features == Some(Features::Oriented);
        if image.is_none() && (flags.cell.is_some() || flags.features.is_some()) {
            let flag = if flags.cell.is_some() { "--cell" } else { "--features" };
            return Err(Misuse(format!("{flag} has no effect without --image HxW")).into());
        }
        let steps = fitting.steps().unwrap_or_else(|| match image {
            Some(_) if !oriented => vec![Step::UnitLength],
            None if self.kernel.is_unit_free() => vec![Step::Standardise],
            _ => Vec::new(),
        });
        let inputs = if oriented { 1 } else { layout.features };
        let kernel = self.kernel.kernel(squared_length(inputs, &steps));
        let method = match flags.method {
            Name::Auto => {
                return Ok(Settings::new(Method::Auto(Auto {
                    image,
                    features: flags.features,
                    cell: flags.cell,
                    steps: fitting.steps(),
                    atoms_per_class: self.dictionary.atoms,
                    sparsity: self.dictionary.sparsity,
                    ridge: flags.ridge,
                    rule: flags.rule,
                    balance: !flags.no_balance,
                    route: fitting.route(),
                    memory: fitting.memory(),
                    ..Auto::new(kernel).seed(fitting.seed)
                })));
            }
            Name::Nldd => Method::Nldd(with_given!(
                Nldd::new(kernel).seed(fitting.seed).route(fitting.route()).memory(fitting.memory()),
                atoms_per_class: self.dictionary.atoms,
                sparsity: self.dictionary.sparsity,
                iterations: self.dictionary.iterations,
                selection: self.dictionary.selection,
                fisher: flags.fisher,
                coherence: flags.coherence,
                pool: flags.pool,
                rule: flags.rule(),
            )),
            Name::Ksvd => Method::KSvdClassifier(
                with_given!(self.dictionary.ksvd(kernel, fitting), rule: flags.rule()),
            ),
        };
        let features = |(height, width): (usize, usize)| {
            let eighth = ((height * width).isqrt() / 8).max(2);
            ImageFeatures::new(height, width, flags.cell.unwrap_or(eighth))
        };
        let image_features = image.filter(|_| oriented).map(features).transpose()?;
        Ok(Settings { image_features, steps, method })
    }
}

impl MethodFlags {
    /// A rule's own flag selects it.
    fn rule_kind(&self) -> Option<RuleKind> {
        self.rule.or(self.ridge.map(|_| RuleKind::Ridge)).or(self.eta.map(|_| RuleKind::Joint))
    }

    fn rule(&self) -> Option<Rule> {
        Some(match self.rule_kind()? {
            RuleKind::Ridge => {
                Rule::Ridge(ReadOut { ridge: self.ridge, balance: !self.no_balance })
            }
            RuleKind::PerClass => Rule::PerClass,
            RuleKind::Joint => Rule::Joint { eta: self.eta.unwrap_or(0.5) },
        })
    }
}
