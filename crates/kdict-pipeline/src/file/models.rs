//! Each kind of [`Model`] as a description and named tensors.

use kdict::{
    Calibration, Classifier, ClassifierParts, Dictionary, KSvdModel, Objective, Pursuit, Rule,
};
use kernel_core::preprocess::Preprocessor;
use kernel_core::{Basis, Expansion, Kernel, Real, WaveletKernel, check};
use mkpca::{KernelPcaModel, MkpcaModel, Parts, Summary};
use serde::{Deserialize, Serialize};

use super::FileError;
use super::container::{Container, Tensors};
use crate::pipeline::Front;
use crate::{AnyKernel, Choices, Model, Predictor, Tuned};

type Result<T> = std::result::Result<T, FileError>;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(super) enum StoredModel {
    Auto { classifier: StoredClassifier, choices: Choices },
    Nldd(StoredClassifier),
    KsvdClassifier(StoredClassifier),
    Dictionary { dictionary: StoredDictionary, pursuit: Pursuit, history: Vec<f64> },
    KernelPca(StoredPca<AnyKernel>),
    Mkpca { levels: Vec<StoredPca<WaveletKernel>> },
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredDictionary {
    kernel: AnyKernel,
    blocks: usize,
    landmarks: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredClassifier {
    dictionary: StoredDictionary,
    class_atoms: Vec<usize>,
    rule: Rule,
    pursuit: Pursuit,
    grams: usize,
    calibration: Option<Calibration>,
    history: Vec<Objective>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPca<K> {
    kernel: K,
    summary: Summary,
}

impl StoredModel {
    pub fn write<'a, T: Real>(model: &'a Model<T>, tensors: &mut Tensors<'a>) -> Self {
        match model {
            Model::Auto(tuned) => Self::Auto {
                classifier: StoredClassifier::write(tuned.predictor.classifier(), tensors),
                choices: tuned.choices.clone(),
            },
            Model::Nldd(model) => Self::Nldd(StoredClassifier::write(model, tensors)),
            Model::KSvdClassifier(model) => {
                Self::KsvdClassifier(StoredClassifier::write(model, tensors))
            }
            Model::Dictionary(model) => {
                tensors.matrix("grams.0".into(), model.gram());
                let dictionary = StoredDictionary::write(model.dictionary(), tensors);
                Self::Dictionary {
                    dictionary,
                    pursuit: model.pursuit(),
                    history: model.history().to_vec(),
                }
            }
            Model::KernelPca(model) => Self::KernelPca(StoredPca::write(0, model, tensors)),
            Model::Mkpca(model) => {
                let level = |(index, level)| StoredPca::write(index, level, tensors);
                Self::Mkpca { levels: model.levels().iter().enumerate().map(level).collect() }
            }
        }
    }

    pub fn read<T: Real>(
        self,
        file: &Container,
        front: &Front<T>,
        classes: usize,
    ) -> Result<Model<T>> {
        let model = match self {
            Self::Auto { classifier, choices } => {
                let classifier = classifier.read(file, classes)?;
                let steps = match front.lookup {
                    Some(_) => {
                        Preprocessor::from_parts(classifier.dictionary().features(), vec![])?
                    }
                    None => front.steps.clone(),
                };
                let predictor = Predictor::new(front.image_features, steps, classifier)?;
                Model::Auto(Box::new(Tuned { predictor, choices }))
            }
            Self::Nldd(stored) => Model::Nldd(stored.read(file, classes)?),
            Self::KsvdClassifier(stored) => Model::KSvdClassifier(stored.read(file, classes)?),
            Self::Dictionary { dictionary, pursuit, history } => {
                let (dictionary, gram) = (dictionary.read(file)?, file.matrix("grams.0")?);
                Model::Dictionary(KSvdModel::from_parts(dictionary, gram, pursuit, history)?)
            }
            Self::KernelPca(stored) => Model::KernelPca(stored.read(0, file)?),
            Self::Mkpca { levels } => {
                let levels = levels.into_iter().enumerate().map(|(at, level)| level.read(at, file));
                Model::Mkpca(MkpcaModel::from_levels(levels.collect::<Result<_>>()?)?)
            }
        };
        if !model.kind().is_classifier() {
            check::size("class names", 0, classes)?;
        }
        Ok(model)
    }
}

impl StoredDictionary {
    fn write<'a, T: Real>(atoms: &'a Dictionary<T, AnyKernel>, tensors: &mut Tensors<'a>) -> Self {
        for (index, block) in atoms.blocks().iter().enumerate() {
            tensors.matrix(format!("blocks.{index}.samples"), block.basis().samples());
            if let Some(coefficients) = block.coefficients() {
                tensors.matrix(format!("blocks.{index}.coefficients"), coefficients);
            }
        }
        let (kernel, blocks) = (atoms.kernel().clone(), atoms.blocks().len());
        Self { kernel, blocks, landmarks: atoms.landmarks() }
    }

    fn read<T: Real>(self, file: &Container) -> Result<Dictionary<T, AnyKernel>> {
        let block = |index| {
            let basis = Basis::new(&self.kernel, file.matrix(&format!("blocks.{index}.samples"))?)?;
            if *basis.kernel() != self.kernel {
                return Err(FileError::invalid("the kernel has an open setting"));
            }
            Ok(Expansion::new(basis, file.optional(&format!("blocks.{index}.coefficients"))?)?)
        };
        let blocks = (0..self.blocks).map(block).collect::<Result<_>>()?;
        Ok(Dictionary::from_parts(blocks, self.landmarks)?)
    }
}

impl StoredClassifier {
    fn write<'a, T: Real>(model: &'a Classifier<T, AnyKernel>, tensors: &mut Tensors<'a>) -> Self {
        let parts = model.parts();
        for (index, gram) in parts.grams.iter().enumerate() {
            tensors.matrix(format!("grams.{index}"), gram);
        }
        if let Some(weights) = &parts.weights {
            tensors.matrix("weights".into(), weights);
        }
        Self {
            calibration: parts.calibration.clone(),
            dictionary: StoredDictionary::write(&parts.dictionary, tensors),
            class_atoms: parts.class_atoms.clone(),
            rule: parts.rule,
            pursuit: parts.pursuit,
            grams: parts.grams.len(),
            history: parts.history.clone(),
        }
    }

    fn read<T: Real>(self, file: &Container, classes: usize) -> Result<Classifier<T, AnyKernel>> {
        let grams = (0..self.grams).map(|index| file.matrix(&format!("grams.{index}")));
        Ok(Classifier::from_parts(ClassifierParts {
            grams: grams.collect::<Result<_>>()?,
            dictionary: self.dictionary.read(file)?,
            weights: file.optional("weights")?,
            calibration: self.calibration,
            labels: (0..classes).collect(),
            class_atoms: self.class_atoms,
            rule: self.rule,
            pursuit: self.pursuit,
            history: self.history,
        })?)
    }
}

impl<K> StoredPca<K> {
    fn write<T: Real>(index: usize, model: &KernelPcaModel<T, K>, tensors: &mut Tensors) -> Self
    where
        K: Kernel<T>,
    {
        let Parts { kernel, summary, samples, weights } = model.to_parts();
        tensors.copy(format!("levels.{index}.samples"), &samples);
        tensors.copy(format!("levels.{index}.weights"), &weights);
        Self { kernel, summary }
    }

    fn read<T: Real>(self, index: usize, file: &Container) -> Result<KernelPcaModel<T, K>>
    where
        K: Kernel<T>,
    {
        Ok(KernelPcaModel::from_parts(Parts {
            kernel: self.kernel,
            summary: self.summary,
            samples: file.matrix(&format!("levels.{index}.samples"))?,
            weights: file.matrix(&format!("levels.{index}.weights"))?,
        })?)
    }
}
