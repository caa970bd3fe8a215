//! Kernel ridge regression under settings that were tuned without the held-out rows: exact, or on
//! landmarks.

use kdict::ridge::{Goals, Moments, Solution, best_ridge, mean_diagonal};
use kdict::{Dictionary, Head, Scorer};
use kernel_core::linalg::{mean_column, widened};
use kernel_core::{
    Basis, Columns, DMatrix, Error, Expansion, Landmarks, Real, Result, Route, gram, parallel,
};

use super::candidate::{Built, Trial, joined};
use super::copies::Copies;
use super::inputs::Inputs;
use super::task::Task;
use super::tuning::{
    EXACT_ROWS, LANDMARKS, LEAST_RIDGE, MIRRORED_ROWS, MOST_HELD_OUT, SINGLE_PRECISION,
};
use crate::predictor::Scale;
use crate::{AnyKernel, Expert};

/// Everything about a kernel ridge model but its weights.
#[derive(Clone)]
pub(super) struct Design<T: Real> {
    pub inputs: Inputs<T>,
    pub kernel: AnyKernel,
    /// A multiple of the mean k(x, x).
    pub ridge: f64,
    /// An exact fit also learns from these, while there is room.
    pub copies: Copies,
}

impl<T: Real> Design<T> {
    /// With a `ridge` that was learned, unless the user has set one.
    pub fn learned(task: &Task<T>, inputs: Inputs<T>, kernel: AnyKernel, ridge: f64) -> Self {
        // A model in single precision would amplify its own rounding under a smaller ridge.
        let least = LEAST_RIDGE.max(T::EPSILON.wide().sqrt());
        let ridge = task.settings.ridge.unwrap_or(ridge.max(least));
        Self { inputs, kernel, ridge, copies: Copies::default() }
    }
}

/// A design with its weights.
struct Solved<T: Real> {
    design: Design<T>,
    /// The rows, or copies of rows, that are atoms.
    atoms: Vec<usize>,
    is_exact: bool,
    solution: Solution,
}

/// Scores each fold under its own design, leaving out one row at a time. `last` is the design for
/// the final model. With a single fold, that fold's fit is the final one.
pub(super) fn validate<'a, T: Real>(
    task: &'a Task<T>,
    designs: Vec<Design<T>>,
    last: impl FnOnce() -> Result<Design<T>> + Send + 'a,
) -> Result<Trial<'a, T>> {
    let folds = designs.into_iter().zip(&task.folds).collect();
    let mut solved = task.each(folds, |(design, fold)| {
        task.progress.advance()?;
        solve(task, design, fold)
    })?;
    let scores: Vec<_> = solved.iter().map(|it| it.solution.held_out.clone()).collect();
    let only = solved.pop().filter(|_| solved.is_empty());
    let finish = move || only.map_or_else(|| solve(task, last()?, &[]), Ok)?.build(task);
    Ok(Trial {
        held_out: joined(task.goals.outputs(), &scores),
        scale: Scale::Targets,
        finish: Box::new(finish),
    })
}

/// The landmarks for rows of `width` values, unless the fit is exact.
pub(super) fn plan<T: Real>(task: &Task<T>, width: usize) -> Result<Option<Landmarks>> {
    let (rows, outputs, held) = (task.count(), task.goals.outputs(), task.folds[0].len());
    let bytes = |landmarks: Option<usize>| match landmarks {
        None => exact_bytes(task, rows, width),
        Some(count) => {
            let drawing =
                Landmarks::new(count).workspace(candidates(count)) * size_of::<T>() as u64;
            let fitting =
                Moments::bytes(count, rows, held + held.min(MOST_HELD_OUT.0 / 2), outputs);
            let copies = (6 * count + 4 * Moments::BLOCK.min(rows)) * width * size_of::<T>();
            // Goals and orders take some numbers for each row, and the allocator keeps a little.
            (drawing.max(fitting) + (copies + 200 * rows) as u64) * 6 / 5
        }
    };
    let preferred = Landmarks::new(LANDMARKS.min(rows - rows / 4));
    task.route.plan(rows, task.settings.memory, rows <= EXACT_ROWS, preferred, bytes)
}

/// The kernel matrix of so many `rows`, the inverse of its last block, and the rows in several layouts.
fn exact_bytes<T: Real>(task: &Task<T>, rows: usize, width: usize) -> u64 {
    let (outputs, held) = (task.goals.outputs(), task.folds[0].len());
    (8 * (rows * rows + held * held + 6 * rows * outputs) + 4 * rows * width * size_of::<T>())
        as u64
}

/// Landmarks are drawn from this many rows.
fn candidates(count: usize) -> usize {
    count + count / 2
}

fn solve<T: Real>(task: &Task<T>, design: Design<T>, fold: &[usize]) -> Result<Solved<T>> {
    match plan(task, design.inputs.outputs())? {
        None => exactly(task, design, fold),
        Some(landmarks) => on_landmarks(task, design, landmarks, fold),
    }
}

