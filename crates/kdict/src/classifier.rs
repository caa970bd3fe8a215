//! A dictionary with a decision rule.

use std::ops::Range;

use kernel_core::kernel::TILE;
use kernel_core::linalg::zeros;
use kernel_core::{Columns, ColumnsMut, DMatrix, Kernel, Real, Result, View, ViewMut, check};
use rayon::prelude::*;
use sparse_pursuit::{AtomGram, Pursuit};

use crate::classes::ranges;
use crate::rule::{joint_scores, per_class_scores};
use crate::training::Training;
use crate::{Classes, Dictionary, Objective, Rule};

/// Everything that a [`Classifier`] holds, for storing it.
#[derive(Clone, Debug)]
pub struct ClassifierParts<T: Real, K> {
    /// The atoms, class by class.
    pub dictionary: Dictionary<T, K>,
    /// Each class's label, in the order of the scores.
    pub labels: Vec<usize>,
    /// How many of the atoms each class has.
    pub class_atoms: Vec<usize>,
    /// The decision rule.
    pub rule: Rule,
    /// How samples are coded.
    pub pursuit: Pursuit,
    /// The atoms' inner products: a matrix for each class, or one for all under [`Rule::Joint`].
    pub grams: Vec<DMatrix<T>>,
    /// NLDD's objective at each iteration. Empty for other methods.
    pub history: Vec<Objective>,
}

/// A fitted dictionary classifier.
#[derive(Clone, Debug)]
pub struct Classifier<T: Real, K> {
    parts: ClassifierParts<T, K>,
    classes: Vec<Range<usize>>,
    prepared: Vec<AtomGram<T>>,
}

impl<T: Real, K: Kernel<T>> Classifier<T, K> {
    /// The last step of training: `grams` has each class's atoms' inner products.
    pub(crate) fn trained(
        dictionary: Dictionary<T, K>,
        grams: Vec<DMatrix<T>>,
        history: Vec<Objective>,
        classes: &Classes,
        training: &Training,
    ) -> Result<Self> {
        let class_atoms: Vec<usize> = grams.iter().map(DMatrix::nrows).collect();
        let rule = training.rule.unwrap_or_else(|| Rule::for_sizes(&classes.sizes()));
        let (grams, atoms) = match rule {
            Rule::PerClass => (grams, class_atoms.iter().copied().max().unwrap_or(0)),
            Rule::Joint { .. } => (vec![dictionary.gram()?], dictionary.count()),
        };
        let dimension = dictionary.kernel().is_linear().then(|| dictionary.features());
        let pursuit =
            Pursuit::atoms(training.sparsity_for(atoms, dimension)).selection(training.selection);
        let labels = classes.labels.clone();
        let parts =
            ClassifierParts { dictionary, labels, class_atoms, rule, pursuit, grams, history };
        Self::from_parts(parts)
    }

    /// Checks that the parts fit together. The result gives the same bits as their source.
    pub fn from_parts(parts: ClassifierParts<T, K>) -> Result<Self> {
        let ClassifierParts { dictionary, labels, class_atoms, rule, pursuit, grams, .. } = &parts;
        rule.validate()?;
        pursuit.validate()?;
        check::size("atom counts, one for each class", labels.len(), class_atoms.len())?;
        let total = class_atoms.iter().fold(0_usize, |sum, &count| sum.saturating_add(count));
        check::size("atoms in the classes", dictionary.count(), total)?;
        let sizes = match rule {
            Rule::PerClass => class_atoms.clone(),
            Rule::Joint { .. } => vec![total],
        };
        check::size("Gram matrices", sizes.len(), grams.len())?;
        let prepare = |(gram, size): (&DMatrix<T>, usize)| {
            check::size("atoms in a Gram matrix", size, gram.nrows())?;
            AtomGram::new(gram)
        };
        let prepared = grams.iter().zip(sizes).map(prepare).collect::<Result<_>>()?;
        Ok(Self { classes: ranges(class_atoms.iter().copied()), prepared, parts })
    }

    /// Everything that the classifier holds.
    pub fn parts(&self) -> &ClassifierParts<T, K> {
        &self.parts
    }

    /// The atoms, class by class.
    pub fn dictionary(&self) -> &Dictionary<T, K> {
        &self.parts.dictionary
    }

    /// Each class's label, in the order of the scores.
    pub fn labels(&self) -> &[usize] {
        &self.parts.labels
    }

    /// Each class's atoms in the dictionary.
    pub fn class_atoms(&self) -> &[Range<usize>] {
        &self.classes
    }

    /// NLDD's objective at each iteration. Empty for other methods.
    pub fn history(&self) -> &[Objective] {
        &self.parts.history
    }

    /// The label of the best-scoring class for each sample. Samples are taken in batches, so the
    /// memory in use does not grow with their number.
    pub fn predict(&self, samples: &impl Columns<T>) -> Result<Vec<usize>> {
        self.dictionary().check(samples)?;
        let samples = samples.whole();
        let mut predicted = vec![0; samples.ncols()];
        predicted.par_chunks_mut(TILE).enumerate().try_for_each(|(batch, predicted)| {
            let mut scores = zeros(self.classes.len(), predicted.len());
            self.score_batch(samples.columns(batch * TILE, predicted.len()), scores.whole_mut())?;
            for (label, scores) in predicted.iter_mut().zip(scores.column_iter()) {
                *label = self.labels()[scores.imax()];
            }
            Ok(())
        })?;
        Ok(predicted)
    }

    /// The score of each class (rows) for each sample (columns). Larger is better: see [`Rule`].
    pub fn scores(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        self.dictionary().check(samples)?;
        let (samples, classes) = (samples.whole(), self.classes.len());
        let mut scores = zeros(classes, samples.ncols());
        let batches = scores.as_mut_slice().par_chunks_mut(classes * TILE);
        batches.enumerate().try_for_each(|(batch, scores)| {
            let size = scores.len() / classes;
            let scores = ViewMut::from_slice(scores, classes, size);
            self.score_batch(samples.columns(batch * TILE, size), scores)
        })?;
        Ok(scores)
    }

    fn score_batch(&self, samples: View<T>, scores: ViewMut<T>) -> Result<()> {
        let ClassifierParts { dictionary, rule, pursuit, grams, .. } = &self.parts;
        let mut responses = zeros(dictionary.count(), samples.ncols());
        dictionary.respond(samples, responses.whole_mut());
        let lengths = dictionary.lengths(samples);
        let batch = (responses.whole(), lengths.as_slice());
        match *rule {
            Rule::PerClass => {
                per_class_scores(pursuit, &self.classes, &self.prepared, batch, scores)
            }
            Rule::Joint { eta } => {
                let gram = (&grams[0], &self.prepared[0]);
                joint_scores((pursuit, T::of(eta)), &self.classes, gram, batch, scores)
            }
        }
    }
}
