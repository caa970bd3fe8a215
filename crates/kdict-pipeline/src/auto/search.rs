//! Kernel ridge under one width: for images, and where the user has set the kernel or the
//! preprocessing. A search picks the recipe, the width and the ridge.

use kdict::ridge::{Goals, Solution, mean_diagonal};
use kdict_image::PatchLearner;
use kernel_core::linalg::widened;
use kernel_core::preprocess::Step;
use kernel_core::simd::softmax;
use kernel_core::{Basis, Columns, DMatrix, Error, Real, Result, gram};

use super::candidate::{Candidate, Trial};
use super::copies::Copies;
use super::inputs::{Extractor, Inputs, Recipe};
use super::ridge::{self, Design};
use super::task::Task;
use super::tuning::{
    CELLS_PER_SIDE, PATCH_HANDICAP, PATCHED_SIDE, PIXEL_HANDICAP, SCARCE_RIDGE, SEARCHED_ROWS,
    START_OCTAVES, START_RIDGE,
};
use super::{Auto, Features};
use crate::encode::Style;
use crate::{AnyKernel, ImageFeatures};

/// What each doubling of the width or the ridge away from the default adds to the summed loss.
const PULL: f64 = 0.05;

/// It holds the design, if that has been found for a task of a single fold.
pub(super) struct OneWidth<T: Real>(pub Option<Design<T>>);

impl<T: Real> Candidate<T> for OneWidth<T> {
    fn name(&self) -> &'static str {
        "one width"
    }

    fn validate<'a>(&'a self, task: &'a Task<T>) -> Result<Trial<'a, T>> {
        if let Some(design) = &self.0 {
            return ridge::validate(task, vec![design.clone()], || Ok(design.clone()));
        }
        let search = Search::new(task)?;
        let designs =
            task.each(task.folds.iter().collect(), |fold| search.best(fold, PATCH_HANDICAP))?;
        ridge::validate(task, designs, move || search.best(&[], PATCH_HANDICAP))
    }
}

/// The [best](Search::best) design for each fold.
pub(super) fn designs<T: Real>(task: &Task<T>, handicap: f64) -> Result<Vec<Design<T>>> {
    let search = Search::new(task)?;
    task.each(task.folds.iter().collect(), |fold| search.best(fold, handicap))
}

/// The recipes that `settings` leave to choose from. The first is the default.
pub(super) fn recipes(settings: &Auto) -> Result<Vec<Recipe>> {
    let mut recipes = Vec::new();
    let mut offer = |style, features, steps: &[Step]| {
        let recipe = Recipe { style, features, steps: steps.to_vec() };
        if !recipes.contains(&recipe) {
            recipes.push(recipe);
        }
    };
    match (settings.image, settings.steps.as_deref()) {
        _ if settings.is_precomputed() => offer(None, None, &[]),
        (None, Some(steps)) => offer(Some(Style::Plain), None, steps),
        (None, None) => {
            // A width of the user's own is in the units of the data, or of its deviations.
            let styles = match settings.kernel.as_ref().is_none_or(AnyKernel::has_open_width) {
                true => [Style::Smooth, Style::Plain],
                false => [Style::Plain, Style::Standardised],
            };
            styles.into_iter().for_each(|style| offer(Some(style), None, &[]));
        }
        (Some(shape), steps) => {
            let allows = |features| match settings.image_features() {
                Some(chosen) => chosen == features,
                None if features == Features::Learned => {
                    shape.height.min(shape.width) >= PATCHED_SIDE
                }
                None => features == Features::Pixels || shape.pixels() > 1,
            };
            for cells in CELLS_PER_SIDE.into_iter().filter(|_| allows(Features::Oriented)) {
                let cell = settings.cell.unwrap_or(ImageFeatures::cell_for(shape, cells));
                let features = Extractor::Oriented(ImageFeatures::of(shape, cell)?);
                offer(None, Some(features), steps.unwrap_or(&[]));
            }
            if allows(Features::Learned) {
                let features = Extractor::Learned(PatchLearner::new(shape).seed(settings.seed));
                offer(None, Some(features), steps.unwrap_or(&[]));
            }
            for open in [&[][..], &[Step::UnitLength], &[Step::Standardise]] {
                if allows(Features::Pixels) {
                    offer(None, None, steps.unwrap_or(open));
                }
            }
        }
    }
    Ok(recipes)
}

/// A subsample under each recipe that suits the kernel.
struct Search<'a, T: Real> {
    task: &'a Task<'a, T>,
    rows: Vec<usize>,
    options: Vec<Subsample<T>>,
}

struct Subsample<T: Real> {
    inputs: Inputs<T>,
    samples: DMatrix<T>,
    /// An open width has become the mean distance.
    kernel: AnyKernel,
}

/// A place in the search.
#[derive(Clone, Copy)]
struct Point {
    option: usize,
    /// The doublings of the default width, and of the default ridge.
    octaves: i32,
    ridge: i32,
    loss: f64,
}

impl<'a, T: Real> Search<'a, T> {
    pub fn new(task: &'a Task<T>) -> Result<Self> {
        let usable = if let [only] = &task.folds[..] { task.known(only) } else { task.all() };
        let rows = task.draw(&usable, task.affordable(SEARCHED_ROWS, 12), &mut task.random(2));
        let prepare = |recipe: &Recipe| {
            task.progress.check()?;
            let inputs = recipe.fit(task)?;
            let samples = inputs.rows(task, &rows)?;
            let kernel =
                Basis::fit_kernel(&task.settings.kernel.clone().unwrap_or_default(), &samples)?;
            Ok(Subsample { inputs, samples, kernel })
        };
        let (mut options, mut refusal) = (Vec::new(), None);
        for recipe in recipes(task.settings)? {
            match prepare(&recipe) {
                Ok(option) => options.push(option),
                // Centred values do not suit a kernel for histograms, nor large ones a polynomial.
                // Plain images have no patches to learn from.
                Err(
                    error @ (Error::Negative { .. }
                    | Error::Blank { .. }
                    | Error::OutOfRange { .. }
                    | Error::TooLarge { .. }),
                ) => refusal = Some(error),
                Err(error) => return Err(error),
            }
        }
        refusal.filter(|_| options.is_empty()).map_or(Ok(Self { task, rows, options }), Err)
    }

