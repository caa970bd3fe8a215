//! The default model: it validates several candidates in one way, and mixes those that earn it.
//! `docs/classifier.md` explains the design.

mod candidate;
mod choices;
mod copies;
mod field;
mod inputs;
mod learned;
mod levels;
mod linear;
mod means;
mod metric;
mod mix;
mod report;
mod ridge;
mod rows;
mod search;
mod select;
mod settings;
mod task;
mod trained;
mod tuning;

use candidate::Built;
pub use choices::{Choices, HeldOut, Share, Validation};
use kdict::{Data, Targets};
use kernel_core::simd::softmax;
use kernel_core::{Columns, DMatrix, Observer, Real, Result, Silent, check};
use mix::{Evidence, Mix};
use rows::{Meaning, Rows};
use select::{Selected, select};
pub use settings::{Auto, ClassWeights, Features, RuleKind};
use task::Task;

use crate::encode::check_cells;
use crate::predictor::{Decision, Intervals, Output, Recall};
use crate::{Expert, Member, Precision, Predictor};

/// A fitted default model.
#[derive(Clone, Debug)]
pub struct Tuned<T: Real> {
    /// The model.
    pub predictor: Predictor<T>,
    /// What it is made of, and how well it validated.
    pub choices: Choices,
}

/// # Errors
/// A fit returns `Setting` for settings that contradict each other, `Shape` or `NotFinite` for bad
/// data, `SingleClass`, `Memory` if it cannot keep to the budget, and `Cancelled`.
impl Auto {
    /// Learns a classifier from `samples` and a label for each.
    pub fn fit<T: Precision>(
        &self,
        samples: &impl Columns<T>,
        labels: &[usize],
    ) -> Result<Tuned<T>> {
        self.fit_data(Data::new(samples, Targets::Classes(labels)), &Silent)
    }

    /// Learns a regressor from `samples` and a value for each.
    ///
    /// ```
    /// use kdict_pipeline::Auto;
    /// use kernel_core::DMatrix;
    ///
    /// let samples = DMatrix::from_fn(1, 100, |_, at| at as f64 / 10.0);
    /// let values: Vec<f64> = samples.iter().map(|x| x.sin()).collect();
    /// let predictor = Auto::default().regress(&samples, &values)?.predictor;
    /// let found = predictor.values(&DMatrix::from_element(1, 1, 4.25))?;
    /// assert!((found[0] - f64::sin(4.25)).abs() < 0.01);
    /// # Ok::<(), kernel_core::Error>(())
    /// ```
    pub fn regress<T: Precision>(
        &self,
        samples: &impl Columns<T>,
        values: &[f64],
    ) -> Result<Tuned<T>> {
        self.fit_data(Data::new(samples, Targets::Values(values)), &Silent)
    }

    /// Either of those, with weights, reporting to an observer that may cancel.
    pub fn fit_data<T: Precision>(
        &self,
        data: Data<T>,
        observer: &dyn Observer,
    ) -> Result<Tuned<T>> {
        T::tune(self, data, observer)
    }
}

pub(crate) fn tune<T: Real>(
    settings: &Auto,
    data: Data<T>,
    observer: &dyn Observer,
) -> Result<Tuned<T>> {
    let (samples, is_table) = (data.samples, settings.is_table());
    if is_table { check_cells(samples) } else { check::matrix("samples", &samples) }?;
    data.check()?;
    settings.validate(samples.nrows())?;
    // A precomputed sample ends in its own index, which tells even equal samples apart.
    let rows =
        Rows::new(data, samples.nrows() - usize::from(settings.is_precomputed()), settings.seed)?;
    let has_classes = matches!(rows.meaning, Meaning::Labels(_));
    let task = Task::new(
        settings,
        (samples, rows.samples.clone()),
        (rows.goals.clone(), has_classes),
        observer,
    );
    // A job that cannot fit the budget is refused before any work.
    ridge::plan(&task, samples.nrows())?;

    let (field, most) = field::field(&task)?;
    let Selected { names, trials, evidence, estimates, mix } = select(&task, &field, most)?;
    let built = task.each(trials, |trial| (trial.finish)())?;

    let (output, validation) = output(&task, &rows, (&evidence, &estimates), &mix)?;
    let recall = is_table.then(|| recall(&task, &rows, estimates)).flatten();
    let mut members = Vec::new();
    for (at, Built { inputs, expert, offsets, unit, is_mirrored }) in built.into_iter().enumerate()
    {
        let (scale, weight) = (evidence.scores[at].0, unit * mix.factors[at]);
        let name =
            format!("{}{}", names[at], if is_mirrored { ", with mirror images" } else { "" });
        let share = Share { name, weight: mix.shares[at] };
        members.push((
            Member { chain: inputs.chain()?, expert, scale, offsets, weight },
            share,
            inputs.recipe,
        ));
    }
    // The first member stands for the whole: one with atoms if there is one, or else class means.
    let rank = |it: &Expert<T>| match it {
        Expert::Dictionary(_) | Expert::Trained(_) => 0,
        Expert::Means(_) | Expert::Wavelets(_) => 1,
        Expert::Linear(_) => 2,
    };
    members.sort_by(|a, b| {
        rank(&a.0.expert).cmp(&rank(&b.0.expert)).then(b.1.weight.total_cmp(&a.1.weight))
    });
    let steps = members[0].2.named_steps();
    let (members, shares) = members.into_iter().map(|it| (it.0, it.1)).unzip();
    let predictor = Predictor::new(members, output, recall)?;
    let importances = is_table.then(|| report::importances(&task, &predictor)).transpose()?;
    Ok(Tuned {
        choices: Choices::new(&predictor, shares, steps, validation, importances),
        predictor,
    })
}

