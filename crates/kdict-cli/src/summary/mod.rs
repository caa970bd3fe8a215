//! What a model is, for people and as JSON.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use bytesize::ByteSize;
use kdict::Head;
use kdict_pipeline::{HeldOut, Model, Pipeline, PixelOrder, Precision, Stage, rounded};
use kernel_core::Kernel;
use kernel_core::preprocess::Transform;
use mkpca::KernelPcaModel;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::flags::RunFlags;
use crate::model::layout_of;
use crate::terminal::{columns, show, some_of};

#[derive(Default)]
pub struct Summary {
    lines: Vec<Vec<String>>,
    pub json: Map<String, Value>,
}

impl Summary {
    pub fn of<T: Precision>(pipeline: &Pipeline<T>) -> Result<Self> {
        let (mut summary, model) = (Self::default(), pipeline.model());
        summary.line("model", format_args!("{}, {}", model.kind(), T::NAME));
        summary.field("kind", model.kind());
        summary.field("precision", T::NAME);
        summary.data(pipeline)?;
        summary.preprocessing(pipeline);
        summary.line("kernel", model.kernel());
        summary.field("kernel", model.kernel());
        match model {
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
            _ => summary.dictionary(pipeline),
        }
        summary.line("fit", route(pipeline).unwrap_or_else(|| "exact".into()));
        summary.field("landmarks", model.landmarks());
        summary.validation(model);
        if let Some(seed) = pipeline.metadata.extra.get("command").and_then(|it| it.get("seed")) {
            summary.line("seed", seed);
            summary.field("seed", seed);
        }
        Ok(summary)
    }

    fn line(&mut self, name: &str, text: impl fmt::Display) {
        self.lines.push(vec![name.to_owned(), text.to_string()]);
    }

    fn field(&mut self, key: &str, value: impl Serialize) {
        self.json.insert(key.to_owned(), json!(value));
    }

    fn data<T: Precision>(&mut self, pipeline: &Pipeline<T>) -> Result<()> {
        let (layout, classes) = (layout_of(pipeline)?, pipeline.classes());
        let features = match (layout.image, layout.feature_names()) {
            (Some(image), _) => format!(", as {image} images"),
            (None, Some(names)) => format!(": {}", some_of(&names)),
            (None, None) => String::new(),
        };
        self.line("samples", pipeline.training_samples());
        self.line("features", format_args!("{}{features}", layout.features));
        let mut left_out = layout.ignored_names();
        if classes.is_empty() {
            left_out.extend(layout.label_name());
        } else {
            let source = layout.label_name().map(|name| format!(" in \"{name}\""));
            let (count, source) = (classes.len(), source.unwrap_or_default());
            self.line("classes", format_args!("{count}{source}: {}", some_of(classes)));
            self.field("classes", classes);
        }
        if !left_out.is_empty() {
            self.line("left out", some_of(&left_out));
        }
        self.field("samples", pipeline.training_samples());
        self.field("features", layout.features);
        self.field("feature_names", layout.feature_names());
        self.field("label_name", layout.label_name());
        let column_major = layout.order == PixelOrder::ColumnMajor;
        let image = layout.image.map(
            |it| json!({"height": it.height, "width": it.width, "column_major": column_major}),
        );
        self.field("image", image);
        Ok(())
    }

    fn preprocessing<T: Precision>(&mut self, pipeline: &Pipeline<T>) {
        let cell = pipeline.chain().image_features().map(|features| features.cell());
        let step = |transform: &Transform<T>| match transform {
            Transform::UnitLength => "unit-length".to_owned(),
            Transform::Scale { .. } => "standardise".to_owned(),
            Transform::Project { axes, .. } => format!("{} principal axes", axes.ncols()),
        };
        let transforms = pipeline.chain().stages().iter().flat_map(|stage| match stage {
            Stage::Steps(steps) => steps.transforms(),
            _ => &[],
        });
        let steps: Vec<_> = transforms.map(step).collect();
        let features = cell.map(|cell| format!("oriented features with {cell}-pixel cells"));
        let all: Vec<_> = features.into_iter().chain(steps.clone()).collect();
        self.line("preprocessing", if all.is_empty() { "none".into() } else { all.join(", ") });
        self.field("cell", cell);
        self.field("preprocessing", steps);
    }

    fn dictionary<T: Precision>(&mut self, pipeline: &Pipeline<T>) {
        let model = pipeline.model();
        let are_samples = model.classifier().is_some_and(|it| it.scorer().class_atoms().is_none());
        let origin = if are_samples { "training samples" } else { "learned" };
        self.line("atoms", format_args!("{} ({origin})", model.outputs()));
        self.field("atoms", model.outputs());
        if let Some(sparsity) = model.pursuit().and_then(|pursuit| pursuit.max_atoms) {
            self.line("sparsity", sparsity);
            self.field("sparsity", sparsity);
        }
        let Some(classifier) = model.classifier() else { return };
        let (rule, parameter) = match *classifier.scorer().head() {
            Head::PerClass { .. } => ("per-class", None),
            Head::Joint { eta, .. } => ("joint", Some(("eta", eta))),
            Head::Linear { ridge, .. } => ("ridge", ridge.map(|ridge| ("ridge", ridge))),
        };
        let mut text = vec![rule.to_owned()];
        if let Some((key, value)) = parameter {
            text.push(format!("{} {}", if key == rule { "penalty" } else { key }, rounded(value)));
            self.field(key, value);
        }
        if classifier.calibration().iter().flat_map(|it| &it.boosts).any(|&boost| boost != 0.0) {
            text.push("rare classes favoured".into());
        }
        self.line("rule", text.join(", "));
        self.field("rule", rule);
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

    fn validation<T: Precision>(&mut self, model: &Model<T>) {
        let Some(choices) = model.choices().filter(|it| it.validation.samples > 0) else { return };
        let way = match choices.held_out {
            HeldOut::LeaveOneOut => "left out one at a time",
            HeldOut::Folds => "left out in folds",
        };
        let (accuracy, samples) = (choices.validation.accuracy, choices.validation.samples);
        self.line("held-out accuracy", format_args!("{accuracy:.4} on {samples} samples, {way}"));
        self.field("held_out_accuracy", accuracy);
        self.field("held_out_samples", samples);
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&columns(&self.lines, 2))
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

pub fn percent(ratio: f64) -> String {
    format!("{:.1}%", 100.0 * ratio)
}

/// The summary that ends a fit.
pub fn show_saved<T: Precision>(
    pipeline: &Pipeline<T>,
    path: Option<&Path>,
    run: &RunFlags,
) -> Result<()> {
    let mut summary = Summary::of(pipeline)?;
    if let Some(path) = path {
        let size = path.metadata().map_or(0, |file| file.len());
        summary.line("saved", format_args!("{} ({})", path.display(), ByteSize(size)));
    }
    if run.quiet { Ok(()) } else { show(summary) }
}
