//! A dictionary with a decision rule.

use std::ops::Range;

use kernel_core::kernel::TILE;
use kernel_core::linalg::zeros;
use kernel_core::simd::add_scaled;
use kernel_core::{
    Columns, ColumnsMut, DMatrix, Error, Expansion, Kernel, Observer, Real, Result, View, ViewMut,
    check,
};
use rayon::prelude::*;
use sparse_pursuit::{AtomGram, Pursuit};

use crate::classes::ranges;
use crate::rule::{joint_scores, per_class_scores};
use crate::training::Training;
use crate::{Calibration, Classes, Dictionary, Objective, Rule};

/// Everything that a [`Classifier`] holds, for storing it.
#[derive(Clone, Debug)]
pub struct ClassifierParts<T: Real, K> {
    /// The atoms, class by class.
    pub dictionary: Dictionary<T, K>,
    /// Each class's label, in the order of the scores.
    pub labels: Vec<usize>,
    /// How many of the atoms each class has. Empty for a read-out whose atoms belong to no class.
    pub class_atoms: Vec<usize>,
    /// The decision rule.
    pub rule: Rule,
    /// How samples are coded. The read-out codes nothing.
    pub pursuit: Pursuit,
    /// The atoms' inner products: a matrix for each class, or one for all under [`Rule::Joint`].
    /// Empty under [`Rule::Ridge`].
    pub grams: Vec<DMatrix<T>>,
    /// Under [`Rule::Ridge`], the weights from each atom (rows) to each class (columns).
    pub weights: Option<DMatrix<T>>,
    /// The way from the rule's scores to probabilities, if one was fitted.
    pub calibration: Option<Calibration>,
    /// NLDD's objective at each iteration. Empty for other methods.
    pub history: Vec<Objective>,
}

/// A fitted dictionary classifier.
#[derive(Clone, Debug)]
pub struct Classifier<T: Real, K> {
    parts: ClassifierParts<T, K>,
    classes: Vec<Range<usize>>,
    prepared: Vec<AtomGram<T>>,
    /// The read-out's weights on each block's samples, so that no responses are stored.
    read_out: Vec<Expansion<T, K>>,
}

impl<T: Real, K: Kernel<T>> Classifier<T, K> {
    /// The last step of training: `grams` has each class's atoms' inner products.
    pub(crate) fn trained(
        dictionary: Dictionary<T, K>,
        grams: Vec<DMatrix<T>>,
        history: Vec<Objective>,
        (samples, classes): (View<T>, &Classes),
        training: &Training,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let class_atoms: Vec<usize> = grams.iter().map(DMatrix::nrows).collect();
        let rule = training.rule.unwrap_or_else(|| Rule::for_sizes(&classes.sizes()));
        let (grams, atoms) = match rule {
            Rule::PerClass => (grams, class_atoms.iter().copied().max().unwrap_or(0)),
            Rule::Joint { .. } => (vec![dictionary.gram()?], dictionary.count()),
            Rule::Ridge(read_out) => {
                let fit = read_out.fit(&dictionary, (samples, classes), training, observer)?;
                let mut classifier =
                    fit.into_classifier(dictionary, classes.labels.clone(), class_atoms)?;
                classifier.parts.history = history;
                return Ok(classifier);
            }
        };
        let dimension = dictionary.kernel().is_linear().then(|| dictionary.features());
        let pursuit =
            Pursuit::atoms(training.sparsity_for(atoms, dimension)).selection(training.selection);
        let labels = classes.labels.clone();
        let parts = ClassifierParts {
            dictionary,
            labels,
            class_atoms,
            rule,
            pursuit,
            grams,
            weights: None,
            calibration: None,
            history,
        };
        Self::from_parts(parts)
    }

