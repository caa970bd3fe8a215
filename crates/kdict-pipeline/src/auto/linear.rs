//! Linear and additive models: logistic regression for classes, and ridge regression for values.
//!
//! Least squares masks the middle ones of ordered classes, and the cross-entropy does not.

use kdict::ridge::{Goals, Moments};
use kernel_core::linalg::{mean_column, product, widened};
use kernel_core::simd::{add_scaled, dot, softmax};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, minimise};

use super::candidate::{Built, Candidate, Role, Trial, joined};
use super::inputs::{Inputs, Recipe};
use super::task::Task;
use super::tuning::{CROSS_FITTED_ROWS, LINEAR_WORK, PENALTIES};
use crate::Expert;
use crate::encode::Style;
use crate::predictor::Scale;

/// The most steps at each penalty, and the gain in nats that is not worth another.
const STOP: (usize, f64) = (30, 0.02);

/// A model that is linear in this encoding.
pub(super) struct Linear(pub Style);

impl<T: Real> Candidate<T> for Linear {
    fn name(&self) -> &'static str {
        if self.0 == Style::Ramps { "additive" } else { "linear" }
    }

    fn role(&self) -> Role {
        Role::Plain
    }

    fn validate<'a>(&'a self, task: &'a Task<T>) -> Result<Trial<'a, T>> {
        let (plain, outputs) = (Recipe::table(self.0).fit(task)?, task.goals.outputs());
        let paths = task.each(task.folds.iter().collect(), |fold| {
            task.progress.advance()?;
            let known = task.known(fold);
            let inputs = plain.knowing(task, &known);
            if task.has_classes {
                logistic_path(task, &inputs, &known, fold)
            } else {
                ridge_path(task, &inputs, fold)
            }
        })?;
        // A path that stopped early stays at its last penalty.
        let at = |step: usize| {
            joined(
                outputs,
                &Vec::from_iter(paths.iter().map(|path| path[step.min(path.len() - 1)].clone())),
            )
        };
        let scores: Vec<_> = (0..PENALTIES.len()).map(at).collect();
        let goals = task.goals.gather(&task.validated());
        let losses: Vec<_> = scores.iter().map(|it| losses(it, &goals, task.has_classes)).collect();
        let best = |skipped: usize, stride: usize| {
            let total =
                |step: usize| losses[step].iter().skip(skipped).step_by(stride).sum::<f64>();
            (0..PENALTIES.len()).min_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(0)
        };
        // The odd rows choose the penalty for the even ones, and the other way round.
        let (chosen, last) = ([best(1, 2), best(0, 2)], best(0, 1));
        let held_out = DMatrix::from_fn(outputs, goals.count(), |output, at| {
            scores[chosen[at % 2]][(output, at)]
        });
        let finish = move || finish(task, plain.knowing(task, &task.all()), last);
        let scale = if task.has_classes { Scale::Logits } else { Scale::Targets };
        Ok(Trial { held_out, scale, finish: Box::new(finish) })
    }
}

/// Each row's weighted loss.
fn losses(scores: &DMatrix<f64>, goals: &Goals, has_classes: bool) -> Vec<f64> {
    let mut found = scores.clone();
    if has_classes {
        softmax(found.as_mut_slice(), scores.nrows());
    }
    let term = |at: usize, &(output, wanted): &(usize, f64)| match has_classes {
        true => -wanted * found[(output, at)].max(1e-6).ln(),
        false => (wanted - found[at]).powi(2),
    };
    (0..goals.count())
        .map(|at| goals.weights()[at] * goals.of(at).iter().map(|it| term(at, it)).sum::<f64>())
        .collect()
}

fn moments<'a, T: Real>(
    task: &'a Task<T>,
    inputs: &Inputs<T>,
    fold: &'a [usize],
) -> Result<Moments<'a>> {
    Moments::new(&task.goals, fold, &|block| inputs.rows(task, block).map(widened), &task.progress)
}

/// The fold's leave-one-out scores at each penalty.
fn ridge_path<T: Real>(
    task: &Task<T>,
    inputs: &Inputs<T>,
    fold: &[usize],
) -> Result<Vec<DMatrix<f64>>> {
    let (moments, size) = (moments(task, inputs, fold)?, inputs.outputs());
    let solve = |&penalty| {
        Ok(moments.solve(&DMatrix::identity(size, size), penalty, &[size])?.remove(0).held_out)
    };
    PENALTIES.iter().map(solve).collect()
}

/// The fold's scores at each penalty, until they get worse. Each half of the fold is scored by a
/// model that learns from the other half too, which leaves it nearly all the rows.
fn logistic_path<T: Real>(
    task: &Task<T>,
    inputs: &Inputs<T>,
    known: &[usize],
    fold: &[usize],
) -> Result<Vec<DMatrix<f64>>> {
    let halves = if task.folds.len() == 1 || task.settings.quick { 1 } else { 2 };
    let mut models = Vec::new();
    for part in fold.chunks(fold.len().div_ceil(halves).max(1)) {
        let others = fold.iter().filter(|row| part.binary_search(row).is_err());
        let rows: Vec<usize> = known.iter().chain(others).copied().collect();
        models.push((Logistic::new(task, inputs, &rows)?, widened(inputs.rows(task, part)?)));
    }
    let (goals, mut path, mut least) = (task.goals.gather(fold), Vec::new(), f64::INFINITY);
    for penalty in PENALTIES {
        task.progress.check()?;
        let parts = models.iter_mut().map(|(model, held)| {
            let (weights, offsets) = model.fit(penalty);
            product(weights.t(), &*held).map_with_location(|class, _, score| score + offsets[class])
        });
        path.push(joined(goals.outputs(), &parts.collect::<Vec<_>>()));
        let loss: f64 = losses(&path[path.len() - 1], &goals, true).iter().sum();
        if loss > least {
            break;
        }
        least = loss;
    }
    Ok(path)
}

