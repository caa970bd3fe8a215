//! The choice of the noise and of the stopping point, on held-out samples.

use kernel_core::random::{shuffled, stream};
use kernel_core::{Result, check};

use super::course::{Course, ROUNDS, first_noise, multiplications, whole_run};
use super::descent::Job;
use super::start::start;
use super::{AtomModel, AtomParts};

/// One sample in this many is held out.
const HELD_OUT_EVERY: usize = 8;
/// This many held-out samples are enough to tell models apart.
const MOST_HELD_OUT: usize = 1000;
/// The multiples of the first guess at the noise that are tried.
const NOISES: [f64; 3] = [1.0, 0.4, 2.0];
/// Only the first guess is tried if a run takes more multiplications than this: about a sixth of a
/// second. Longer runs have many samples or features, and the guess suits those.
const CHEAP: f64 = 2e10;

/// A model after some round, with the loss of each held-out sample.
struct Trial {
    parts: AtomParts<f32>,
    course: Course,
    losses: Vec<f64>,
}

impl Job<'_> {
    /// Trains on most of `members` under a few courses, and compares the models on the rest. The
    /// best one then gets a short round on all of them.
    pub(super) fn search(
        &self,
        members: &[usize],
        atoms: Option<usize>,
    ) -> Result<(AtomParts<f32>, Course)> {
        let (held_out, training) = self.split(members);
        let (first, left_out) = start(self, &training, atoms)?;
        let unseen = self.rows.centred(&held_out, &vec![0.0; self.rows.features()])?;
        let losses = |parts: &AtomParts<f32>| -> Result<Vec<f64>> {
            if held_out.is_empty() {
                return Ok(Vec::new());
            }
            let scores = AtomModel::from_parts(parts.clone())?.scores(&unseen)?;
            Ok(self.targets.losses(&held_out, &scores))
        };
        let guess = first_noise(self.targets.task, left_out, training.len());
        let run = whole_run(&first, training.len());
        let is_cheap = run * multiplications(&first) <= CHEAP && !held_out.is_empty();
        let noises = &NOISES[..if is_cheap { NOISES.len() } else { 1 }];
        let longest = Course { noise: guess, rounds: ROUNDS.len() };
        let mut progress =
            self.progress(noises.len() * run as usize + longest.follow_up(run).draws);

        let mut runs = Vec::new();
        for factor in noises {
            let (mut parts, mut trials) = (first.clone(), Vec::<Trial>::new());
            for rounds in 1..=ROUNDS.len() {
                let course = Course { noise: factor * guess, rounds };
                self.descend(&mut parts, &training, course.last(run), &mut progress)?;
                let losses = losses(&parts)?;
                if trials.last().is_some_and(|before| lead(&before.losses, &losses) > 0.0) {
                    break;
                }
                trials.push(Trial { parts: parts.clone(), course, losses });
            }
            runs.push(trials);
        }
        // Keep the last trial of the first guess, unless another trial is clearly better.
        let default = runs[0].len() - 1;
        let mut trials: Vec<Trial> = runs.into_iter().flatten().collect();
        let leads = trials.iter().map(|it| lead(&it.losses, &trials[default].losses)).enumerate();
        let best = leads.fold((default, 0.0), |best, it| if it.1 > best.1 { it } else { best }).0;
        let Trial { mut parts, course, .. } = trials.swap_remove(best);
        self.descend(&mut parts, members, course.follow_up(run), &mut progress)?;
        Ok((parts, course))
    }

    /// One short round from `parts`, on `members`.
    pub(super) fn resume(
        &self,
        mut parts: AtomParts<f32>,
        course: Course,
        members: &[usize],
    ) -> Result<AtomParts<f32>> {
        check::values(
            "weights of the projection, at the scale of these samples",
            &parts.projection,
        )?;
        let round = course.follow_up(whole_run(&parts, members.len()));
        self.descend(&mut parts, members, round, &mut self.progress(round.draws))?;
        Ok(parts)
    }

    /// The held-out samples among `members`, and in random order the training samples.
    fn split(&self, members: &[usize]) -> (Vec<usize>, Vec<usize>) {
        /// Fewer held-out samples than this cannot compare models, so none are held out.
        const FEWEST: usize = 10;
        /// A class keeps this many samples for training, so that a tiny one is not lost.
        const KEPT: usize = 4;
        let order = shuffled(members.len(), &mut stream(self.seed, 0));
        let mut training: Vec<usize> = order.into_iter().map(|place| members[place]).collect();
        let is_original = |&sample: &usize| self.rows.original(sample) == sample;
        let originals: Vec<usize> = training.iter().copied().filter(is_original).collect();
        let wanted = (originals.len() / HELD_OUT_EVERY).min(MOST_HELD_OUT);
        let mut seen = vec![0; self.targets.outputs];
        let is_spare = |&sample: &usize| {
            let classes = self.targets.of(sample);
            classes.iter().for_each(|&(class, _)| seen[class] += 1);
            classes.iter().all(|&(class, _)| seen[class] > KEPT)
        };
        let mut held_out: Vec<usize> =
            originals.into_iter().filter(is_spare).take(wanted).collect();
        if held_out.len() < FEWEST {
            held_out.clear();
        }
        held_out.sort_unstable();
        training.retain(|&sample| held_out.binary_search(&self.rows.original(sample)).is_err());
        (held_out, training)
    }
}

/// By how much `losses` are lower on average than `others`, less half the standard error of that.
/// It is positive only for a lead that chance does not readily explain.
fn lead(losses: &[f64], others: &[f64]) -> f64 {
    let count = losses.len().max(1) as f64;
    let gains = || others.iter().zip(losses).map(|(other, own)| other - own);
    let mean = gains().sum::<f64>() / count;
    mean - 0.5 * gains().map(|gain| (gain - mean).powi(2)).sum::<f64>().sqrt() / count
}