    /// Checks that the parts fit together. The result gives the same bits as their source.
    pub fn from_parts(parts: ClassifierParts<T, K>) -> Result<Self> {
        let ClassifierParts { dictionary, labels, class_atoms, rule, pursuit, grams, .. } = &parts;
        rule.validate()?;
        pursuit.validate()?;
        check::at_least_one("the number of classes", labels.len())?;
        let is_ridge = matches!(rule, Rule::Ridge(_));
        if !(is_ridge && class_atoms.is_empty()) {
            check::size("atom counts, one for each class", labels.len(), class_atoms.len())?;
            let total = class_atoms.iter().fold(0_usize, |sum, &count| sum.saturating_add(count));
            check::size("atoms in the classes", dictionary.count(), total)?;
        }
        check::size("matrices of weights", is_ridge.into(), parts.weights.is_some().into())?;
        parts.calibration.iter().try_for_each(|calibration| calibration.check(labels.len()))?;
        let mut read_out = Vec::new();
        if let Some(weights) = &parts.weights {
            check::size("rows of weights", dictionary.count(), weights.nrows())?;
            check::size("columns of weights", labels.len(), weights.ncols())?;
            for (block, atoms) in dictionary.blocks().iter().zip(dictionary.ranges()) {
                read_out.push(block.combined(weights.rows_range(atoms).copied())?);
            }
        }
        let sizes = match rule {
            Rule::PerClass => class_atoms.clone(),
            Rule::Joint { .. } => vec![dictionary.count()],
            Rule::Ridge(_) => Vec::new(),
        };
        check::size("Gram matrices", sizes.len(), grams.len())?;
        let prepare = |(gram, size): (&DMatrix<T>, usize)| {
            check::size("atoms in a Gram matrix", size, gram.nrows())?;
            AtomGram::new(gram)
        };
        let prepared = grams.iter().zip(sizes).map(prepare).collect::<Result<_>>()?;
        Ok(Self { classes: ranges(class_atoms.iter().copied()), prepared, read_out, parts })
    }

    /// The classifier with `calibration` applied to its scores, in place of any earlier boosts.
    pub fn calibrated(mut self, calibration: Calibration) -> Result<Self> {
        calibration.check(self.labels().len())?;
        self.parts.calibration = Some(match self.parts.calibration.take() {
            Some(earlier) => calibration.after(&earlier),
            None => calibration,
        });
        Ok(self)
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
            let mut scores = zeros(self.labels().len(), predicted.len());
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
        let (samples, classes) = (samples.whole(), self.labels().len());
        let mut scores = zeros(classes, samples.ncols());
        let batches = scores.as_mut_slice().par_chunks_mut(classes * TILE);
        batches.enumerate().try_for_each(|(batch, scores)| {
            let size = scores.len() / classes;
            let scores = ViewMut::from_slice(scores, classes, size);
            self.score_batch(samples.columns(batch * TILE, size), scores)
        })?;
        Ok(scores)
    }

    /// The probability of each class (rows) for each sample (columns). The paper's rules have them
    /// only once they are [`calibrated`](Self::calibrated).
    pub fn probabilities(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        let Some(calibration) = &self.parts.calibration else {
            let allowed = "the ridge read-out, or chosen automatically, to give probabilities";
            return Err(Error::setting("the rule", "an uncalibrated residual", allowed));
        };
        let mut scores = self.scores(samples)?;
        calibration.to_probabilities(&mut scores);
        Ok(scores)
    }

    fn score_batch(&self, samples: View<T>, mut scores: ViewMut<T>) -> Result<()> {
        if let Some((first, others)) = self.read_out.split_first() {
            first.project_batch(samples, scores.whole_mut());
            let mut term = zeros(scores.nrows(), scores.ncols());
            for block in others {
                block.project_batch(samples, term.whole_mut());
                (0..term.ncols())
                    .for_each(|at| add_scaled(scores.col_mut(at), T::ONE, term.col(at)));
            }
        } else {
            self.residual_scores(samples, scores.whole_mut())?;
        }
        self.parts.calibration.iter().for_each(|calibration| calibration.decide(&mut scores));
        Ok(())
    }

    fn residual_scores(&self, samples: View<T>, scores: ViewMut<T>) -> Result<()> {
        let ClassifierParts { dictionary, rule, pursuit, grams, .. } = &self.parts;
        let mut responses = zeros(dictionary.count(), samples.ncols());
        dictionary.respond(samples, responses.whole_mut());
        let lengths = dictionary.lengths(samples);
        let batch = (responses.whole(), lengths.as_slice());
        if let Rule::Joint { eta } = *rule {
            let gram = (&grams[0], &self.prepared[0]);
            joint_scores((pursuit, T::of(eta)), &self.classes, gram, batch, scores)
        } else {
            per_class_scores(pursuit, &self.classes, &self.prepared, batch, scores)
        }
    }
}
