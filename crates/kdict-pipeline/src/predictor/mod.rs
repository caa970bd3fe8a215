//! The default model, once it is fitted: a weighted mix of members.

mod decision;
mod intervals;
mod recall;
mod refit;

pub(crate) use decision::{Decision, Link};
pub(crate) use intervals::Intervals;
use kdict::Scorer;
use kdict::trained::AtomModel;
use kernel_core::linalg::product;
use kernel_core::simd::{add_scaled, softmax};
use kernel_core::{Columns, ColumnsMut, DMatrix, Error, Real, Result, View, batches, check};
use mkpca::WaveletRegressionModel;
pub(crate) use recall::{Recall, Repeats};

use crate::{AnyKernel, Chain, Stage};

/// One model of a mix.
#[derive(Clone, Debug)]
pub struct Member<T: Real> {
    /// What the samples go through first.
    pub chain: Chain<T>,
    /// What scores them.
    pub expert: Expert<T>,
    pub(crate) scale: Scale,
    /// Added to the expert's scores.
    pub(crate) offsets: Vec<f64>,
    /// What they are then multiplied by.
    pub(crate) weight: f64,
}

/// A model that gives raw scores.
#[derive(Clone, Debug)]
pub enum Expert<T: Real> {
    /// A dictionary with a head.
    Dictionary(Scorer<T, AnyKernel>),
    /// Atoms that were trained on the targets.
    Trained(AtomModel<T>),
    /// Piecewise quadratics, for values of up to three columns.
    Wavelets(WaveletRegressionModel<T>),
    /// Inner products with the classes' means, a column each.
    Means(DMatrix<T>),
    /// Inner products with a column of weights for each score.
    Linear(DMatrix<T>),
}

/// What a member's scores estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    /// The targets themselves: values, or the classes' indicators.
    Targets,
    /// The logarithms of the classes' probabilities, up to a constant.
    Logits,
}

/// What the mixed scores become.
#[derive(Clone, Debug)]
pub(crate) enum Output {
    Classes(Decision),
    /// A value is `centre` + `unit` · score.
    Values {
        centre: f64,
        unit: f64,
        intervals: Intervals,
    },
}

/// From raw samples to labels or values.
///
/// Samples are taken in batches, so the memory in use beside the result does not grow with their
/// number.
///
/// # Errors
/// The methods refuse samples that are empty, infinite or of the wrong size, and NaN unless they
/// are rows of a table. A classifier has no values and a regressor no classes: asking for those is
/// [`Error::Unsupported`].
#[derive(Clone, Debug)]
pub struct Predictor<T: Real> {
    members: Vec<Member<T>>,
    pub(crate) output: Output,
    pub(crate) recall: Option<Recall>,
}

impl<T: Real> Expert<T> {
    /// The number of values that it takes, and that it gives.
    fn sizes(&self) -> (usize, usize) {
        match self {
            Self::Dictionary(scorer) => (scorer.dictionary().features(), scorer.outputs()),
            Self::Trained(model) => (model.features(), model.outputs()),
            Self::Wavelets(model) => (model.features(), model.outputs()),
            Self::Means(weights) | Self::Linear(weights) => weights.shape(),
        }
    }

    pub(crate) fn scores(&self, samples: View<T>) -> Result<DMatrix<T>> {
        match self {
            Self::Dictionary(scorer) => scorer.scores(&samples),
            Self::Trained(model) => model.scores(&samples),
            Self::Wavelets(model) => model.predict(&samples),
            Self::Means(weights) | Self::Linear(weights) => Ok(product(weights.t(), &samples)),
        }
    }

    /// The number of vectors that a sample is compared with.
    pub fn atoms(&self) -> usize {
        match self {
            Self::Dictionary(scorer) => scorer.dictionary().count(),
            Self::Trained(model) => model.count(),
            _ => self.sizes().1,
        }
    }

