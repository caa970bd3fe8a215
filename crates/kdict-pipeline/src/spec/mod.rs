//! What a user asks for, and the one place where defaults and conflicts are resolved.

/// Calls each setter whose value is `Some`.
macro_rules! with_given {
    ($settings:expr, $($setter:ident: $value:expr),* $(,)?) => {{
        let settings = $settings;
        $(let settings = match $value {
            Some(value) => settings.$setter(value),
            None => settings,
        };)*
        settings
    }};
}

mod coding;
mod kernel;

pub use coding::{CodingSpec, Start};
use kdict::{KSvd, Nldd, Pool, ReadOut, Rule, Selection};
use kdict_image::{ImageFeatures, ImageShape};
pub use kernel::{KernelName, KernelSpec};
use kernel_core::preprocess::Step;
use kernel_core::{Error, Grid, Result, Route, WaveletKernel};
use mkpca::{AnomalyDetector, KernelPca, Mkpca, Options};
use serde::Deserialize;

use crate::{
    AnyKernel, Auto, ClassWeights, Features, Kind, Method, RuleKind, Schema, Settings,
    memory_budget,
};

/// What a user has said about a fit, with `None` for all that they left open. The command and the
/// Python package only translate their names into these.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    /// The kernel.
    pub kernel: KernelSpec,
    /// What each feature holds, if the samples are rows of a table.
    #[serde(skip)]
    pub schema: Option<Schema>,
    /// The shape, if each sample is an image stored row by row.
    pub image: Option<ImageShape>,
    /// What the kernel sees of an image.
    pub features: Option<Features>,
    /// The cell size of oriented features. Setting it selects them.
    pub cell: Option<usize>,
    /// The steps before the kernel.
    pub preprocess: Option<Vec<Step>>,
    /// The most atoms in a dictionary or in each class, or the most components.
    pub atoms: Option<usize>,
    /// The most atoms in a code.
    pub sparsity: Option<usize>,
    /// The coder and the start of a dictionary without labels.
    pub coding: CodingSpec,
    /// The rounds of coding and updating.
    pub iterations: Option<usize>,
    /// How pursuit picks atoms.
    pub selection: Option<Selection>,
    /// NLDD's λ₁.
    pub fisher: Option<f64>,
    /// NLDD's λ₂.
    pub coherence: Option<f64>,
    /// Which atoms a class may pick in NLDD.
    pub pool: Option<Pool>,
    /// The decision rule.
    pub rule: Option<RuleKind>,
    /// The joint rule's η. Setting it selects that rule.
    pub eta: Option<f64>,
    /// The ridge rule's penalty. Setting it selects that rule.
    pub ridge: Option<f64>,
    /// Whether decisions favour rare classes, as they do by default.
    pub balance: Option<bool>,
    /// How much a mistake on each class costs.
    pub class_weights: Option<ClassWeights>,
    /// Whether a default model skips learning its metrics.
    pub quick: bool,
    /// The share of usual samples that a detector may flag.
    pub false_alarms: Option<f64>,
    /// Exact or on landmarks.
    pub route: Route,
    /// The budget in bytes. By default [`memory_budget`].
    pub memory: Option<u64>,
    /// The seed of every random choice.
    pub seed: u64,
}

/// A `setting` that has no effect unless the one that it `needs` has one of some `values`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the sentence above explains the fields")]
pub struct Idle {
    pub setting: &'static str,
    pub needs: &'static str,
    pub values: &'static str,
}

