//! The summary of a model.

use anyhow::Result;
use kdict::{Coder, Head, Scorer};
use kdict_io::Layout;
use kdict_pipeline::{
    AnyKernel, Choices, Features, HeldOut, Kind, Model, Pipeline, Precision, Predictor, Share,
    Stage, Validation, rounded,
};
use kernel_core::Kernel;
use kernel_core::preprocess::Transform;
use mkpca::{AnomalyModel, KernelPcaModel};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Summary;
use crate::model::layout_of;
use crate::reading::Reading;
use crate::terminal::{percent, some_of};

/// The summary names this many of the most important columns.
const IMPORTANT: usize = 6;
/// The summary leaves out wavelet levels with less weight than this.
const LEAST_LEVEL: f64 = 0.005;

impl Summary {
    pub fn of<T: Precision>(pipeline: &Pipeline<T>) -> Result<Self> {
        let (mut summary, model) = (Self::default(), pipeline.model());
        summary.line("model", format_args!("{}, {}", model.kind(), T::NAME));
        summary.field("kind", model.kind());
        summary.field("precision", T::NAME);
        let layout = layout_of(pipeline)?;
        let reading =
            pipeline.metadata.extra.get("read").and_then(|it| Reading::deserialize(it).ok());
        let classes = (model.kind() != Kind::Regressor).then(|| pipeline.classes());
        summary.data(pipeline.training_samples(), &layout, classes, reading);
        if let Some(Choices { mix, .. }) = model.choices() {
            summary.mix(mix, pipeline.schema().is_some());
        }
        if !matches!(model, Model::Detector(_)) {
            summary.preprocessing(pipeline);
            summary.line("kernel", model.kernel());
            summary.field("kernel", model.kernel());
        }
        match model {
            Model::Detector(detector) => summary.detector(detector, &layout),
            Model::KernelPca(pca) => {
                let components = summary.components("components", pca);
                summary.json.extend(components);
            }
            Model::Mkpca(pca) => {
                let levels: Vec<_> = (pca.levels().iter())
                    .map(|level| {
                        let mut fields =
                            summary.components(&format!("level {}", level.level()), level);
                        fields.insert("level".into(), level.level().into());
                        fields
                    })
                    .collect();
                summary.field("levels", levels);
            }
            _ => summary.dictionary(model),
        }
        if model.trained().is_none() && model.kind() != Kind::Detector {
            summary.line("fit", route(pipeline).unwrap_or_else(|| "exact".into()));
        }
        summary.field("landmarks", model.landmarks());
        if let Some(choices) = model.choices() {
            summary.levels(&choices.levels);
            summary.validation(choices.validation, choices.held_out);
            choices.importances.iter().for_each(|shares| summary.importance(shares, &layout));
        }
        let holds = model.holds_samples();
        let warning = "yes; share the file only as you would share the data";
        summary.line("holds samples", if holds { warning } else { "no" });
        summary.field("holds_samples", holds);
        if let Some(seed) = pipeline.metadata.extra.get("command").and_then(|it| it.get("seed")) {
            summary.line("seed", seed);
            summary.field("seed", seed);
        }
        Ok(summary)
    }

    /// For a default model, this is the preprocessing of the first member of its mix.
    fn preprocessing<T: Precision>(&mut self, pipeline: &Pipeline<T>) {
        let chains = || [pipeline.chain()].into_iter().chain(pipeline.model().own_chain());
        let cell = chains().find_map(|chain| chain.image_features()).map(|it| it.cell());
        let step = |transform: &Transform<T>| match transform {
            Transform::UnitLength => "unit-length".to_owned(),
            Transform::Scale { .. } => "standardise".to_owned(),
            Transform::Project { axes, .. } => format!("{} principal axes", axes.ncols()),
        };
        let steps = chains().flat_map(|chain| chain.stages()).flat_map(|stage| match stage {
            Stage::Steps(steps) => steps.transforms().iter().map(step).collect(),
            Stage::Encode(encoder) if encoder.scales() => vec!["standardise".to_owned()],
            _ => Vec::new(),
        });
        let mut steps: Vec<_> = steps.collect();
        // On a table, the default model's steps after those of `--preprocess` are its metric.
        if let Some(choices) = pipeline.model().choices()
            && pipeline.schema().is_some()
            && steps.len() > choices.steps.len()
        {
            steps.splice(choices.steps.len().., ["learned metric".to_owned()]);
        }
        let features = cell.map(|cell| format!("oriented features with {cell}-pixel cells"));
        let is_learned = chains().any(|chain| chain.features() == Some(Features::Learned));
        let features = features.or(is_learned.then(|| "features from learned patches".into()));
        let all: Vec<_> = features.into_iter().chain(steps.clone()).collect();
        self.line("preprocessing", if all.is_empty() { "none".into() } else { all.join(", ") });
        self.field("cell", cell);
        self.field("preprocessing", steps);
    }

