//! What the estimators' fitted attributes are made from.

use kdict_pipeline::{ColumnKind, ImageShape, Model, Pipeline, Precision};
use kernel_core::Kernel;
use mkpca::KernelPcaModel;
use serde_json::{Value, json};

use crate::params::params_of;

/// The key of the package's own entry in a model's metadata.
pub const ENTRY: &str = "python";

/// The model's facts, as `Facts` in `_model.py` lists them.
pub fn describe<T: Precision>(pipeline: &Pipeline<T>) -> Value {
    let (model, metadata) = (pipeline.model(), &pipeline.metadata);
    let classifier = model.classifier();
    let (spectra, levels, history) = match model {
        Model::KernelPca(pca) => (vec![spectrum(pca)], vec![], json!([])),
        Model::Mkpca(pca) => {
            let (spectra, levels) =
                pca.levels().iter().map(|it| (spectrum(it), it.level())).unzip();
            (spectra, levels, json!([]))
        }
        Model::Dictionary(dictionary) => (vec![], vec![], json!(dictionary.history())),
        _ => (vec![], vec![], json!(classifier.map(|it| it.history()))),
    };
    let (threshold, too_fine) = match model {
        Model::Detector(detector) => {
            (Some([detector.threshold(), detector.false_alarms()]), vec![])
        }
        Model::Mkpca(pca) => (
            None,
            Vec::from_iter(pca.levels().iter().filter(|it| it.is_too_fine()).map(|it| it.level())),
        ),
        _ => (None, vec![]),
    };
    json!({
        "kind": pipeline.kind(),
        "dtype": if T::NAME == f32::NAME { "float32" } else { "float64" },
        "features": pipeline.features(),
        "feature_names": metadata.feature_names,
        "kinds": pipeline.schema().map(|it| Vec::from_iter(it.kinds().iter().map(kind_name))),
        "image_shape": metadata.image.map(|it| it.stored(metadata.order)).map(sides),
        "has_image_features": pipeline.chain().image_features().is_some(),
        "classes": pipeline.classes(),
        "training_samples": pipeline.training_samples(),
        "kernel": params_of(&model.kernel()),
        "landmarks": model.landmarks(),
        "outputs": model.outputs(),
        "class_atoms": model.class_atoms().filter(|_| classifier.is_some() || model.trained().is_some()),
        "has_trained_atoms": model.trained().is_some(),
        "coder": model.coder(),
        "online": pipeline.learner().map(|it| it.settings()),
        "threshold": threshold,
        "too_fine": too_fine,
        "sparsity": model.pursuit().and_then(|pursuit| pursuit.max_atoms),
        "has_probabilities": model.has_probabilities(),
        "choices": model.choices(),
        "history": history,
        "spectra": spectra,
        "levels": levels,
        "entry": metadata.extra.get(ENTRY),
    })
}

fn sides(ImageShape { height, width, channels }: ImageShape) -> Vec<usize> {
    [height, width].into_iter().chain((channels > 1).then_some(channels)).collect()
}

fn kind_name(kind: &ColumnKind) -> &'static str {
    match kind {
        ColumnKind::Number => "number",
        ColumnKind::Date => "date",
        ColumnKind::Category(_) => "category",
    }
}

fn spectrum<T: Precision, K: Kernel<T>>(pca: &KernelPcaModel<T, K>) -> Value {
    json!({"eigenvalues": pca.eigenvalues(), "ratios": pca.explained_variance_ratio()})
}