impl Spec {
    /// The settings for a model of this `kind`, on samples of `features` values.
    ///
    /// # Errors
    /// [`Error::Setting`] for settings that contradict each other. The fit checks their ranges.
    pub fn resolve(&self, kind: Kind, features: usize) -> Result<Settings> {
        let (route, seed) = (self.route, self.seed);
        let memory = self.memory.unwrap_or_else(memory_budget);
        let steps = self.steps(kind);
        let inputs = if self.is_oriented() { 1 } else { features };
        let kernel = self.kernel.resolve(squared_length(inputs, &steps))?;
        let rule = self.rule()?;
        macro_rules! trained {
            ($method:expr, $($setter:ident: $value:expr),*) => {
                with_given!(
                    $method.seed(seed).route(route).memory(memory),
                    sparsity: self.sparsity,
                    iterations: self.iterations,
                    selection: self.selection,
                    rule: rule,
                    $($setter: $value),*
                )
            };
        }
        let options = Options { components: self.atoms.unwrap_or(usize::MAX), route, memory, seed };
        let method = match (kind, kernel) {
            (Kind::Auto | Kind::Regressor, kernel) => {
                let method = if kind == Kind::Auto { Method::Auto } else { Method::Regressor };
                return Ok(Settings::new(method(Auto { memory, ..self.auto(kernel, steps) })));
            }
            (Kind::Nldd, kernel) => Method::Nldd(trained!(
                Nldd::new(kernel),
                atoms_per_class: self.atoms,
                fisher: self.fisher,
                coherence: self.coherence,
                pool: self.pool
            )),
            (Kind::KSvdClassifier, kernel) => {
                Method::KSvdClassifier(trained!(KSvd::new(kernel), atoms: self.atoms))
            }
            (Kind::Dictionary, kernel) => self.dictionary(kernel, features, memory)?,
            (Kind::Detector, _) => Method::Detector(with_given!(
                AnomalyDetector::default().seed(seed).memory(memory),
                false_alarms: self.false_alarms,
            )),
            (Kind::KernelPca, kernel) => Method::KernelPca(KernelPca { kernel, options }),
            (
                Kind::Mkpca,
                AnyKernel::Wavelet(WaveletKernel { wavelet, band, normalised, grid, .. }),
            ) => {
                let levels = self.kernel.levels.clone();
                Method::Mkpca(Mkpca { wavelet, levels, band, normalised, grid, options })
            }
            (Kind::Mkpca, kernel) => return Err(Error::setting("the kernel", kernel, "a wavelet")),
        };
        if self.features == Some(Features::Learned) {
            return Err(kind.lacks("learned image features"));
        }
        let oriented = |shape: ImageShape| {
            let cell = self.cell.unwrap_or(ImageFeatures::cell_for(shape, 8.0));
            ImageFeatures::of(shape, cell)
        };
        let image_features = self.image.filter(|_| self.is_oriented()).map(oriented).transpose()?;
        let schema = self.schema.clone().filter(|_| self.image.is_none());
        Ok(Settings { schema, image_features, steps, method })
    }

    /// The settings that would have no effect on this `kind` of model, whatever the data. The
    /// command refuses them. Python passes over them, as scikit-learn does.
    pub fn idle(&self, kind: Kind) -> impl Iterator<Item = Idle> {
        let (auto, nldd, rule) =
            (matches!(kind, Kind::Auto | Kind::Regressor), kind == Kind::Nldd, self.rule_kind());
        let ridge = rule == Some(RuleKind::Ridge);
        // K-SVD codes its samples in training, whatever the rule.
        let codes = !ridge || kind == Kind::KSvdClassifier;
        let oriented = self.features.is_none_or(|it| it == Features::Oriented);
        let own = [
            ("fisher", self.fisher.is_some() && !nldd, "method", "nldd"),
            ("coherence", self.coherence.is_some() && !nldd, "method", "nldd"),
            ("pool", self.pool.is_some() && !nldd, "method", "nldd"),
            ("iterations", self.iterations.is_some() && auto, "method", "nldd or ksvd"),
            ("selection", self.selection.is_some() && auto, "method", "nldd or ksvd"),
            ("eta", self.eta.is_some() && auto, "method", "nldd or ksvd"),
            ("quick", self.quick && !auto, "method", "auto"),
            ("class-weights", self.class_weights.is_some() && kind != Kind::Auto, "method", "auto"),
            ("ridge", self.ridge.is_some() && !ridge, "rule", "ridge"),
            ("eta", self.eta.is_some() && rule != Some(RuleKind::Joint), "rule", "joint"),
            ("balance", self.balance.is_some() && !auto && !ridge, "rule", "ridge"),
            ("sparsity", self.sparsity.is_some() && !codes, "rule", "per-class or joint"),
            ("cell", self.cell.is_some() && !oriented, "features", "oriented"),
        ];
        let own = own
            .map(|(setting, idle, needs, values)| idle.then_some(Idle { setting, needs, values }));
        self.kernel.idle().chain(self.idle_coding()).chain(own.into_iter().flatten())
    }