fn finish<T: Real>(task: &Task<T>, inputs: Inputs<T>, step: usize) -> Result<Built<T>> {
    let (weights, offsets) = if task.has_classes {
        let mut model = Logistic::new(task, &inputs, &task.all())?;
        PENALTIES[..step].iter().for_each(|&penalty| drop(model.fit(penalty)));
        model.fit(PENALTIES[step])
    } else {
        let size = inputs.outputs();
        let solution = moments(task, &inputs, &[])?
            .solve(&DMatrix::identity(size, size), PENALTIES[step], &[size])?
            .remove(0);
        (solution.weights, solution.offsets)
    };
    Ok(Built::new(inputs, Expert::Linear(weights.map(T::of)), offsets))
}

/// Multinomial logistic regression. Each fit starts from the last.
struct Logistic {
    /// Centred, with a last row of ones.
    samples: DMatrix<f32>,
    centre: Vec<f64>,
    goals: Goals,
    /// A run of weights for each class.
    point: Vec<f64>,
}

impl Logistic {
    fn new<T: Real>(task: &Task<T>, inputs: &Inputs<T>, rows: &[usize]) -> Result<Self> {
        let (size, classes) = (inputs.outputs(), task.goals.outputs());
        let room = task.settings.memory as usize / (32 * size);
        let rows = &rows[..rows
            .len()
            .min((LINEAR_WORK / (size * classes)).max(CROSS_FITTED_ROWS).min(room.max(100)))];
        let samples = inputs.rows(task, rows)?;
        let centre: Vec<f64> = mean_column(&samples).into_iter().map(T::wide).collect();
        let entry = |row: usize, at| {
            centre.get(row).map_or(1.0, |centre| (samples[(row, at)].wide() - centre) as f32)
        };
        let samples = DMatrix::from_fn(size + 1, rows.len(), entry);
        Ok(Self {
            samples,
            centre,
            goals: task.goals.gather(rows),
            point: vec![0.0; (size + 1) * classes],
        })
    }

    /// The weights, a column for each class, and the offsets.
    fn fit(&mut self, penalty: f64) -> (DMatrix<f64>, Vec<f64>) {
        let mut point = std::mem::take(&mut self.point);
        minimise(&mut point, STOP, &mut |point, gradient| self.loss(penalty, point, gradient));
        let size = self.centre.len();
        let all = DMatrix::from_column_slice(size + 1, self.goals.outputs(), &point);
        self.point = point;
        let offsets = (0..all.ncols())
            .map(|class| all[(size, class)] - dot(all.col(class), &self.centre))
            .collect();
        (all.rows(0, size).copied(), offsets)
    }

    fn loss(&self, penalty: f64, point: &[f64], gradient: &mut [f64]) -> f64 {
        let (size, classes) = (self.samples.nrows(), self.goals.outputs());
        let weights =
            DMatrix::from_fn(classes, size, |class, row| point[class * size + row] as f32);
        let mut errors = product(&weights, &self.samples);
        softmax(errors.as_mut_slice(), classes);
        let mut loss = 0.0;
        for (at, &weight) in self.goals.weights().iter().enumerate() {
            let error = errors.col_mut(at);
            for &(class, wanted) in self.goals.of(at) {
                loss -= weight * wanted * f64::from(error[class].max(f32::MIN_POSITIVE).ln());
                error[class] -= wanted as f32;
            }
            error.iter_mut().for_each(|error| *error *= weight as f32);
        }
        let slopes = product(&self.samples, errors.t());
        gradient.iter_mut().zip(&slopes).for_each(|(out, &slope)| *out = slope.into());
        for (own, gradient) in point.chunks(size).zip(gradient.chunks_mut(size)) {
            // The offset is free.
            let own = &own[..size - 1];
            add_scaled(gradient, penalty, own);
            loss += penalty / 2.0 * dot(own, own);
        }
        loss
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let labels: Vec<usize> = (0..12).map(|at| at % 3).collect();
        let goals = Goals::of_classes(&kdict::Classes::new(&labels, 12).unwrap());
        let goals = goals.weighted((1..=12).map(|at| f64::from(at) / 6.0).collect()).unwrap();
        let samples = DMatrix::from_fn(3, 12, |row, at| ((row + 2) as f32 * at as f32).cos());
        let model = Logistic { samples, centre: vec![0.0; 2], goals, point: Vec::new() };
        let point: Vec<f64> = (0..9).map(|at| f64::from(at).sin()).collect();
        crate::auto::check_gradient(&point, 1e-2, &|point, gradient| {
            model.loss(0.7, point, gradient)
        });
    }
}
