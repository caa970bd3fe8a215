//! Sharing work between the threads of the current [`rayon`] pool.
//!
//! Rayon's own iterators compile their scheduler again for every closure, which would be a third
//! of a model's code. These functions reach it through `dyn`, so it is compiled once.

use std::cmp::Ordering;
use std::convert::Infallible;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

pub use rayon::current_num_threads as threads;
use rayon::slice::ParallelSliceMut;

/// Work is cut into this many runs for each thread, so that uneven runs even out.
const RUNS_PER_THREAD: usize = 8;

type Job<'a> = &'a mut (dyn FnMut() + Send);

#[inline(never)]
fn join_jobs(first: Job, second: Job) {
    rayon::join(first, second);
}

#[inline(never)]
fn enter(job: Job) {
    rayon::scope(|_| job());
}

/// Runs both, side by side if a thread is free.
pub fn join(first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    let (mut first, mut second) = (Some(first), Some(second));
    join_jobs(&mut || first.take().map_or((), |it| it()), &mut || {
        second.take().map_or((), |it| it())
    });
}

/// Runs `work` on a thread of the pool. Sharing a short step from there need not wake a thread and
/// wait for it.
pub fn inside<R: Send>(mut work: impl FnMut() -> R + Send) -> R {
    let mut outcome = None;
    enter(&mut || outcome = Some(work()));
    outcome.expect("the job has run")
}

/// `work(start, run)` on runs that cover `values`. Each starts at a multiple of `unit`.
fn runs<V: Send>(values: &mut [V], unit: usize, work: Run<V>) {
    let pieces = if values.len() > unit && threads() > 1 { RUNS_PER_THREAD * threads() } else { 1 };
    halve((0, values), unit.max(1), pieces, work);
}

type Run<'a, V> = &'a (dyn Fn(usize, &mut [V]) + Sync);

fn halve<V: Send>((start, values): (usize, &mut [V]), unit: usize, pieces: usize, work: Run<V>) {
    if pieces < 2 || values.len() <= unit {
        return work(start, values);
    }
    let at = values.len().div_ceil(unit) / 2 * unit;
    let (first, second) = values.split_at_mut(at);
    join(
        || halve((start, first), unit, pieces / 2, work),
        || halve((start + at, second), unit, pieces / 2, work),
    );
}

/// `work(index, chunk)` on each chunk of `size` values. A thread takes them `together` at a time,
/// which should be enough to be worth waking it.
pub fn chunks<V: Send>(
    values: &mut [V],
    (size, together): (usize, usize),
    work: impl Fn(usize, &mut [V]) + Sync,
) {
    let size = size.max(1);
    runs(values, size * together, &|start, run| {
        (start / size..).zip(run.chunks_mut(size)).for_each(|(index, chunk)| work(index, chunk));
    });
}

/// `work` on each of `items`, with the results in their order.
pub fn map<I: Send, R: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> R + Sync,
) -> Vec<R> {
    map_with(items, || (), |(), item| work(item))
}

/// [`map`] with scratch space, which is made once for each run of items.
pub fn map_with<I: Send, R: Send, S>(
    items: impl IntoIterator<Item = I>,
    scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, I) -> R + Sync,
) -> Vec<R> {
    let Ok(results) =
        try_map_with(items, scratch, |own, item| Ok::<_, Infallible>(work(own, item)));
    results
}

/// [`map`] for work that can fail. Items after one that has failed are skipped.
///
/// # Errors
/// That of the first item that fails.
pub fn try_map<I: Send, R: Send, E: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    try_map_with(items, || (), |(), item| work(item))
}

/// [`try_map`] with scratch space, as in [`map_with`].
///
/// # Errors
/// That of the first item that fails.
pub fn try_map_with<I: Send, R: Send, E: Send, S>(
    items: impl IntoIterator<Item = I>,
    scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, I) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    // No two threads share a slot. The locks let the scheduler hand out plain places.
    let mut slots = Vec::new();
    for item in items {
        slots.push(Mutex::new((Some(item), None)));
    }
    let failed = AtomicUsize::new(usize::MAX);
    ranges(slots.len(), &|places| {
        let mut scratch = scratch();
        for at in places {
            let (item, outcome) = &mut *slots[at].lock().unwrap_or_else(PoisonError::into_inner);
            let (Some(item), true) = (item.take(), at < failed.load(Relaxed)) else { return };
            if outcome.insert(work(&mut scratch, item)).is_err() {
                failed.fetch_min(at, Relaxed);
            }
        }
    });
    let mut results = Vec::with_capacity(slots.len());
    for slot in &mut slots {
        if let Some(outcome) = slot.get_mut().unwrap_or_else(PoisonError::into_inner).1.take() {
            results.push(outcome?);
        }
    }
    Ok(results)
}

/// `work` on ranges that cover `0..count`.
#[inline(never)]
fn ranges(count: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    runs(&mut vec![(); count], 1, &|start, run| work(start..start + run.len()));
}

/// Sorts `indices` by how the things that they stand for `compare`. Ties keep their order.
#[inline(never)]
pub fn sort(indices: &mut [usize], compare: &(dyn Fn(usize, usize) -> Ordering + Sync)) {
    indices.par_sort_by(|&a, &b| compare(a, b));
}
