//! A dictionary that decides between classes.

use kernel_core::linalg::zeros;
use kernel_core::{
    Columns, ColumnsMut, DMatrix, Error, Kernel, Observer, Real, Result, View, ViewMut, batches,
    check,
};
use sparse_pursuit::Pursuit;

use crate::training::Training;
use crate::{Calibration, Classes, Dictionary, Head, Objective, Rule, Scorer};

/// A fitted dictionary classifier.
///
/// # Errors
/// The methods that take samples refuse those that are empty, not finite, of the wrong size or
/// outside the kernel's domain.
#[derive(Clone, Debug)]
pub struct Classifier<T: Real, K> {
    scorer: Scorer<T, K>,
    labels: Vec<usize>,
    calibration: Option<Calibration>,
    history: Vec<Objective>,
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
        let dimension = dictionary.kernel().is_linear().then(|| dictionary.features());
        let pursuit = |atoms| {
            Pursuit::atoms(training.sparsity_for(atoms, dimension)).selection(training.selection)
        };
        let (head, calibration) = match training.rule_for(classes) {
            Rule::PerClass => {
                let most = class_atoms.iter().copied().max().unwrap_or(0);
                (Head::PerClass { pursuit: pursuit(most), grams }, None)
            }
            Rule::Joint { eta } => {
                let pursuit = pursuit(dictionary.count());
                (Head::Joint { pursuit, eta, gram: dictionary.gram()? }, None)
            }
            Rule::Ridge(read_out) => {
                let fit = read_out.fit(&dictionary, (samples, classes), training, observer)?;
                (fit.0, Some(fit.1))
            }
        };
        let scorer = Scorer::new(dictionary, Some(class_atoms), head)?;
        Self::from_parts(scorer, classes.labels.clone(), calibration, history)
    }

    /// Rebuilds a classifier from what the accessors of the same names return.
    pub fn from_parts(
        scorer: Scorer<T, K>,
        labels: Vec<usize>,
        calibration: Option<Calibration>,
        history: Vec<Objective>,
    ) -> Result<Self> {
        check::at_least_one("the number of classes", labels.len())?;
        check::size("scores, one for each class", labels.len(), scorer.outputs())?;
        calibration.iter().try_for_each(|calibration| calibration.check(labels.len()))?;
        Ok(Self { scorer, labels, calibration, history })
    }

    /// The dictionary and its head.
    pub fn scorer(&self) -> &Scorer<T, K> {
        &self.scorer
    }

    /// The atoms, class by class.
    pub fn dictionary(&self) -> &Dictionary<T, K> {
        self.scorer.dictionary()
    }

    /// Each class's label, in the order of the scores.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// The way from the head's scores to probabilities, if one was fitted.
    pub fn calibration(&self) -> Option<&Calibration> {
        self.calibration.as_ref()
    }

    /// NLDD's objective at each iteration. Empty for other methods.
    pub fn history(&self) -> &[Objective] {
        &self.history
    }

    /// The label of the best-scoring class for each sample. Samples are taken in batches, so the
    /// memory in use does not grow with their number.
    pub fn predict(&self, samples: &impl Columns<T>) -> Result<Vec<usize>> {
        self.dictionary().check(samples)?;
        let mut predicted = vec![0; samples.whole().ncols()];
        batches::fill(samples.whole(), &mut predicted, &|batch, predicted| {
            let mut scores = zeros(self.labels.len(), predicted.len());
            self.score(batch, scores.whole_mut())?;
            for (label, scores) in predicted.iter_mut().zip(scores.column_iter()) {
                *label = self.labels[scores.imax()];
            }
            Ok(())
        })?;
        Ok(predicted)
    }

    /// The score of each class (rows) for each sample (columns). Larger is better: see [`Rule`].
    pub fn scores(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        self.dictionary().check(samples)?;
        batches::columns(samples.whole(), self.labels.len(), &|batch, out| self.score(batch, out))
    }

    /// The probability of each class (rows) for each sample (columns). Without a
    /// [`calibration`](Self::calibration) this is [`Error::Unsupported`].
    pub fn probabilities(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        let lacking = || Error::unsupported("a residual rule", "probabilities; use the ridge rule");
        let (calibration, mut scores) =
            (self.calibration().ok_or_else(lacking)?, self.scores(samples)?);
        calibration.to_probabilities(&mut scores);
        Ok(scores)
    }

    fn score(&self, samples: View<T>, mut scores: ViewMut<T>) -> Result<()> {
        self.scorer.score(samples, scores.whole_mut())?;
        self.calibration.iter().for_each(|calibration| calibration.decide(&mut scores));
        Ok(())
    }
}