    fn dictionary<T: Precision>(&mut self, model: &Model<T>) {
        let are_samples = |scorer: &Scorer<T, AnyKernel>| {
            let are_plain =
                scorer.dictionary().blocks().iter().all(|it| it.coefficients().is_none());
            scorer.class_atoms().is_none() || (are_plain && model.holds_samples())
        };
        let origin = match model.scorer() {
            Some(scorer) if are_samples(scorer) => "training samples",
            _ if model.dictionary().is_some() => "learned",
            _ if model.trained().is_some() => "trained",
            _ => "a vector for each output",
        };
        self.line("atoms", format_args!("{} ({origin})", model.outputs()));
        self.field("atoms", model.outputs());
        if let Some(sparsity) = model.pursuit().and_then(|pursuit| pursuit.max_atoms) {
            self.line("sparsity", sparsity);
            self.field("sparsity", sparsity);
        }
        if let Model::Dictionary(dictionary) = model {
            self.coder(dictionary.coder());
        }
        let (rule, parameter) = match (model.scorer().map(|it| it.head()), model.choices()) {
            (Some(Head::PerClass { .. }), _) => ("per-class", None),
            (Some(&Head::Joint { eta, .. }), _) => ("joint", Some(("eta", eta))),
            (Some(Head::Linear { ridge, .. }), _) => ("ridge", ridge.map(|it| ("ridge", it))),
            (None, Some(_)) if model.trained().is_some() => ("votes", None),
            (None, Some(choices)) => (choices.rule.name(), None),
            (None, None) => return,
        };
        let mut text = vec![rule.to_owned()];
        if let Some((key, value)) = parameter {
            text.push(format!("{} {}", if key == rule { "penalty" } else { key }, rounded(value)));
            self.field(key, value);
        }
        // Only version 1 of the model file has this loss.
        let names = model.choices().into_iter().flat_map(|it| &it.mix).map(|it| it.name.clone());
        text.extend(names.filter(|name| name == "squared hinge"));
        let calibration = model.classifier().and_then(|it| it.calibration());
        if calibration.iter().flat_map(|it| &it.boosts).any(|&boost| boost != 0.0)
            || model.predictor().is_some_and(Predictor::favours_rare_classes)
        {
            text.push("rare classes favoured".into());
        }
        self.line("rule", text.join(", "));
        self.field("rule", rule);
    }

    /// Plain OMP to a sparsity needs no line.
    fn coder(&mut self, coder: Coder) {
        let (name, is_positive) = match coder {
            Coder::Omp(_) => ("OMP".to_owned(), false),
            Coder::NonNegativeOmp(_) => ("OMP".to_owned(), true),
            Coder::Lasso(it) if it.ridge > 0.0 => (
                format!("elastic net, alpha {}, l2 {}", rounded(it.alpha), rounded(it.ridge)),
                it.non_negative,
            ),
            Coder::Lasso(it) => (format!("lasso, alpha {}", rounded(it.alpha)), it.non_negative),
        };
        let tolerance = coder.pursuit().and_then(|it| it.tolerance);
        let tolerance =
            tolerance.map_or(String::new(), |it| format!(", to a residual of {}", rounded(it)));
        let text = format!("{}{name}{tolerance}", if is_positive { "non-negative " } else { "" });
        if text != "OMP" {
            self.line("coder", text);
        }
        self.field("coder", coder);
    }

    fn levels(&mut self, levels: &[(i32, f64)]) {
        let counted = levels.iter().filter(|(_, weight)| *weight >= LEAST_LEVEL);
        let each =
            Vec::from_iter(counted.map(|(level, weight)| format!("{level}: {}", percent(*weight))));
        if !each.is_empty() {
            self.line(
                "level weights",
                format_args!("{} (level j has cells 2^j wide)", each.join(", ")),
            );
            self.field("level_weights", levels);
        }
    }