    /// The preprocessing of every model that does not choose its own.
    fn steps(&self, kind: Kind) -> Vec<Step> {
        let mut steps = self.preprocess.clone().unwrap_or_else(|| match self.image {
            // It scales the columns in its own, robust way.
            _ if kind == Kind::Detector => Vec::new(),
            // Linear atoms and axes are meant to be read in the data's own units.
            _ if !kind.is_classifier() && self.kernel.name == Some(KernelName::Linear) => {
                Vec::new()
            }
            None if self.is_cosine() => Vec::new(),
            Some(_) if kind.is_classifier() && !self.is_oriented() => vec![Step::UnitLength],
            None if self.kernel.is_unit_free() => vec![Step::Standardise],
            _ => Vec::new(),
        });
        steps.extend(self.is_cosine().then_some(Step::UnitLength));
        steps
    }

    fn auto(&self, mut kernel: AnyKernel, steps: Vec<Step>) -> Auto {
        if let AnyKernel::Wavelet(WaveletKernel { level: None, grid, .. }) = &mut kernel {
            *grid = self.kernel.grid.unwrap_or(Grid::Averaged);
        }
        // A residual rule reads k(x, x), which a precomputed matrix lacks, so it must be asked for.
        let needs_ridge = matches!(kernel, AnyKernel::Precomputed(_)) && self.sparsity.is_none();
        let cosine = self.is_cosine().then(|| vec![Step::UnitLength]);
        Auto {
            kernel: self.kernel.is_chosen().then_some(kernel),
            schema: self.schema.clone(),
            class_weights: self.class_weights.clone(),
            quick: self.quick,
            image: self.image,
            features: self.features,
            cell: self.cell,
            steps: self.preprocess.as_ref().map(|_| steps).or(cosine),
            atoms_per_class: self.atoms,
            sparsity: self.sparsity,
            ridge: self.ridge,
            rule: self.rule.or(needs_ridge.then_some(RuleKind::Ridge)),
            balance: self.balance.unwrap_or(true),
            route: self.route,
            ..Auto::default().seed(self.seed)
        }
    }

    fn is_oriented(&self) -> bool {
        self.cell.is_some() || self.features == Some(Features::Oriented)
    }

    fn is_cosine(&self) -> bool {
        self.kernel.name == Some(KernelName::Cosine)
    }

    /// A rule's own setting selects it.
    fn rule_kind(&self) -> Option<RuleKind> {
        self.rule.or(self.ridge.map(|_| RuleKind::Ridge)).or(self.eta.map(|_| RuleKind::Joint))
    }

    fn rule(&self) -> Result<Option<Rule>> {
        let Some(kind) = self.rule_kind() else { return Ok(None) };
        let conflict = |allowed| Err(Error::setting("the rule", kind.name(), allowed));
        let (ridge, balance) = (self.ridge, self.balance.unwrap_or(true));
        match kind {
            RuleKind::PerClass | RuleKind::Joint if ridge.is_some() => {
                conflict("ridge when a ridge is set")
            }
            RuleKind::PerClass | RuleKind::Ridge if self.eta.is_some() => {
                conflict("joint when eta is set")
            }
            RuleKind::Ridge => Ok(Some(Rule::Ridge(ReadOut { ridge, balance }))),
            RuleKind::PerClass => Ok(Some(Rule::PerClass)),
            RuleKind::Joint => Ok(Some(Rule::Joint { eta: self.eta.unwrap_or(Rule::ETA) })),
        }
    }
}

/// About the squared length of a sample of `features` standardised values, after `steps`.
fn squared_length(features: usize, steps: &[Step]) -> usize {
    steps.iter().fold(features, |length, step| match *step {
        Step::UnitLength => 1,
        Step::Standardise => features,
        Step::Pca { components, whiten: true, .. } => components.min(features),
        Step::Pca { .. } => length,
    })
}
