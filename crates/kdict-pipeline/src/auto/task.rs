//! The rows of one validation, and which of them are held out.

use std::sync::atomic::{AtomicUsize, Ordering};

use kdict::ridge::Goals;
use kernel_core::random::{Stream, shuffled, stream};
use kernel_core::{Columns, DMatrix, Observer, Real, Result, Route, View, parallel};

use super::Auto;
use super::tuning::{
    CROSS_FITTED_ROWS, FOLDS, MOST_HELD_OUT, SCARCE_ROWS, SCREENING_ROWS, SCREENING_SCORES,
    SMALL_FOLD, USEFUL_CLASS,
};

/// Rows are numbered from 0, and are in random order.
pub(super) struct Task<'a, T: Real> {
    pub settings: &'a Auto,
    pub route: Route,
    pub samples: View<'a, T>,
    /// The sample that stands for each row.
    pub rows: Vec<usize>,
    pub goals: Goals,
    pub has_classes: bool,
    /// Each row's commonest class, or 0 in regression.
    pub classes: Vec<usize>,
    /// The rows that are held out together.
    pub folds: Vec<Vec<usize>>,
    pub progress: Progress<'a>,
}

/// Counts the steps of one stage, from any thread.
pub(super) struct Progress<'a> {
    pub observer: &'a dyn Observer,
    stage: &'static str,
    done: AtomicUsize,
    total: AtomicUsize,
}

impl<'a, T: Real> Task<'a, T> {
    pub fn new(
        settings: &'a Auto,
        (samples, rows): (View<'a, T>, Vec<usize>),
        (goals, has_classes): (Goals, bool),
        observer: &'a dyn Observer,
    ) -> Self {
        let commonest =
            |row| goals.of(row).iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |it| it.0);
        let classes: Vec<usize> = (0..rows.len()).map(commonest).collect();
        // Dealing the rows out class by class gives each fold a fair share of every class.
        let mut order: Vec<usize> = (0..rows.len()).collect();
        parallel::sort(&mut order, &|a, b| classes[a].cmp(&classes[b]));
        let most = MOST_HELD_OUT.0.min(MOST_HELD_OUT.1 / goals.outputs()).max(1);
        // Trained atoms can take in a small fold afterwards, and would start anew after a large one.
        let has_atoms = settings.image.is_some() || settings.atoms_per_class.is_some();
        let (hands, kept) = match rows.len() {
            count if count <= CROSS_FITTED_ROWS.min(most) => (FOLDS, FOLDS),
            count => (count.div_ceil(most).max(if has_atoms { SMALL_FOLD } else { FOLDS }), 1),
        };
        let deal = |hand: usize| {
            let mut fold: Vec<usize> = order.iter().copied().skip(hand).step_by(hands).collect();
            fold.sort_unstable();
            fold
        };
        // A lone row leaves nothing to learn from, so it is not held out.
        let folds = match rows.len() {
            1 => vec![Vec::new()],
            count => (0..kept.min(count)).map(deal).collect(),
        };
        let progress = Progress { observer, stage: "validating", done: 0.into(), total: 1.into() };
        Self {
            settings,
            route: settings.route,
            samples,
            rows,
            goals,
            has_classes,
            classes,
            folds,
            progress,
        }
    }

    /// If this task is large, a small one on rows outside its first fold.
    pub fn screening(&self) -> Option<Task<'_, T>> {
        let size = if self.count() * self.goals.outputs() > SCREENING_SCORES.0
            && self.count() < USEFUL_CLASS * self.goals.outputs()
        {
            SCREENING_SCORES.1
        } else {
            (self.count() > SCREENING_ROWS.0).then_some(SCREENING_ROWS.1)?
        };
        let some = self.draw(&self.known(&self.folds[0]), size, &mut self.random(1));
        let rows = (self.samples.whole(), some.iter().map(|&row| self.rows[row]).collect());
        let goals = (self.goals.gather(&some).compacted(), self.has_classes);
        let mut task = Task::new(self.settings, rows, goals, self.progress.observer);
        task.progress.stage = "screening candidates";
        Some(Task { route: Route::Automatic, ..task })
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    pub fn all(&self) -> Vec<usize> {
        (0..self.count()).collect()
    }

    /// The rows outside `fold`, which must be rising.
    pub fn known(&self, fold: &[usize]) -> Vec<usize> {
        (0..self.count()).filter(|row| fold.binary_search(row).is_err()).collect()
    }