    /// The best design, judged without the rows of `fold`. Learned features must beat the others
    /// by the factor `handicap`.
    pub fn best(&self, fold: &[usize], handicap: f64) -> Result<Design<T>> {
        let (task, settings) = (self.task, self.task.settings);
        let places: Vec<usize> = (0..self.rows.len())
            .filter(|&at| fold.binary_search(&self.rows[at]).is_err())
            .collect();
        let goals =
            task.goals.gather(&Vec::from_iter(places.iter().map(|&at| self.rows[at]))).compacted();
        let design = |option: usize, octaves: i32, ridge: f64| {
            let Subsample { inputs, kernel, .. } = &self.options[option];
            Design {
                inputs: inputs.clone(),
                kernel: kernel.widened(octaves),
                ridge: settings.ridge.unwrap_or(ridge),
                copies: Copies::default(),
            }
        };
        if task.is_scarce() {
            return Ok(design(0, 0, SCARCE_RIDGE));
        }
        let is_open = settings.kernel.as_ref().is_none_or(AnyKernel::has_open_width);
        let starts = if is_open && settings.image.is_none() { &START_OCTAVES[..] } else { &[0] };
        let at = |option, octaves, ridge| {
            self.best_ridge(Point { option, octaves, ridge, loss: f64::INFINITY }, &places, &goals)
        };
        let starts =
            (0..self.options.len()).flat_map(|option| starts.iter().map(move |&it| (option, it)));
        let mut points = task.each(starts.collect(), |(option, octaves)| at(option, octaves, 0))?;
        let judged = |point: &Point| match self.options[point.option].inputs.recipe.features {
            None if settings.image.is_some() => PIXEL_HANDICAP * point.loss,
            Some(Extractor::Learned(_)) => handicap * point.loss,
            _ => point.loss,
        };
        points.sort_by(|a, b| judged(a).total_cmp(&judged(b)));
        let mut best = points[0];
        for direction in [-1, 1].into_iter().filter(|_| is_open) {
            for _ in 0..4 {
                let next = at(best.option, best.octaves + direction, best.ridge)?;
                if next.loss >= best.loss {
                    break;
                }
                best = next;
            }
        }
        if !best.loss.is_finite() {
            return Err(Error::NotPositiveDefinite);
        }
        let design = design(best.option, best.octaves, START_RIDGE * 2.0_f64.powi(best.ridge));
        Ok(Design { copies: Copies::mirrors(task, &design, fold)?, ..design })
    }

    /// `point` with its loss, after its ridge has moved downhill.
    fn best_ridge(&self, mut point: Point, places: &[usize], goals: &Goals) -> Result<Point> {
        self.task.progress.check()?;
        let (settings, Subsample { samples, kernel, .. }) =
            (self.task.settings, &self.options[point.option]);
        let (kernel, samples) = (kernel.widened(point.octaves), samples.gather(places));
        let Ok(gram) = gram(&kernel, &samples).map(widened) else { return Ok(point) };
        let (unit, wanted) = (mean_diagonal(&kernel, &samples), goals.dense());
        let octaves = point.octaves;
        let loss = |ridge: i32| {
            let penalty = unit * settings.ridge.unwrap_or(START_RIDGE * 2.0_f64.powi(ridge));
            let Ok(solution) = Solution::exact(gram.copied(), goals, penalty, places.len()) else {
                return f64::INFINITY;
            };
            let loss =
                held_out_loss(&solution.held_out, &wanted, goals.weights(), self.task.has_classes);
            // Where the data cannot tell settings apart, the plainest win.
            loss + PULL * f64::from(octaves.abs() + ridge.abs() / 2)
        };
        point.loss = loss(point.ridge);
        // In single precision, a small ridge would amplify rounding.
        let allowed = if T::EPSILON.wide() > 1e-10 { -8 } else { -18 }..=10;
        for step in [-2, 2].into_iter().filter(|_| settings.ridge.is_none()) {
            let start = point.ridge;
            while allowed.contains(&(point.ridge + step)) {
                let next = loss(point.ridge + step);
                if next >= point.loss {
                    break;
                }
                point = Point { ridge: point.ridge + step, loss: next, ..point };
            }
            if point.ridge != start {
                break;
            }
        }
        Ok(point)
    }
}

/// The weighted squared error. For classes, that of the probabilities at the best of a few
/// temperatures, which are bounded so that nearly flat scores cannot be read.
pub(super) fn held_out_loss(
    scores: &DMatrix<f64>,
    wanted: &DMatrix<f64>,
    weights: &[f64],
    has_classes: bool,
) -> f64 {
    let squares = |found: &DMatrix<f64>| -> f64 {
        (found - wanted)
            .column_iter()
            .zip(weights)
            .map(|(miss, weight)| weight * miss.norm_squared())
            .sum()
    };
    let tempered = |doublings: i32| {
        let mut probabilities = scores * 2.0_f64.powf(f64::from(doublings) / 2.0);
        softmax(probabilities.as_mut_slice(), scores.nrows());
        squares(&probabilities)
    };
    if has_classes { (2..=10).map(tempered).fold(f64::INFINITY, f64::min) } else { squares(scores) }
}
