//! Validating the candidates, and keeping those that earn their place.

use kernel_core::{DMatrix, Real, Result, Route};

use super::candidate::{Candidate, Role, Trial};
use super::mix::{Evidence, Mix};
use super::report::{cross_fitted, squared_error};
use super::task::Task;
use super::tuning::{
    ATOMS_LEEWAY, HEAVY, LANDMARKS, LEAST_SCREENED_WEIGHT, LEAST_WEIGHT, WAVELETS_ALONE_ROWS,
};

type Entry<'a, T> = &'a dyn Candidate<T>;

/// The members of the mix, before they are fitted to all rows.
pub(super) struct Selected<'a, T: Real> {
    pub names: Vec<&'static str>,
    pub trials: Vec<Trial<'a, T>>,
    pub evidence: Evidence,
    /// The validated rows' values or logits, from mixes that were fitted to other rows.
    pub estimates: DMatrix<f64>,
    pub mix: Mix,
}

/// Keeps at most `most` of the `field`.
pub(super) fn select<'a, T: Real>(
    task: &'a Task<T>,
    field: &'a [Box<dyn Candidate<T>>],
    most: usize,
) -> Result<Selected<'a, T>> {
    let (mut field, mut rest): (Vec<Entry<T>>, Vec<_>) = field
        .iter()
        .map(|it| &**it)
        .partition(|it| matches!(it.role(), Role::Trained | Role::Wavelets));
    task.progress.expect((field.len() + rest.len()) * task.folds.len() + 1);
    let (mut trials, mut evidence) = validate(task, &field)?;
    if let Some(small) = task.screening().filter(|_| rest.len() > 1 && most > 1) {
        small.progress.expect(rest.len() * small.folds.len() + 1);
        let (_, mut screened) = validate(&small, &rest)?;
        let is_huge = task.count() > WAVELETS_ALONE_ROWS
            && field.iter().any(|it| it.role() == Role::Wavelets);
        // Landmarks would take far longer than wavelets, and resolve little more than here.
        let kept = match is_huge && error(&evidence) <= error(&screened) {
            true => Vec::new(),
            false => prune(&small, &rest, &mut screened, LEAST_SCREENED_WEIGHT, most).0,
        };
        rest = pick(rest, &kept);
        task.progress.expect((field.len() + rest.len()) * task.folds.len() + 1);
    }
    let (others, more) = validate(task, &rest)?;
    field.extend(rest);
    trials.extend(others);
    evidence.scores.extend(more.scores);

    let mut estimates = cross_fitted(&evidence);
    if field.len() > 1 && field[0].role() == Role::Trained {
        // Trained atoms are far smaller and quicker than any mix.
        let alone = Evidence { scores: evidence.scores[..1].to_vec(), ..evidence.clone() };
        let (own, leeway) =
            (cross_fitted(&alone), ATOMS_LEEWAY[usize::from(task.settings.image.is_some())]);
        if squared_error(&alone, &own) <= leeway * squared_error(&evidence, &estimates) {
            field.truncate(1);
            (evidence, estimates) = (alone, own);
        }
    }
    let (kept, mix) = prune(task, &field, &mut evidence, LEAST_WEIGHT, most);
    let names = kept.iter().map(|&at| field[at].name()).collect();
    Ok(Selected { names, trials: pick(trials, &kept), evidence, estimates, mix })
}

fn validate<'a, T: Real>(
    task: &'a Task<T>,
    field: &[Entry<'a, T>],
) -> Result<(Vec<Trial<'a, T>>, Evidence)> {
    let mut trials = task.each(field.to_vec(), |candidate| candidate.validate(task))?;
    let scores = trials.iter_mut().map(|it| (it.scale, std::mem::take(&mut it.held_out))).collect();
    Ok((trials, Evidence::new(task, scores)))
}

fn error(evidence: &Evidence) -> f64 {
    squared_error(evidence, &cross_fitted(evidence))
}

/// Drops the lightest candidate from the evidence while it has under `least` of the weight, or
/// there are more than `most`. Returns those that are left, and their mix.
fn prune<T: Real>(
    task: &Task<T>,
    field: &[Entry<T>],
    evidence: &mut Evidence,
    least: f64,
    most: usize,
) -> (Vec<usize>, Mix) {
    let mut kept: Vec<usize> = (0..field.len()).collect();
    let is_heavy = task.count().min(LANDMARKS) * task.samples.nrows() > HEAVY.0;
    loop {
        let mix = evidence.fit();
        // A kernel model gains most from further rows, and the user may have set its route. So
        // the last one stays unless it has next to no weight.
        let is_rich = |at: usize| field[at].role() != Role::Plain;
        let rich = kept.iter().filter(|&&at| is_rich(at)).count();
        let bar = |at: usize| match is_rich(kept[at]) && rich == 1 {
            true if task.settings.route != Route::Automatic => 0.0,
            true => least / 4.0,
            false if is_heavy && field[kept[at]].role() == Role::Kernel => least.max(HEAVY.1),
            false => least,
        };
        let droppable = (0..kept.len()).filter(|&at| mix.shares[at] < bar(at) || kept.len() > most);
        let Some(lightest) = droppable.min_by(|&a, &b| mix.shares[a].total_cmp(&mix.shares[b]))
        else {
            return (kept, mix);
        };
        kept.remove(lightest);
        evidence.scores.remove(lightest);
    }
}

/// The items at the rising places `kept`.
fn pick<I>(items: Vec<I>, kept: &[usize]) -> Vec<I> {
    items.into_iter().enumerate().filter(|it| kept.contains(&it.0)).map(|it| it.1).collect()
}