    /// The trained atoms, if it has them.
    pub fn trained(&self) -> Option<&AtomModel<T>> {
        match self {
            Self::Trained(model) => Some(model),
            _ => None,
        }
    }

    /// The dictionary and its head, if it is one.
    pub fn scorer(&self) -> Option<&Scorer<T, AnyKernel>> {
        match self {
            Self::Dictionary(scorer) => Some(scorer),
            _ => None,
        }
    }
}

impl<T: Real> Predictor<T> {
    /// Checks that the parts fit together.
    pub(crate) fn new(
        members: Vec<Member<T>>,
        output: Output,
        recall: Option<Recall>,
    ) -> Result<Self> {
        check::at_least_one("the number of members", members.len())?;
        let outputs = match &output {
            Output::Classes(decision) => decision.check().map(|()| decision.labels.len())?,
            Output::Values { .. } => 1,
        };
        for Member { chain, expert, offsets, weight, .. } in &members {
            check::size("inputs of a member", members[0].chain.inputs(), chain.inputs())?;
            check::size("features", expert.sizes().0, chain.outputs())?;
            check::size("scores of a member", outputs, expert.sizes().1)?;
            check::size("offsets of a member", outputs, offsets.len())?;
            check::positive("a member's weight", *weight)?;
        }
        recall.iter().try_for_each(|recall| recall.check(outputs))?;
        Ok(Self { members, output, recall })
    }

    /// The models in the mix. The first is the one whose atoms stand for the whole.
    pub fn members(&self) -> &[Member<T>] {
        &self.members
    }

    /// The number of values in a sample.
    pub fn inputs(&self) -> usize {
        self.members[0].chain.inputs()
    }

    /// Each class's label, in the order of the scores. A regressor has none.
    pub fn labels(&self) -> &[usize] {
        self.decision().map_or(&[], |decision| &decision.labels)
    }

    /// Whether the label can differ from the most probable class, in favour of a rare one.
    pub fn favours_rare_classes(&self) -> bool {
        self.decision().is_ok_and(|it| it.boosts.iter().any(|&boost| boost != 0.0))
    }

    /// Whether training samples can be read from it.
    pub fn holds_samples(&self) -> bool {
        // Only atoms that are learned under the linear kernel are plain vectors.
        self.members.iter().filter_map(|it| it.expert.scorer()).any(|scorer| {
            let is_linear = matches!(scorer.dictionary().kernel(), AnyKernel::Linear(_));
            !is_linear || scorer.head().pursuit().is_none()
        })
    }

    /// The label of each sample.
    pub fn predict(&self, samples: &impl Columns<T>) -> Result<Vec<usize>> {
        let (labels, samples) = (&self.decision()?.labels, self.checked(samples)?);
        let mut predicted = vec![0; samples.ncols()];
        batches::fill(samples, &mut predicted, &|batch, predicted| {
            // In the model's precision, so that the label is the largest of `scores`.
            for (label, scores) in
                predicted.iter_mut().zip(self.answers(batch)?.map(T::of).column_iter())
            {
                *label = labels[scores.argmax().0];
            }
            Ok(())
        })?;
        Ok(predicted)
    }

    /// The decision score of each class (rows) for each sample (columns). The largest wins.
    pub fn scores(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        self.columns(samples.whole(), self.decision()?.labels.len(), &|scores| scores)
    }

    /// The probability of each class (rows) for each sample (columns).
    pub fn probabilities(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        let boosts = &self.decision()?.boosts;
        self.columns(samples.whole(), boosts.len(), &|mut scores| {
            (0..scores.ncols()).for_each(|at| add_scaled(scores.col_mut(at), -1.0, boosts));
            softmax(scores.as_mut_slice(), boosts.len());
            scores
        })
    }

