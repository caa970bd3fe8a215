//! Trained atoms: a small dictionary that is trained on the targets, for classes or for values.
//!
//! A sample x is projected to z = P (x − centre). Its *code* is the softmax of −‖z − a‖² over the
//! atoms a, and its scores are the atoms' *votes*, weighted by the code. The projection, the atoms
//! and the votes are trained together.
//!
//! ```
//! use kdict::ridge::Goals;
//! use kdict::trained::{Task, TrainedAtoms};
//! use kdict::{Classes, DMatrix};
//!
//! // Two rings, one inside the other.
//! let labels: Vec<usize> = (0..200).map(|index| index % 2).collect();
//! let x = DMatrix::from_fn(2, 200, |axis, index| {
//!     let angle = index as f64 + axis as f64 * std::f64::consts::FRAC_PI_2;
//!     (1 + labels[index]) as f64 * angle.cos()
//! });
//!
//! let goals = Goals::of_classes(&Classes::new(&labels, 200)?);
//! let model = TrainedAtoms::new(Task::Classes).atoms_per_class(8).fit(&x, &goals)?.model;
//! let scores = model.scores(&DMatrix::from_column_slice(2, 2, &[0.0, 1.1, -1.9, 0.0]))?;
//! assert_eq!([scores.column(0).imax(), scores.column(1).imax()], [0, 1]);
//! # Ok::<(), kdict::Error>(())
//! ```

mod adam;
mod course;
mod descent;
mod gradient;
mod layers;
mod model;
mod noise;
mod rows;
mod search;
mod start;
mod targets;

pub use course::Course;
use descent::Job;
use kernel_core::{Columns, DEFAULT_MEMORY, DMatrix, Error, Observer, Real, Result, Silent, check};
pub use layers::Votes;
pub use model::{AtomModel, AtomParts};
pub use rows::{Reader, Rows};
use targets::Targets;

use crate::ridge::Goals;

/// What the [`Goals`] of a fit mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Each goal holds a sample's shares in the classes, which sum to 1. Scores are logits.
    Classes,
    /// Each goal holds values, and scores are estimates of them.
    Values,
}

/// The settings for training atoms. All else comes from the samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrainedAtoms {
    task: Task,
    atoms: Option<usize>,
    seed: u64,
}

/// A model, and what [`TrainedAtoms::resume`] needs to carry on from it.
#[derive(Clone, Debug, PartialEq)]
pub struct AtomFit<T: Real> {
    /// The model.
    pub model: AtomModel<T>,
    /// What the held-out samples chose.
    pub course: Course,
}

impl TrainedAtoms {
    /// The default settings for `task`.
    pub fn new(task: Task) -> Self {
        Self { task, atoms: None, seed: 0 }
    }

    /// Sets the most atoms for a class, or for values the most in all. There are never more than
    /// samples. The default is 0.7 √n for a class of n samples, up to 128, and 2 √n for n values,
    /// up to 512.
    pub fn atoms_per_class(mut self, atoms: usize) -> Self {
        self.atoms = Some(atoms);
        self
    }

    /// Sets the seed. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Trains on `samples`, a column each.
    ///
    /// # Errors
    /// As [`Rows::new`] and [`fit_rows`](Self::fit_rows).
    pub fn fit<T: Real>(&self, samples: &impl Columns<T>, goals: &Goals) -> Result<AtomFit<T>> {
        let samples = samples.whole();
        check::matrix("samples", &samples)?;
        let read = |block: &[usize]| Ok(samples.gather(block));
        let rows = Rows::new(samples.ncols(), &read, DEFAULT_MEMORY, &Silent)?;
        self.fit_rows(&rows, goals, &Vec::from_iter(0..rows.count()), &Silent)
    }

    /// Trains on the samples `members` of `rows`. There is a goal for each of `rows`, but those of
    /// other samples are not read. Equal samples should be merged into one with a weight, or a
    /// held-out sample's copy will make training look better than it is.
    ///
    /// # Errors
    /// For no atoms or no members; a member or a count of goals that does not match `rows`; a
    /// single class; a target that is not finite, or not a share; a model beyond the range of `T`;
    /// those of the reader of `rows`; and [`Error::Cancelled`].
    pub fn fit_rows<T: Real>(
        &self,
        rows: &Rows,
        goals: &Goals,
        members: &[usize],
        observer: &dyn Observer,
    ) -> Result<AtomFit<T>> {
        check::at_least_one("the number of atoms", self.atoms.unwrap_or(1))?;
        let job = self.job(rows, goals, members, observer)?;
        let (parts, course) = job.search(members, self.atoms)?;
        Ok(AtomFit { model: AtomModel::from_parts(job.to_user_units(&parts))?, course })
    }

