//! How good a model's answers are. Samples are added in batches, in bounded memory.

mod classes;
mod ranking;
mod values;

pub use classes::{CalibrationBin, ClassScores};
use kdict::Targets;
use kernel_core::{Columns, DMatrix, Error, Real, Result, check};
pub use values::ValueScores;

use crate::{Pipeline, Precision};

/// What a model says about some samples. Each matrix has a row for each class.
#[derive(Clone, Debug, PartialEq)]
pub enum Answers {
    /// Labels, with the classes' probabilities.
    Probable(Vec<usize>, DMatrix<f64>),
    /// Labels, with the classes' decision scores.
    Scored(Vec<usize>, DMatrix<f64>),
    /// A regressor's values.
    Values(Vec<f64>),
}

impl Answers {
    /// The answers of a classifier or regressor. Labels are indices into its classes.
    ///
    /// # Errors
    /// Those of the model's own methods.
    pub fn of<T: Precision>(pipeline: &Pipeline<T>, samples: &impl Columns<T>) -> Result<Self> {
        let model = pipeline.model();
        let largest = |it: &DMatrix<f64>| it.column_iter().map(|it| it.argmax().0).collect();
        if !model.kind().is_classifier() {
            return Ok(Self::Values(
                pipeline.values(samples)?.into_iter().map(Real::wide).collect(),
            ));
        }
        if !model.has_probabilities() {
            let scores = pipeline.scores(samples)?.map(Real::wide);
            return Ok(Self::Scored(largest(&scores), scores));
        }
        let probabilities = pipeline.probabilities(samples)?.map(Real::wide);
        let labels = match model.predictor() {
            Some(mix) if !mix.favours_rare_classes() => largest(&probabilities),
            _ => pipeline.predict(samples)?,
        };
        Ok(Self::Probable(labels, probabilities))
    }

    /// The same answers among more `classes`, of which the model knew those at `places`.
    pub(crate) fn among(self, places: &[usize], classes: usize) -> Self {
        let relabel = |labels: Vec<usize>| labels.into_iter().map(|it| places[it]).collect();
        let widen = |known: DMatrix<f64>, absent: f64| {
            let mut all = DMatrix::from_element(classes, known.ncols(), absent);
            places.iter().zip(known.row_iter()).for_each(|(&place, row)| all.set_row(place, &row));
            all
        };
        match self {
            Self::Probable(labels, known) => Self::Probable(relabel(labels), widen(known, 0.0)),
            Self::Scored(labels, known) => Self::Scored(relabel(labels), widen(known, f64::MIN)),
            values => values,
        }
    }
}

/// Answers set against the truth. Every figure is weighted, and is `None` where it is undefined.
///
/// ```
/// use kdict_pipeline::{Answers, Evaluation, Targets};
///
/// let mut evaluation = Evaluation::new(0);
/// evaluation.add(&Answers::Values(vec![1.0, 5.0]), Targets::Values(&[3.0, 3.0]), None)?;
/// let Evaluation::Values(scores) = evaluation else { unreachable!() };
/// assert_eq!(scores.rmse(), Some(2.0));
/// # Ok::<(), kernel_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "there is one for a whole run")]
pub enum Evaluation {
    /// A classifier's.
    Classes(ClassScores),
    /// A regressor's.
    Values(ValueScores),
}

impl Evaluation {
    /// No samples yet, for a model with this many classes. A regressor has none.
    pub fn new(classes: usize) -> Self {
        match classes {
            0 => Self::Values(ValueScores::default()),
            _ => Self::Classes(ClassScores::new(classes)),
        }
    }

    /// Adds a batch. A true label past the model's classes is a class that it never gives.
    ///
    /// # Errors
    /// [`Error::Shape`] for sizes that differ, [`Error::Setting`] for a negative weight, and
    /// [`Error::Unsupported`] if classes are set against values.
    pub fn add(
        &mut self,
        answers: &Answers,
        truth: Targets,
        weights: Option<&[f64]>,
    ) -> Result<()> {
        use Answers::{Probable, Scored, Values};
        let weight = |sample: usize| weights.map_or(1.0, |weights| weights[sample]);
        let check_sizes = |answers: usize, truths: usize| {
            check::size("true answers", answers, truths)?;
            check::size("weights", answers, weights.map_or(answers, <[_]>::len))?;
            (0..answers).try_for_each(|sample| check::non_negative("a weight", weight(sample)))
        };
        match (self, answers, truth) {
            (Self::Values(scores), Values(values), Targets::Values(truth)) => {
                check_sizes(values.len(), truth.len())?;
                (0..truth.len()).for_each(|at| scores.add(truth[at], values[at], weight(at)));
            }
            (
                Self::Classes(scores),
                Probable(labels, beliefs) | Scored(labels, beliefs),
                Targets::Classes(truth),
            ) => {
                check_sizes(labels.len(), truth.len())?;
                check::size("scored samples", labels.len(), beliefs.ncols())?;
                check::size("scored classes", scores.known(), beliefs.nrows())?;
                for at in 0..truth.len() {
                    scores.add_label(truth[at], labels[at], weight(at));
                    match answers {
                        Probable(..) => scores.add_chances(truth[at], beliefs.col(at), weight(at)),
                        _ => scores.add_scores(truth[at], beliefs.col(at), weight(at)),
                    }
                }
            }
            _ => return Err(Error::unsupported("this evaluation", "use for such answers")),
        }
        Ok(())
    }

    /// The one figure that sums it up: the accuracy, or the RMSE.
    pub fn headline(&self) -> Option<f64> {
        match self {
            Self::Classes(scores) => scores.accuracy(),
            Self::Values(scores) => scores.rmse(),
        }
    }
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), it| (sum + it, n + 1.0));
    ratio(sum, count)
}