    fn detector(&mut self, detector: &AnomalyModel, layout: &Layout) {
        let (threshold, rate) = (detector.threshold(), detector.false_alarms());
        self.line(
            "threshold",
            format_args!("{}, for {}% false alarms", rounded(threshold), rounded(100.0 * rate)),
        );
        self.field("threshold", threshold);
        self.field("false_alarms", rate);
        let titles = layout.feature_titles();
        let pair = |pair: [usize; 2]| {
            Some(format!("{} with {}", titles.get(pair[0])?, titles.get(pair[1])?))
        };
        let related = Vec::from_iter(detector.related_columns().into_iter().filter_map(pair));
        if !related.is_empty() {
            self.line("related columns", some_of(&related));
        }
    }

    fn components<T: Precision, K: Kernel<T>>(
        &mut self,
        name: &str,
        pca: &KernelPcaModel<T, K>,
    ) -> Map<String, Value> {
        let ratios = pca.explained_variance_ratio();
        let each: Vec<_> = ratios.iter().map(|&ratio| percent(ratio)).collect();
        let (count, total) = (ratios.len(), percent(ratios.iter().sum::<f64>().abs()));
        self.line(name, format_args!("{count}, with {total} of the variance ({})", some_of(&each)));
        let fields = [
            ("components", json!(count)),
            ("eigenvalues", json!(pca.eigenvalues())),
            ("explained_variance_ratio", json!(ratios)),
        ];
        fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    fn mix(&mut self, mix: &[Share], is_table: bool) {
        if is_table || mix.len() > 1 || mix.iter().any(|it| it.name.contains("mirror")) {
            let each = mix.iter().map(|it| format!("{} {:.0}%", it.name, 100.0 * it.weight));
            self.line("mix", some_of(&Vec::from_iter(each)));
        }
        self.field("mix", mix);
    }

    fn validation(&mut self, validation: Validation, held_out: HeldOut) {
        let Validation { samples, accuracy, rmse, r2, .. } = validation;
        let way = match held_out {
            HeldOut::LeaveOneOut => "left out one at a time",
            HeldOut::Folds => "left out in folds",
        };
        let (name, figure) = match (accuracy.is_nan(), rmse.is_nan(), r2.is_nan()) {
            _ if samples == 0 => return,
            (false, ..) => ("held-out accuracy", format!("{accuracy:.4}")),
            (_, false, false) => ("held-out RMSE", format!("{} (R² {r2:.4})", rounded(rmse))),
            (_, false, true) => ("held-out RMSE", rounded(rmse)),
            _ => return,
        };
        self.line(name, format_args!("{figure} on {samples} samples, {way}"));
        for (key, value) in [("accuracy", accuracy), ("rmse", rmse), ("r2", r2)] {
            if !value.is_nan() {
                self.field(&format!("held_out_{key}"), value);
            }
        }
        self.field("held_out_samples", samples);
    }

    fn importance(&mut self, importances: &[f64], layout: &Layout) {
        let ranked = ranked(importances, layout);
        let first = ranked.iter().take(IMPORTANT).filter(|(_, share)| *share > 0.0);
        let mut each: Vec<_> =
            first.map(|(name, share)| format!("{name} {}", percent(*share))).collect();
        if !each.is_empty() {
            each.extend((ranked.len() > each.len()).then(|| "…".to_owned()));
            self.line("importance", each.join(", "));
        }
        let entry = |(name, share)| json!({"name": name, "importance": share});
        self.field("importances", Vec::from_iter(ranked.into_iter().map(entry)));
    }
}

/// How landmarks came into the fit, if they did.
pub fn route<T: Precision>(pipeline: &Pipeline<T>) -> Option<String> {
    let count = pipeline.model().landmarks()?;
    let asked = pipeline.metadata.extra.get("command").and_then(|command| command.get("route"));
    let cause = match asked.and_then(Value::as_str) {
        Some("automatic") => ", which took over from a slow or oversized exact fit (see --exact)",
        _ => "",
    };
    Some(format!("approximate, on {count} landmarks{cause}"))
}

/// Each feature's name or number with its importance, from the most important.
pub fn ranked(importances: &[f64], layout: &Layout) -> Vec<(String, f64)> {
    let mut ranked: Vec<_> =
        layout.feature_titles().into_iter().zip(importances.iter().copied()).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}