    /// A regressor's value for each sample.
    pub fn values(&self, samples: &impl Columns<T>) -> Result<Vec<T>> {
        let (centre, unit, _) = self.regression()?;
        Ok(self
            .columns(samples.whole(), 1, &|scores| scores.map(|it| centre + unit * it))?
            .data
            .into())
    }

    /// For each sample, a column of the lower and the upper end of an interval. A share `coverage`
    /// of samples like the training ones have their true value within it.
    ///
    /// # Errors
    /// Also [`Error::Setting`] if too few rows were held out to vouch for that coverage.
    pub fn intervals(&self, samples: &impl Columns<T>, coverage: f64) -> Result<DMatrix<T>> {
        let (centre, unit, intervals) = self.regression()?;
        let reach = intervals.reach(coverage)?;
        self.columns(samples.whole(), 2, &|scores| {
            let end =
                |side: usize, score: f64| score + [-reach, reach][side] * intervals.spread(score);
            DMatrix::from_fn(2, scores.ncols(), |side, at| centre + unit * end(side, scores[at]))
        })
    }

    fn decision(&self) -> Result<&Decision> {
        match &self.output {
            Output::Classes(decision) => Ok(decision),
            Output::Values { .. } => Err(Error::unsupported("a regressor", "classes")),
        }
    }

    fn regression(&self) -> Result<(f64, f64, &Intervals)> {
        match &self.output {
            Output::Classes(_) => Err(Error::unsupported("a classifier", "values")),
            Output::Values { centre, unit, intervals } => Ok((*centre, *unit, intervals)),
        }
    }

    fn checked<'a>(&self, samples: &'a impl Columns<T>) -> Result<View<'a, T>> {
        self.members[0].chain.check(samples.whole())?;
        check::size("features per sample", self.inputs(), samples.whole().nrows())?;
        Ok(samples.whole())
    }

    fn columns(
        &self,
        samples: View<T>,
        rows: usize,
        finish: &(dyn Fn(DMatrix<f64>) -> DMatrix<f64> + Sync),
    ) -> Result<DMatrix<T>> {
        batches::columns(self.checked(&samples)?, rows, &|batch, mut out| {
            out.assign(&finish(self.answers(batch)?).map(T::of));
            Ok(())
        })
    }

    /// A batch's decision scores, or its values before they get their unit.
    fn answers(&self, samples: View<T>) -> Result<DMatrix<f64>> {
        let mut answers = self.estimates(samples)?;
        if let Some(Stage::Encode(encoder)) = self.members[0].chain.stages().first() {
            // A category that training did not see could be any of those that it did.
            for at in 0..samples.ncols() {
                if let Some(guesses) = encoder.guesses(samples.col(at)) {
                    answers.set_column(at, &self.estimates(guesses.whole())?.column_mean());
                }
            }
        }
        if let Some(recall) = &self.recall {
            (0..samples.ncols()).for_each(|at| recall.adjust(samples.col(at), answers.col_mut(at)));
        }
        if let Output::Classes(decision) = &self.output {
            decision.score(&mut answers);
        }
        Ok(answers)
    }

    /// What the members make of a batch. See [`Decision::estimate`] for classes.
    pub(crate) fn estimates(&self, samples: View<T>) -> Result<DMatrix<f64>> {
        let zeros = || DMatrix::zeros(self.members[0].offsets.len(), samples.ncols());
        let (mut targets, mut logits) = (zeros(), zeros());
        for Member { chain, expert, scale, offsets, weight } in &self.members {
            let scores = expert.scores(chain.apply(samples, true)?.view())?;
            let sums = if *scale == Scale::Targets { &mut targets } else { &mut logits };
            let terms = scores.iter().zip(offsets.iter().cycle());
            sums.iter_mut()
                .zip(terms)
                .for_each(|(sum, (score, offset))| *sum += weight * (score.wide() + offset));
        }
        Ok(match &self.output {
            Output::Classes(decision) => decision.estimate(&targets, logits),
            Output::Values { .. } => targets,
        })
    }
}