fn exactly<T: Real>(task: &Task<T>, mut design: Design<T>, fold: &[usize]) -> Result<Solved<T>> {
    // A copy of a held-out row would give its target away.
    let known = task.known(fold);
    let mut atoms =
        [&design.copies.within(MIRRORED_ROWS, task.count()).of(&known, task.count()), fold]
            .concat();
    let at_once = if task.has_room() { task.folds.len() as u64 } else { 1 };
    if at_once * exact_bytes(task, atoms.len(), design.inputs.outputs()) > task.settings.memory {
        atoms = [&known, fold].concat();
    }
    let samples = design.copies.read(task, &design.inputs, &atoms)?;
    let goals = task.goals.gather(&Vec::from_iter(atoms.iter().map(|row| row % task.count())));
    // More rows can make a small ridge too small to factorise with.
    let mut attempts = 0..if task.settings.ridge.is_some() { 0 } else { 6 };
    loop {
        match exact(&design.kernel, &samples, &goals, design.ridge, fold.len()) {
            Err(Error::NotPositiveDefinite) if attempts.next().is_some() => design.ridge *= 8.0,
            solution => return Ok(Solved { design, atoms, is_exact: true, solution: solution? }),
        }
    }
}

/// [`Solution::exact`], in single precision where that is enough.
fn exact<T: Real>(
    kernel: &AnyKernel,
    samples: &DMatrix<T>,
    goals: &Goals,
    ridge: f64,
    validated: usize,
) -> Result<Solution> {
    let heaviest = goals.weights().iter().copied().fold(1.0, f64::max);
    let (rows, least) = (samples.ncols(), SINGLE_PRECISION.1 * heaviest);
    if kernel.is_stationary() && rows > SINGLE_PRECISION.0 && ridge > least * rows as f64 {
        let mean = mean_column(samples);
        let centred = samples.map_with_location(|row, _, value| (value - mean[row]).wide() as f32);
        let single =
            gram(kernel, &centred).and_then(|gram| Solution::exact(gram, goals, ridge, validated));
        if single.is_ok() {
            return single;
        }
    }
    let penalty = ridge * mean_diagonal(kernel, samples);
    Solution::exact(gram(kernel, &samples.map(T::wide))?, goals, penalty, validated)
}

fn on_landmarks<T: Real>(
    task: &Task<T>,
    mut design: Design<T>,
    landmarks: Landmarks,
    fold: &[usize],
) -> Result<Solved<T>> {
    let (settings, known) = (task.settings, task.known(fold));
    let pool = Vec::from_iter(known.iter().chain(fold).copied().take(candidates(landmarks.count)));
    let drawn = design.inputs.rows(task, &pool)?;
    let (chosen, _) = landmarks.choose(&design.kernel, &drawn, settings.seed, &task.progress)?;
    let basis = Basis::new(&design.kernel, drawn.gather(&chosen))?;
    drop(drawn);

    // The ridge and the number of landmarks are settled on other rows than the fold's.
    let judges =
        &known[known.len() - task.folds[0].len().min(MOST_HELD_OUT.0 / 2).min(known.len())..];
    let validated = [judges, fold].concat();
    let responses = |block: &[usize]| {
        let samples = design.inputs.rows(task, block)?;
        basis.check(&samples).map(|()| widened(basis.cross(&samples)))
    };
    let observer = if task.folds.len() == 1 { task.progress.observer } else { &task.progress };
    let moments = Moments::new(&task.goals, &validated, &responses, observer)?;
    let (gram, unit) = (widened(basis.gram()), mean_diagonal(&design.kernel, basis.samples()));
    let (all, wanted) = (chosen.len(), task.goals.gather(judges).dense());
    let sizes = if task.route == Route::Automatic {
        vec![all.div_ceil(4), all.div_ceil(2), all]
    } else {
        vec![all]
    };
    let attempt = |ridge: f64| {
        let judge = |mut solution: Solution| {
            let loss = (solution.held_out.columns(0, judges.len()) - &wanted).norm_squared();
            solution.held_out = solution.held_out.columns_range(judges.len()..).copied();
            (loss, (ridge, solution))
        };
        Ok(moments.solve(&gram, ridge * unit, &sizes)?.into_iter().map(judge).collect())
    };
    let steps = if settings.ridge.is_some() || task.is_scarce() { 0 } else { 3 };
    let (ridge, solution) = best_ridge((design.ridge, steps), attempt, &task.progress)?;
    design.ridge = ridge;
    let atoms = chosen[..solution.weights.nrows()].iter().map(|&at| pool[at]).collect();
    Ok(Solved { design, atoms, is_exact: false, solution })
}

impl<T: Real> Solved<T> {
    /// The atoms stand class by class, and those that weigh most for their class come first.
    fn build(self, task: &Task<T>) -> Result<Built<T>> {
        let Self { design: Design { inputs, kernel, ridge, copies }, atoms, is_exact, solution } =
            self;
        let class = |at: usize| task.classes[atoms[at] % task.count()];
        let weight = |at: usize| solution.weights[(at, class(at))];
        let mut order: Vec<usize> = (0..atoms.len()).collect();
        parallel::sort(&mut order, &|a, b| {
            class(a).cmp(&class(b)).then(weight(b).total_cmp(&weight(a)))
        });
        let mut counts = vec![0; task.goals.outputs()];
        order.iter().for_each(|&at| counts[class(at)] += 1);

        let samples =
            copies.read(task, &inputs, &Vec::from_iter(order.iter().map(|&at| atoms[at])))?;
        let block = Expansion::new(Basis::new(&kernel, samples)?, None)?;
        let dictionary = Dictionary::from_parts(vec![block], (!is_exact).then_some(atoms.len()))?;
        let weights = solution.weights.select_rows(&order).map(T::of);
        let scorer =
            Scorer::new(dictionary, Some(counts), Head::Linear { weights, ridge: Some(ridge) })?;
        let is_mirrored = atoms.iter().any(|&row| row >= task.count());
        Ok(Built {
            is_mirrored,
            ..Built::new(inputs, Expert::Dictionary(scorer), solution.offsets)
        })
    }
}
