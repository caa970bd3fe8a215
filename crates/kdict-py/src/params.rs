//! The estimators' parameters, as the crates' settings.

use std::ops::RangeInclusive;

use kdict::{KSvd, Nldd, Pool, ReadOut, Rule, Selection};
use kdict_pipeline::{AnyKernel, Auto, Features, Kind, Method, RuleKind, Settings};
use kernel_core::preprocess::Step;
use kernel_core::{Band, Error, Landmarks, Result, Route, Wavelet, check};
use mkpca::{KernelPca, Mkpca, Options};
use serde::Deserialize;

use crate::kernel::{KernelName, KernelParams, OpenGamma};
use crate::memory::DEFAULT_BUDGET;

/// Every estimator's parameters. Each gives all those that its kind reads, so the defaults that
/// users see are in the Python signatures alone.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Params {
    pub kernel: KernelName,
    pub gamma: Option<f64>,
    pub degree: f64,
    pub coef0: f64,
    pub kernel_params: Option<KernelParams>,
    pub image_shape: Option<(usize, usize)>,

    n_components: Option<usize>,
    n_landmarks: Option<LandmarkCount>,
    max_memory: Option<f64>,
    random_state: u64,

    n_nonzero_coefs: Option<usize>,
    max_iter: Option<usize>,
    selection: Selection,
    fisher: f64,
    coherence: f64,
    pool: Pool,
    rule: Option<RuleKind>,
    eta: Option<f64>,
    ridge: Option<f64>,
    balance: bool,

    features: Option<Features>,
    cell: Option<usize>,
    preprocessing: Option<Vec<Step>>,

    wavelet: Wavelet,
    levels: Option<Vec<i32>>,
    band: Band,
    normalised: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a count, \"auto\" or None")]
enum LandmarkCount {
    Given(usize),
    Word(Automatic),
}

#[derive(Deserialize)]
enum Automatic {
    #[serde(rename = "auto")]
    Auto,
}

/// Applies the settings that `KSvd` and `Nldd` have in common.
macro_rules! training {
    ($params:ident, $method:expr) => {{
        let Options { route, memory, seed, .. } = $params.options()?;
        let iterations = $params.max_iter.ok_or_else(|| unset("max_iter"))?;
        let mut method = $method.iterations(iterations).selection($params.selection);
        if let Some(sparsity) = $params.n_nonzero_coefs {
            method = method.sparsity(sparsity);
        }
        if let Some(rule) = $params.rule()? {
            method = method.rule(rule);
        }
        method.route(route).memory(memory).seed(seed)
    }};
}

impl Params {
    /// The settings for a model of this kind, on samples of `features` values.
    pub fn settings(&self, kind: Kind, features: usize) -> Result<Settings> {
        let open =
            if kind == Kind::KernelPca { OpenGamma::ScikitLearn } else { OpenGamma::FromData };
        let (kernel, options) = (self.kernel(features, open)?, self.options()?);
        let steps = Vec::from_iter((self.kernel == KernelName::Cosine).then_some(Step::UnitLength));
        let atoms = self.n_components.ok_or_else(|| unset("n_components"));
        let method = match kind {
            Kind::Auto => {
                return Ok(Settings::new(Method::Auto(self.auto(kernel, steps, options))));
            }
            Kind::Nldd => {
                let nldd = Nldd::new(kernel).fisher(self.fisher).coherence(self.coherence);
                Method::Nldd(training!(self, nldd.pool(self.pool).atoms_per_class(atoms?)))
            }
            Kind::KSvdClassifier => {
                Method::KSvdClassifier(training!(self, KSvd::new(kernel).atoms(atoms?)))
            }
            Kind::Dictionary => {
                Method::Dictionary(training!(self, KSvd::new(kernel).atoms(atoms?)))
            }
            Kind::KernelPca => Method::KernelPca(KernelPca { kernel, options }),
            Kind::Mkpca => Method::Mkpca(Mkpca {
                wavelet: self.wavelet.clone(),
                levels: self.levels.clone().map(consecutive).transpose()?,
                band: self.band,
                normalised: self.normalised,
                options,
            }),
        };
        Ok(Settings { steps, ..Settings::new(method) })
    }

    /// `last` is the preprocessing that the kernel itself needs.
    fn auto(&self, kernel: AnyKernel, last: Vec<Step>, options: Options) -> Auto<AnyKernel> {
        let mut steps = self.preprocessing.clone();
        if !last.is_empty() {
            steps.get_or_insert_default().extend(last);
        }
        // A residual rule reads k(x, x), which a precomputed matrix lacks, so it must be asked for.
        let needs_ridge = self.kernel == KernelName::Precomputed && self.n_nonzero_coefs.is_none();
        Auto {
            kernel,
            image: self.image_shape,
            features: self.features,
            cell: self.cell,
            steps,
            atoms_per_class: self.n_components,
            sparsity: self.n_nonzero_coefs,
            ridge: self.ridge,
            rule: self.rule.or(needs_ridge.then_some(RuleKind::Ridge)),
            balance: self.balance,
            route: options.route,
            memory: options.memory,
            seed: options.seed,
        }
    }

    fn options(&self) -> Result<Options> {
        self.max_memory.iter().try_for_each(|&bytes| check::positive("max_memory", bytes))?;
        Ok(Options {
            components: self.n_components.unwrap_or(usize::MAX),
            route: match self.n_landmarks {
                None => Route::Exact,
                Some(LandmarkCount::Word(Automatic::Auto)) => Route::Automatic,
                Some(LandmarkCount::Given(count)) => Route::Landmarks(Landmarks::new(count)),
            },
            memory: self.max_memory.map_or_else(|| *DEFAULT_BUDGET, |bytes| bytes as u64),
            seed: self.random_state,
        })
    }

    fn rule(&self) -> Result<Option<Rule>> {
        if let Some(eta) = self.eta.filter(|_| self.rule != Some(RuleKind::Joint)) {
            return Err(Error::setting("eta", eta, "None unless the rule is joint"));
        }
        Ok(match (self.rule, self.ridge) {
            (Some(RuleKind::Ridge), ridge) | (None, ridge @ Some(_)) => {
                Some(Rule::Ridge(ReadOut { ridge, balance: self.balance }))
            }
            (Some(rule), Some(_)) => {
                return Err(Error::setting("the rule", rule.name(), "ridge when a ridge is set"));
            }
            (Some(RuleKind::PerClass), None) => Some(Rule::PerClass),
            (Some(RuleKind::Joint), None) => Some(Rule::Joint { eta: self.eta.unwrap_or(0.5) }),
            (None, None) => None,
        })
    }
}

fn unset(name: &'static str) -> Error {
    Error::setting(name, "None", "at least 1")
}

fn consecutive(mut levels: Vec<i32>) -> Result<RangeInclusive<i32>> {
    levels.sort_unstable();
    match (levels.first(), levels.last()) {
        (Some(&first), Some(&last)) if levels.iter().copied().eq(first..=last) => Ok(first..=last),
        _ => {
            Err(Error::setting("levels", format!("{levels:?}"), "consecutive, as range(-2, 2) is"))
        }
    }
}
