//! What every candidate of the mix does, and which ones the settings allow.

use kernel_core::{DMatrix, Real, Result};

use super::inputs::{Inputs, Recipe};
use super::learned::Learned;
use super::linear::Linear;
use super::means::Means;
use super::search::OneWidth;
use super::task::Task;
use super::tuning::{MOST_WEIGHTS, ROTATED, ROUGH, SMALL_CLASS, SMALL_TABLE, SMOOTH};
use super::{RuleKind, search};
use crate::Expert;
use crate::encode::Style;
use crate::predictor::Scale;

/// A way to model the targets.
pub(super) trait Candidate<T: Real>: Sync + Send {
    fn name(&self) -> &'static str;

    /// Scores each of the task's folds with a model that no target of that fold has tuned, and that
    /// was not fitted to the row that it scores.
    fn validate<'a>(&'a self, task: &'a Task<T>) -> Result<Trial<'a, T>>;

    /// Whether it is a kernel model, whose atoms can stand for the whole mix.
    fn has_kernel(&self) -> bool {
        true
    }
}

/// A validated candidate.
pub(super) struct Trial<'a, T: Real> {
    /// A column for each of [`Task::validated`].
    pub held_out: DMatrix<f64>,
    pub scale: Scale,
    /// Fits the candidate to all rows.
    pub finish: Box<dyn FnOnce() -> Result<Built<T>> + Send + 'a>,
}

/// A candidate that is fitted to all rows. It scores `unit` · (the expert's scores + `offsets`).
pub(super) struct Built<T: Real> {
    pub inputs: Inputs<T>,
    pub expert: Expert<T>,
    pub offsets: Vec<f64>,
    pub unit: f64,
}

/// The candidates, and the most of them that the mix may keep.
pub(super) type Field<T> = (Vec<Box<dyn Candidate<T>>>, usize);

/// Whatever the user has set leaves only the candidates that keep it.
pub(super) fn field<T: Real>(task: &Task<T>) -> Result<Field<T>> {
    let settings = task.settings;
    if settings.atoms_per_class.is_some() || !settings.rules().contains(&RuleKind::Ridge) {
        return Ok((Learned::all(task)?, 1));
    }
    let mut field: Vec<Box<dyn Candidate<T>>> = Vec::new();
    let is_free = settings.kernel.is_none() && settings.steps.is_none();
    let others_allowed = is_free && settings.ridge.is_none() && settings.rule.is_none();
    if settings.image.is_some() || !is_free {
        field.push(Box::new(OneWidth));
        if others_allowed && task.has_classes && task.count() <= SMALL_CLASS * task.goals.outputs()
        {
            // Both must see the same features, if the user has said anything about those.
            field.push(Box::new(Means(search::recipes(settings)?.swap_remove(0))));
        }
        return Ok((field, usize::MAX));
    }

    let plain = Recipe::table(Style::Bounded).fit(task)?;
    let (width, numbers) = (plain.outputs(), plain.spreads.iter().flatten().count());
    let is_tuned = !task.is_scarce();
    for (view, is_useful) in
        [(SMOOTH, true), (ROUGH, is_tuned), (ROTATED, is_tuned && !settings.quick && width > 1)]
    {
        if is_useful && width <= view.widest {
            field.push(Box::new(view));
        }
    }
    if is_tuned && !settings.quick && task.count() <= SMALL_TABLE {
        field.push(Box::new(OneWidth));
    }
    if others_allowed {
        let weights = |width: usize| width * task.goals.outputs().max(8);
        if task.has_classes {
            field.push(Box::new(Means(Recipe::table(Style::Bounded))));
        }
        if (is_tuned || !task.has_classes) && weights(width) <= MOST_WEIGHTS {
            field.push(Box::new(Linear(Style::Bounded)));
        }
        if is_tuned && numbers > 0 && weights(width + 8 * numbers) <= MOST_WEIGHTS {
            field.push(Box::new(Linear(Style::Ramps)));
        }
    }
    Ok((field, usize::MAX))
}

/// Matrices of equal height, side by side.
pub(super) fn joined(rows: usize, parts: &[DMatrix<f64>]) -> DMatrix<f64> {
    let values: Vec<f64> = parts.iter().flat_map(|part| part.as_slice()).copied().collect();
    DMatrix::from_vec(rows, values.len() / rows, values)
}