    /// Carries on from `fit` with a short run on the samples `members` of `rows`, which should
    /// include those that it was trained on. The atoms keep their number and their classes.
    ///
    /// # Errors
    /// As [`fit_rows`](Self::fit_rows), and if the model has other features, outputs or another task.
    pub fn resume<T: Real>(
        &self,
        fit: &AtomFit<T>,
        rows: &Rows,
        goals: &Goals,
        members: &[usize],
        observer: &dyn Observer,
    ) -> Result<AtomModel<T>> {
        check::size("features per sample", fit.model.features(), rows.features())?;
        check::size("outputs", fit.model.outputs(), goals.outputs())?;
        if fit.model.parts().task() != self.task {
            return Err(Error::setting("the task", format!("{:?}", self.task), "the model's"));
        }
        let job = self.job(rows, goals, members, observer)?;
        let parts = job.resume(job.to_training_units(fit.model.parts()), fit.course, members)?;
        AtomModel::from_parts(job.to_user_units(&parts))
    }

    fn job<'a>(
        &self,
        rows: &'a Rows,
        goals: &'a Goals,
        members: &[usize],
        observer: &'a dyn Observer,
    ) -> Result<Job<'a>> {
        check::size("goals, one for each sample", rows.count(), goals.count())?;
        check::at_least_one("the number of samples", members.len())?;
        if let Some(member) = members.iter().find(|&&member| member >= rows.count()) {
            return Err(Error::setting("a sample", member, format!("below {}", rows.count())));
        }
        Ok(Job {
            rows,
            targets: Targets::new(goals, members, self.task)?,
            seed: self.seed,
            observer,
        })
    }
}

/// Training sees samples in the frame of their [`Rows`], and standardised values. A code sums to 1,
/// so the votes can take on the values' mean and deviation.
impl Job<'_> {
    fn to_user_units<T: Real>(&self, parts: &AtomParts<f32>) -> AtomParts<T> {
        let frame = self.rows.frame();
        converted(
            parts,
            &|feature, x| frame.origin[feature] + frame.unit * x,
            frame.unit.recip(),
            &|output, vote| {
                self.targets
                    .scales
                    .get(output)
                    .map_or(vote, |(mean, deviation)| mean + deviation * vote)
            },
        )
    }

    fn to_training_units<T: Real>(&self, parts: &AtomParts<T>) -> AtomParts<f32> {
        let frame = self.rows.frame();
        converted(
            parts,
            &|feature, x| (x - frame.origin[feature]) / frame.unit,
            frame.unit,
            &|output, vote| {
                self.targets
                    .scales
                    .get(output)
                    .map_or(vote, |(mean, deviation)| (vote - mean) / deviation)
            },
        )
    }
}

/// `parts` with a new `centre` by feature, the projection times `factor`, and new `votes` by output.
fn converted<A: Real, B: Real>(
    parts: &AtomParts<A>,
    centre: &dyn Fn(usize, f64) -> f64,
    factor: f64,
    votes: &dyn Fn(usize, f64) -> f64,
) -> AtomParts<B> {
    let by_column = |matrix: &DMatrix<A>, change: &dyn Fn(usize, f64) -> f64| {
        matrix.map_with_location(|_, column, value| B::of(change(column, value.wide())))
    };
    AtomParts {
        centre: parts
            .centre
            .iter()
            .enumerate()
            .map(|(at, x)| B::of(centre(at, x.wide())))
            .collect(),
        projection: by_column(&parts.projection, &|_, weight| factor * weight),
        atoms: by_column(&parts.atoms, &|_, place| place),
        classes: parts.classes.clone(),
        votes: match &parts.votes {
            Votes::Trained(matrix) => Votes::Trained(by_column(matrix, votes)),
            Votes::OwnClass(count) => Votes::OwnClass(*count),
        },
    }
}