/// What the mixed scores become, and how good the held-out `estimates` are under that.
fn output<T: Real>(
    task: &Task<T>,
    rows: &Rows,
    (evidence, estimates): (&Evidence, &DMatrix<f64>),
    mix: &Mix,
) -> Result<(Output, Validation)> {
    let validated = task.validated();
    match &rows.meaning {
        Meaning::Labels(labels) => {
            let (shares, count) = (task.goals.mean(), task.count() as f64);
            let floors: Vec<f64> = shares.iter().map(|share| share / (count + 1.0)).collect();
            let mut decision = Decision {
                labels: labels.clone(),
                floors: Some(floors.clone()),
                ..Decision::plain(mix.link, mix.offsets.clone())
            };
            if let Some(weights) = &task.settings.class_weights {
                decision.costs = weights.logarithms(labels, &shares)?;
            } else if task.settings.balance {
                let truth: Vec<usize> = validated.iter().map(|&row| task.classes[row]).collect();
                let sizes: Vec<f64> = shares
                    .iter()
                    .map(|share| (share * count * 1e6).round() / 1e6 + 1e-12)
                    .collect();
                decision.boosts = kdict::boosts(estimates, &truth, &sizes)?;
                // Every sample gets a class's floor, so the floor alone must not win when boosted.
                for (boost, floor) in decision.boosts.iter_mut().zip(&floors) {
                    *boost = boost.min(-(2.0 * floors.len() as f64 * floor).ln()).max(0.0);
                }
            }
            let validation = report::of_classes(evidence, estimates, &decision);
            Ok((Output::Classes(decision), validation))
        }
        &Meaning::Values { centre, unit } => {
            let variances: Vec<f64> =
                validated.iter().map(|&row| rows.repeats[row].variance).collect();
            // A row's copies lie further from the estimate than their mean does.
            let miss =
                |at: usize| ((estimates[at] - evidence.wanted[at]).powi(2) + variances[at]).sqrt();
            let intervals = Intervals::new(&Vec::from_iter(
                (0..validated.len()).map(|at| (estimates[at], miss(at))),
            ));
            Ok((
                Output::Values { centre, unit, intervals },
                report::of_values(evidence, estimates, &variances, unit),
            ))
        }
    }
}

fn recall<T: Real>(task: &Task<T>, rows: &Rows, mut estimates: DMatrix<f64>) -> Option<Recall> {
    if task.has_classes {
        softmax(estimates.as_mut_slice(), task.goals.outputs());
    }
    Recall::fit(
        (task.samples, &task.rows),
        (&task.goals, &rows.repeats),
        (&estimates, &task.validated()),
    )
}

/// Checks the gradient that `loss` writes at `point`.
#[cfg(test)]
fn check_gradient(point: &[f64], step: f64, loss: &dyn Fn(&[f64], &mut [f64]) -> f64) {
    let mut gradient = vec![0.0; point.len()];
    loss(point, &mut gradient);
    for (at, found) in gradient.iter().enumerate() {
        let moved = |by: f64| {
            let mut point = point.to_vec();
            point[at] += by;
            loss(&point, &mut gradient.clone())
        };
        let expected = (moved(step) - moved(-step)) / (2.0 * step);
        assert!(
            (found - expected).abs() < step * (1.0 + expected.abs()),
            "{at}: {found} against {expected}"
        );
    }
}
