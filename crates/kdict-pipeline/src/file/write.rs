//! From a [`Pipeline`] to a file's description and tensors.

use kdict::{Classifier, Dictionary, Head, OnlineLearner, OnlineState, Scorer};
use kdict_image::{ImageShape, PixelOrder};
use kernel_core::{Kernel, Real};
use mkpca::{AnomalyParts, AnomalySummary, KernelPcaModel, Parts};

use super::container::Tensors;
use super::parts::{self, each};
use super::{FileError, chain, mix, v2};
use crate::{AnyKernel, Atoms, Metadata, Model, Pipeline};

pub(crate) fn write<T: Real>(pipeline: &Pipeline<T>) -> Result<Vec<u8>, FileError> {
    pipeline.metadata.check(pipeline.chain.inputs())?;
    let Metadata { feature_names, image, order, extra } = pipeline.metadata.clone();
    let column_major = order == PixelOrder::ColumnMajor;
    let image = image.map(|ImageShape { height, width, channels }| parts::Image {
        height,
        width,
        channels,
        column_major,
    });
    let mut file = Tensors::default();
    let description = v2::Description {
        features: pipeline.chain.inputs(),
        schema: pipeline.schema.as_ref().map(|schema| each(schema.kinds())),
        chain: chain::store(&mut file, "", &pipeline.chain),
        model: model(&mut file, &pipeline.model),
        classes: pipeline.classes.clone(),
        training_samples: pipeline.training_samples,
        pictures: pipeline.pictures.as_ref().map(|Atoms { points, counts }| {
            file.matrix("pictures".into(), points);
            counts.clone()
        }),
        online: pipeline.learner.as_ref().map(|learner| online(&mut file, learner)),
        metadata: parts::Metadata { feature_names, image, extra },
    };
    file.finish::<T>(description)
}

fn online<'a, T: Real>(file: &mut Tensors<'a>, learner: &'a OnlineLearner<T>) -> v2::Online {
    let OnlineState { atoms, weight_products, sample_products, idle, seen } = learner.state();
    file.matrix("online.atoms".into(), atoms);
    file.matrix("online.weight_products".into(), weight_products);
    file.matrix("online.sample_products".into(), sample_products);
    let (coder, batch_size, non_negative) = learner.settings();
    v2::Online { coder: coder.into(), batch_size, non_negative, idle: idle.clone(), seen: *seen }
}

fn model<'a, T: Real>(file: &mut Tensors<'a>, model: &'a Model<T>) -> v2::Model {
    let mut classifier = |it: &'a Classifier<T, AnyKernel>| v2::Classifier {
        scorer: scorer(file, String::new(), it.scorer()),
        calibration: it.calibration().cloned().map(Into::into),
        history: each(it.history().iter().copied()),
    };
    match model {
        Model::Auto(tuned) => v2::Model::Auto(mix::store(file, tuned)),
        Model::Nldd(model) => v2::Model::Nldd(classifier(model)),
        Model::KSvdClassifier(model) => v2::Model::KsvdClassifier(classifier(model)),
        Model::Dictionary(model) => {
            file.matrix("grams.0".into(), model.gram());
            let (coder, history) = (model.coder().into(), model.history().to_vec());
            v2::Model::Dictionary {
                dictionary: dictionary(file, "", model.dictionary()),
                coder,
                history,
            }
        }
        Model::KernelPca(model) => v2::Model::KernelPca(components(file, 0, model)),
        Model::Mkpca(model) => {
            let level = |(index, level)| components(file, index, level);
            v2::Model::Mkpca { levels: model.levels().iter().enumerate().map(level).collect() }
        }
        Model::Detector(model) => {
            let AnomalyParts::<f32> { summary, references } = model.to_parts();
            references
                .iter()
                .enumerate()
                .for_each(|(at, it)| file.copy(format!("references.{at}"), it));
            let AnomalySummary { scalings, columns, resolutions, false_alarms, threshold } =
                summary;
            let (scalings, resolutions) = (each(scalings), each(resolutions));
            v2::Model::Detector(v2::Detector {
                scalings,
                columns,
                resolutions,
                false_alarms,
                threshold,
            })
        }
    }
}

pub(super) fn scorer<'a, T: Real>(
    file: &mut Tensors<'a>,
    tensors: String,
    scorer: &'a Scorer<T, AnyKernel>,
) -> v2::Scorer {
    let mut gram = |index: usize, gram| file.matrix(format!("{tensors}grams.{index}"), gram);
    let head = match scorer.head() {
        Head::PerClass { pursuit, grams } => {
            grams.iter().enumerate().for_each(|(index, own)| gram(index, own));
            v2::Head::PerClass { pursuit: (*pursuit).into() }
        }
        Head::Joint { pursuit, eta, gram: all } => {
            gram(0, all);
            v2::Head::Joint { pursuit: (*pursuit).into(), eta: *eta }
        }
        Head::Linear { weights, ridge } => {
            file.matrix(format!("{tensors}weights"), weights);
            v2::Head::Linear { ridge: *ridge }
        }
    };
    let class_atoms = scorer.class_atoms().map(|all| all.iter().map(|own| own.len()).collect());
    v2::Scorer {
        dictionary: dictionary(file, &tensors, scorer.dictionary()),
        tensors,
        class_atoms,
        head,
    }
}

fn dictionary<'a, T: Real>(
    file: &mut Tensors<'a>,
    tensors: &str,
    atoms: &'a Dictionary<T, AnyKernel>,
) -> parts::Dictionary {
    for (index, block) in atoms.blocks().iter().enumerate() {
        file.compact(format!("{tensors}blocks.{index}.samples"), block.basis().samples());
        if let Some(coefficients) = block.coefficients() {
            file.matrix(format!("{tensors}blocks.{index}.coefficients"), coefficients);
        }
    }
    let (kernel, blocks) = (atoms.kernel().clone().into(), atoms.blocks().len());
    parts::Dictionary { kernel, blocks, landmarks: atoms.landmarks() }
}

fn components<T: Real, K: Kernel<T>, S: From<K>>(
    file: &mut Tensors,
    level: usize,
    model: &KernelPcaModel<T, K>,
) -> parts::Components<S> {
    let Parts { kernel, summary, samples, weights, inverse } = model.to_parts();
    file.copy(format!("levels.{level}.samples"), &samples);
    file.copy(format!("levels.{level}.weights"), &weights);
    parts::Components { kernel: kernel.into(), summary: summary.into(), inverse: inverse.into() }
}
