//! The views of a table: kernel ridge under a learned weight for each column.

mod gradient;
mod learn;
mod pairs;

pub(super) use gradient::Criterion;
use kernel_core::preprocess::{Preprocessor, Transform};
use kernel_core::{DMatrix, Laplacian, Matern, Real, Result, parallel};

use super::candidate::{Candidate, Trial};
use super::inputs::{Inputs, Recipe};
use super::ridge::{self, Design};
use super::task::Task;

use crate::Stage;
use crate::encode::Style;

/// An encoding, a kernel, and how their metric is learned.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub name: &'static str,
    pub style: Style,
    /// Whether the kernel is Laplacian, and not Matérn.
    pub is_rough: bool,
    pub criterion: Criterion,
    /// How hard the columns' weights are pulled towards equal.
    pub column_pull: f64,
    /// How hard a full matrix after the weights is pulled towards the identity, if there is one.
    pub rotation_pull: Option<f64>,
    /// It is left out on tables whose rows give more numbers than this.
    pub widest: usize,
}

/// The map z = rotationᵀ (weights · (x − centre)), under which the kernel has width 1.
struct Metric {
    centre: Vec<f64>,
    weights: Vec<f64>,
    rotation: Option<DMatrix<f64>>,
    ridge: f64,
}

impl<T: Real> Candidate<T> for View {
    fn name(&self) -> &'static str {
        self.name
    }

    fn validate<'a>(&'a self, task: &'a Task<T>) -> Result<Trial<'a, T>> {
        let plain = Recipe::table(self.style).fit(task)?;
        let learn = |(index, fold): (usize, &Vec<usize>)| {
            let known = task.known(fold);
            let inputs = plain.knowing(task, &known);
            let metric = learn::learn(self, task, &inputs, &known, task.random(16 + index as u64))?;
            Ok((self.design(task, inputs, &metric)?, metric))
        };
        let learned: Result<_> = parallel::try_map(task.folds.iter().enumerate(), learn);
        let (designs, metrics): (_, Vec<_>) = learned?.into_iter().unzip();
        ridge::validate(task, designs, move || {
            self.design(task, plain.knowing(task, &task.all()), &mean(&metrics))
        })
    }
}

impl View {
    fn design<T: Real>(
        &self,
        task: &Task<T>,
        mut inputs: Inputs<T>,
        metric: &Metric,
    ) -> Result<Design<T>> {
        let narrow = |values: &[f64]| values.iter().map(|&value| T::of(value)).collect();
        let mut steps = vec![Transform::Scale {
            mean: narrow(&metric.centre),
            factors: narrow(&metric.weights),
        }];
        let rotate = |axes: &DMatrix<f64>| Transform::Project {
            mean: vec![T::ZERO; axes.nrows()],
            axes: axes.map(T::of),
        };
        steps.extend(metric.rotation.as_ref().map(rotate));
        inputs.rest.push(Stage::Steps(Preprocessor::from_parts(metric.weights.len(), steps)?))?;
        let kernel = match self.is_rough {
            true => Laplacian::with_width(1.0).into(),
            false => Matern::with_width(1.0).into(),
        };
        Ok(Design::learned(task, inputs, kernel, metric.ridge))
    }
}

/// The mean of the maps, and the geometric mean of the ridges.
fn mean(metrics: &[Metric]) -> Metric {
    let average =
        |of: &dyn Fn(&Metric) -> f64| metrics.iter().map(of).sum::<f64>() / metrics.len() as f64;
    let size = metrics[0].weights.len();
    let weights: Vec<f64> = (0..size).map(|at| average(&|it| it.weights[at])).collect();
    let entry = |row: usize, column| {
        average(&|it| it.rotation.as_ref().map_or(0.0, |own| it.weights[row] * own[(row, column)]))
            / weights[row]
    };
    Metric {
        centre: (0..size).map(|at| average(&|it| it.centre[at])).collect(),
        rotation: metrics[0].rotation.as_ref().map(|_| DMatrix::from_fn(size, size, entry)),
        ridge: average(&|it| it.ridge.ln()).exp(),
        weights,
    }
}