    /// The rows that have held-out scores, in the order of those scores.
    pub fn validated(&self) -> Vec<usize> {
        self.folds.concat()
    }

    /// Whether nearly all rows are known while the only fold is held out.
    pub fn has_small_fold(&self) -> bool {
        matches!(&self.folds[..], [fold] if fold.len() <= self.count().div_ceil(SMALL_FOLD))
    }

    /// The number of rows in each class.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.goals.outputs()];
        self.classes.iter().for_each(|&class| sizes[class] += 1);
        sizes
    }

    /// Whether there is so little to validate on that tuning would follow noise.
    pub fn is_scarce(&self) -> bool {
        self.sizes().iter().map(|size| size.saturating_sub(1)).sum::<usize>() < SCARCE_ROWS
    }

    /// The raw samples of some rows.
    pub fn gather(&self, rows: &[usize]) -> DMatrix<T> {
        self.samples.gather(&Vec::from_iter(rows.iter().map(|&row| self.rows[row])))
    }

    pub fn random(&self, number: u64) -> Stream {
        stream(self.settings.seed, number)
    }

    /// The most rows, up to `wanted`, for which `matrices` square matrices fit the budget.
    pub fn affordable(&self, wanted: usize, matrices: u64) -> usize {
        wanted.min((self.settings.memory / (8 * matrices)).isqrt().max(32) as usize)
    }

    /// Whether there is room to work on every candidate and fold at once.
    pub fn has_room(&self) -> bool {
        let each = 8
            * self.count()
            * (2 * self.count() + 8 * self.samples.nrows() + 8 * self.goals.outputs());
        self.count() <= CROSS_FITTED_ROWS && 12 * each as u64 <= self.settings.memory
    }

    /// `work` on each of `items`: side by side if there is room, and else in turn.
    pub fn each<I: Send, R: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(I) -> Result<R> + Sync + Send,
    ) -> Result<Vec<R>> {
        match self.has_room() {
            true => parallel::try_map(items, work),
            false => items.into_iter().map(work).collect(),
        }
    }

    /// Up to `size` of `rows`, in random order. Classes keep their shares, except that rare ones get
    /// a few more. Of very many classes, only some are taken.
    pub fn draw(&self, rows: &[usize], size: usize, random: &mut Stream) -> Vec<usize> {
        let mut order: Vec<usize> =
            shuffled(rows.len(), random).iter().map(|&at| rows[at]).collect();
        if order.len() <= size {
            return order;
        }
        let mut sizes = vec![0; self.goals.outputs()];
        order.iter().for_each(|&row| sizes[self.classes[row]] += 1);
        let (mut quotas, mut useful, mut total, mut taken) = (vec![0; sizes.len()], 0, 0, 0);
        for class in order.iter().map(|&row| self.classes[row]) {
            if quotas[class] == 0 && useful < size {
                quotas[class] = sizes[class];
                (useful, total, taken) =
                    (useful + sizes[class].min(USEFUL_CLASS), total + sizes[class], taken + 1);
            }
        }
        let fewest = (size / (10 * taken)).max(3);
        quotas
            .iter_mut()
            .filter(|it| **it > 0)
            .for_each(|it| *it = (*it * size).div_ceil(total).max(fewest));
        order.retain(|&row| {
            let quota = &mut quotas[self.classes[row]];
            quota.checked_sub(1).map(|left| *quota = left).is_some()
        });
        // The rare classes' extra rows come last, so the surplus is taken from the front.
        order.split_off(order.len().saturating_sub(size))
    }
}

impl Progress<'_> {
    pub fn expect(&self, steps: usize) {
        self.total.store(steps, Ordering::Relaxed);
    }

    pub fn advance(&self) -> Result<()> {
        self.done.fetch_add(1, Ordering::Relaxed);
        self.check()
    }

    /// Lets the observer cancel.
    pub fn check(&self) -> Result<()> {
        self.report("", 0, 0)
    }
}

/// Work within a step shows the stage's own count.
impl Observer for Progress<'_> {
    fn progress(&self, _: &str, _: usize, _: usize) -> std::ops::ControlFlow<()> {
        let [done, total] = [&self.done, &self.total].map(|it| it.load(Ordering::Relaxed));
        self.observer.progress(self.stage, done.min(total), total)
    }
}
