//! The settings of a classifier, which `fit` and `cv` share.

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use kdict::Pool;
use kdict_io::{Dataset, LabelUse, Labels, Layout};
use kdict_pipeline::{Features, Kind, RuleKind, Settings, Spec};

use super::{
    DataFlags, DictionaryFlags, FittingFlags, KernelFlags, LabelsFlag, RunFlags, count, named,
    no_effect, non_negative, positive, refuse_idle,
};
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
        refuse_idle(&self.spec(), self.kind())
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
        let spec = Spec { image: layout.image.map(|it| it.stored(layout.order)), ..self.spec() };
        for (flag, set) in
            [("--cell", spec.cell.is_some()), ("--features", spec.features.is_some())]
        {
            no_effect(flag, set && spec.image.is_none(), "without --image HxW")?;
        }
        Ok(spec.resolve(self.kind(), layout.features)?)
    }

    fn kind(&self) -> Kind {
        match self.method.method {
            Name::Auto => Kind::Auto,
            Name::Nldd => Kind::Nldd,
            Name::Ksvd => Kind::KSvdClassifier,
        }
    }

    fn spec(&self) -> Spec {
        let MethodFlags { features, cell, rule, ridge, eta, fisher, coherence, pool, .. } =
            self.method;
        let balance = self.method.no_balance.then_some(false);
        let spec = self.dictionary.add_to(self.fitting.spec(&self.kernel));
        Spec { features, cell, rule, ridge, eta, fisher, coherence, pool, balance, ..spec }
    }
}
