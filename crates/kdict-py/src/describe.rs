//! What the estimators' fitted attributes are made from.

use kdict_pipeline::{ColumnKind, Model, Pipeline, Precision};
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
    let class_atoms = classifier.and_then(|it| it.scorer().class_atoms());
    json!({
        "kind": pipeline.kind(),
        "dtype": if T::NAME == f32::NAME { "float32" } else { "float64" },
        "features": pipeline.features(),
        "feature_names": metadata.feature_names,
        "kinds": pipeline.schema().map(|it| Vec::from_iter(it.kinds().iter().map(kind_name))),
        "image_shape": metadata.image.map(|it| it.stored(metadata.order)).map(|it| [it.height, it.width]),
        "has_image_features": pipeline.chain().image_features().is_some(),
        "classes": pipeline.classes(),
        "training_samples": pipeline.training_samples(),
        "kernel": params_of(&model.kernel()),
        "landmarks": model.landmarks(),
        "outputs": model.outputs(),
        "class_atoms": class_atoms.map(|all| Vec::from_iter(all.iter().map(|own| own.len()))),
        "sparsity": model.pursuit().and_then(|pursuit| pursuit.max_atoms),
        "has_probabilities": model.has_probabilities(),
        "choices": model.choices(),
        "history": history,
        "spectra": spectra,
        "levels": levels,
        "entry": metadata.extra.get(ENTRY),
    })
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
