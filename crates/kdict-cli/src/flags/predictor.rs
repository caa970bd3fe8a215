//! The settings of a classifier or regressor, which `fit` and `cv` share.

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use kdict::Pool;
use kdict_io::{LabelUse, Labels, Layout, ReadOptions, class_key};
use kdict_pipeline::{ClassWeights, Features, Kind, RuleKind, Settings, Spec};

use super::{
    DataFlags, DictionaryFlags, FittingFlags, KernelFlags, LabelsFlag, Misuse, RunFlags,
    TrainingFlags, WeightsFlag, count, named, no_effect, non_negative, positive, refuse_idle,
    resolve,
};
use crate::samples::{Number, Samples};
use crate::terminal::some_of;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Name {
    Auto,
    Nldd,
    Ksvd,
}

#[derive(Args)]
pub struct PredictorFlags {
    #[command(flatten)]
    pub data: DataFlags,
    #[command(flatten)]
    pub labels: LabelsFlag,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    weights: WeightsFlag,
    #[command(flatten)]
    method: MethodFlags,
    #[command(flatten)]
    kernel: KernelFlags,
    #[command(flatten)]
    pub dictionary: DictionaryFlags,
    #[command(flatten)]
    pub fitting: FittingFlags,
    #[command(flatten)]
    pub run: RunFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
struct MethodFlags {
    /// The labels are numbers to predict, such as prices
    #[arg(long)]
    regress: bool,
    /// The labels are classes, even if they look like measurements
    #[arg(long, conflicts_with = "regress")]
    classify: bool,
    /// Fit a table several times as fast, by learning less about how its columns matter
    #[arg(long)]
    quick: bool,
    /// What a mistake on each class costs: balanced, or NAME=W,... with 1 for the other classes
    #[arg(long, value_name = "WEIGHTS", value_parser = costs, allow_hyphen_values = true)]
    class_weights: Option<Costs>,
    /// auto validates every setting that you leave open; nldd and ksvd are the papers' methods
    #[arg(long, value_name = "NAME", default_value = "auto", ignore_case = true)]
    method: Name,
    /// What the kernel sees of an image: learned, oriented or pixels [default: chosen by auto, else pixels]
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

/// The weights of the classes that were named. With none, the classes are balanced.
#[derive(Clone)]
struct Costs(Vec<(String, f64)>);

fn costs(text: &str) -> Result<Costs, &'static str> {
    if text.eq_ignore_ascii_case("balanced") {
        return Ok(Costs(Vec::new()));
    }
    let cost = |text: &str| {
        let (name, weight) = text.rsplit_once('=').ok_or("expected balanced, or NAME=W,...")?;
        Ok((name.trim().to_owned(), positive(weight.trim())?))
    };
    text.split(',').map(cost).collect::<Result<_, _>>().map(Costs)
}

impl Costs {
    fn among(&self, classes: &[String]) -> Result<ClassWeights> {
        let mut weights = vec![1.0; classes.len()];
        for (name, weight) in &self.0 {
            let class = classes.iter().position(|class| class_key(class) == class_key(name));
            let class = class.with_context(|| {
                format!("--class-weights: there is no class \"{name}\" among {}", some_of(classes))
            })?;
            weights[class] = *weight;
        }
        Ok(if self.0.is_empty() { ClassWeights::Balanced } else { ClassWeights::ByLabel(weights) })
    }
}

impl PredictorFlags {
    /// Refuses flags without effect, before any data is read.
    pub fn check(&self) -> Result<()> {
        let MethodFlags { regress, method, rule, no_balance, .. } = self.method;
        let has_costs = self.method.class_weights.is_some();
        let for_classes = [
            ("--method", method != Name::Auto),
            ("--rule", rule.is_some_and(|rule| rule != RuleKind::Ridge)),
            ("--sparsity", self.dictionary.sparsity.is_some()),
            ("--class-weights", has_costs),
            ("--no-balance", no_balance),
        ];
        if let Some((flag, _)) = for_classes.iter().find(|(_, set)| *set && regress) {
            bail!(Misuse(format!("{flag} is for classifiers, and does not go with --regress")));
        }
        no_effect("--no-balance", no_balance && has_costs, "with --class-weights")?;
        let has_weights = self.weights.column.is_some();
        no_effect("--weights", has_weights && method != Name::Auto, "without --method auto")?;
        let class_weights = has_costs.then_some(ClassWeights::Balanced);
        refuse_idle(&Spec { class_weights, ..self.spec() }, self.kind())
    }

    /// The labelled samples, with their `group` column if there is one, and the settings for them.
    pub fn read<T: Number>(&self, group: Option<String>) -> Result<(Samples<T>, Settings)> {
        let options = self.training.add_to(self.data.read.options(LabelUse::Required));
        let options = self.weights.add_to(self.labels.add_to(options));
        let options = ReadOptions { regress: self.method.regress, group, ..options };
        let samples = Samples::read(self.data.input(), &options, &self.run)?;
        samples.file.labels.iter().try_for_each(|labels| self.check_classes(labels))?;
        let settings = self.settings(&samples.file.layout, samples.classes())?;
        Ok((samples, settings))
    }

    fn check_classes(&self, labels: &Labels) -> Result<()> {
        let (names, source) = (labels.names(), self.data.input());
        ensure!(
            names.len() > 1,
            "{source}: every label is \"{}\", and a classifier needs two classes; check --label",
            names[0]
        );
        ensure!(
            self.method.classify || !labels.look_like_measurements(),
            "{source}: the labels look like measurements, not classes ({}); add --regress to \
             predict them as numbers, or --classify if they are classes, or check --label",
            some_of(names)
        );
        Ok(())
    }

    fn settings(&self, layout: &Layout, classes: &[String]) -> Result<Settings> {
        let MethodFlags { cell, features, quick, .. } = self.method;
        for (flag, set) in [("--cell", cell.is_some()), ("--features", features.is_some())] {
            no_effect(flag, set && layout.image.is_none(), "without --image HxW")?;
        }
        no_effect("--quick", quick && layout.image.is_some(), "on images")?;
        let class_weights = self.method.class_weights.as_ref().map(|costs| costs.among(classes));
        let spec = Spec { class_weights: class_weights.transpose()?, ..self.spec() };
        resolve(spec, self.kind(), layout)
    }

    fn kind(&self) -> Kind {
        match self.method.method {
            Name::Auto if self.method.regress => Kind::Regressor,
            Name::Auto => Kind::Auto,
            Name::Nldd => Kind::Nldd,
            Name::Ksvd => Kind::KSvdClassifier,
        }
    }

    fn spec(&self) -> Spec {
        let MethodFlags {
            features, cell, rule, ridge, eta, fisher, coherence, pool, quick, ..
        } = self.method;
        let balance = self.method.no_balance.then_some(false);
        let spec = self.dictionary.add_to(self.fitting.spec(&self.kernel));
        Spec { features, cell, rule, ridge, eta, fisher, coherence, pool, quick, balance, ..spec }
    }
}
