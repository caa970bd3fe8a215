//! Which candidates compete. Whatever the user has set leaves only those that keep it.

use kernel_core::{Band, Grid, Real, Result, Route, Wavelet, WaveletKernel};
use mkpca::WaveletRegression;

use super::RuleKind;
use super::candidate::Candidate;
use super::inputs::Recipe;
use super::learned::Learned;
use super::levels::{Levels, Wavelets};
use super::linear::Linear;
use super::means::Means;
use super::search::{OneWidth, designs, recipes};
use super::task::Task;
use super::trained::Trained;
use super::tuning::{
    ATOM_ROWS, ATOMS_HANDICAP, EXACT_ROWS, FEW_COLUMNS, MOST_WEIGHTS, PATCH_HANDICAP, ROTATED,
    ROUGH, SMALL_CLASS, SMALL_TABLE, SMOOTH, WAVELET_ROWS,
};
use crate::AnyKernel;
use crate::encode::Style;

pub(super) type Field<T> = Vec<Box<dyn Candidate<T>>>;

/// The candidates, and the most of them that the mix may keep.
pub(super) fn field<T: Real>(task: &Task<T>) -> Result<(Field<T>, usize)> {
    let settings = task.settings;
    if settings.atoms_per_class.is_some() && settings.allows_trained_atoms() {
        let trained = match settings.image {
            Some(_) => Trained::on_images(task, &designs(task, ATOMS_HANDICAP)?),
            None => Trained::on_table(task)?,
        };
        return Ok((vec![Box::new(trained)], 1));
    }
    if settings.atoms_per_class.is_some() || !settings.rules().contains(&RuleKind::Ridge) {
        return Ok((Learned::all(task)?, 1));
    }
    let field: Field<T> = match &settings.kernel {
        Some(AnyKernel::Wavelet(WaveletKernel {
            wavelet,
            level: None,
            band: Band::Approximation,
            normalised: true,
            grid: Grid::Averaged,
        })) => {
            let recipe = recipes(settings)?.swap_remove(0);
            vec![Box::new(Levels { recipe, wavelet: wavelet.clone() })]
        }
        None if settings.steps.is_none() && settings.image.is_some() => for_images(task)?,
        None if settings.steps.is_none() => for_table(task)?,
        _ => vec![Box::new(OneWidth(None))],
    };
    Ok((field, usize::MAX))
}

/// Whether the model may be other than kernel ridge.
fn is_open<T: Real>(task: &Task<T>) -> bool {
    task.settings.ridge.is_none() && task.settings.rule.is_none()
}

fn has_small_classes<T: Real>(task: &Task<T>) -> bool {
    task.has_classes && task.count() <= SMALL_CLASS * task.goals.outputs()
}

fn suits_atoms<T: Real>(task: &Task<T>) -> bool {
    let is_large = task.count() >= ATOM_ROWS && !task.is_scarce() && !has_small_classes(task);
    is_large && is_open(task) && task.route == Route::Automatic
}

fn for_images<T: Real>(task: &Task<T>) -> Result<Field<T>> {
    // On few images, atoms would take most of the time in each fold, and lose.
    if suits_atoms(task) && task.folds.len() == 1 {
        // Past this, kernel ridge would need landmarks, and trained atoms beat those.
        let is_exact = task.count() <= EXACT_ROWS;
        let mut designs = designs(task, if is_exact { PATCH_HANDICAP } else { ATOMS_HANDICAP })?;
        let mut field: Field<T> = vec![Box::new(Trained::on_images(task, &designs))];
        if is_exact {
            field.push(Box::new(OneWidth(designs.pop())));
        }
        return Ok(field);
    }
    let mut field: Field<T> = vec![Box::new(OneWidth(None))];
    if is_open(task) && has_small_classes(task) {
        // Both must see the same features, if the user has said anything about those.
        field.push(Box::new(Means(recipes(task.settings)?.swap_remove(0))));
    }
    Ok(field)
}

fn for_table<T: Real>(task: &Task<T>) -> Result<Field<T>> {
    let plain = Recipe::table(Style::Bounded).fit(task)?;
    let (width, numbers) = (plain.outputs(), plain.spreads.iter().flatten().count());
    let is_tuned = !task.is_scarce();
    let is_thorough = is_tuned && !task.settings.quick;
    let mut field: Field<T> = Vec::new();
    for (view, is_useful) in
        [(SMOOTH, true), (ROUGH, is_tuned), (ROTATED, is_thorough && width > 1)]
    {
        if is_useful && width <= view.widest {
            field.push(Box::new(view));
        }
    }
    if is_thorough && task.count() <= SMALL_TABLE {
        field.push(Box::new(OneWidth(None)));
    }
    if is_thorough && numbers > 0 && width <= FEW_COLUMNS {
        field.push(Box::new(Levels {
            recipe: Recipe::table(Style::Smooth),
            wavelet: Wavelet::haar(),
        }));
    }
    if !is_open(task) {
        return Ok(field);
    }
    let suits_wavelets =
        !task.has_classes && numbers > 0 && width <= WaveletRegression::MOST_FEATURES;
    if suits_wavelets && task.count() >= WAVELET_ROWS && task.route == Route::Automatic {
        field.push(Box::new(Wavelets));
    } else if is_thorough && suits_atoms(task) {
        field.push(Box::new(Trained::on_table(task)?));
    }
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
    Ok(field)
}
