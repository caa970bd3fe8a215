//! Stratified, seeded cross-validation.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use kdict::{Classes, Data, Targets};
use kernel_core::random::{shuffled, stream};
use kernel_core::{Columns, DMatrix, Error, Real, Result, View, check, parallel};
use serde::{Deserialize, Serialize};

use crate::metrics::mean;
use crate::{Answers, Evaluation, Pipeline, Precision};

/// Splits samples into folds that each hold a fair share of every class. Equal samples stay in one
/// fold, since a model that has seen a copy of a sample is not tested by it.
///
/// ```
/// use kdict_pipeline::{Auto, CrossValidation};
/// use kernel_core::DMatrix;
///
/// let labels: Vec<usize> = (0..60).map(|sample| sample % 2).collect();
/// let samples = DMatrix::from_fn(1, 60, |_, at| labels[at] as f64 + at as f64 / 200.0);
/// let scores = CrossValidation::new(3).run(&samples, &labels, |training, labels, test| {
///     Auto::default().fit(training, labels)?.predictor.predict(test)
/// })?;
/// assert_eq!(scores.mean(), 1.0);
/// # Ok::<(), kernel_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CrossValidation {
    /// The number of folds, from 2 to the number of distinct samples or of groups.
    pub folds: usize,
    /// Fixes which samples share a fold.
    pub seed: u64,
}

/// One split, as the indices of samples in rising order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The samples to learn from.
    pub training: Vec<usize>,
    /// The samples held out.
    pub test: Vec<usize>,
}

/// The outcome of a cross-validation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoldScores {
    /// The share of each fold that was labelled correctly.
    pub accuracies: Vec<f64>,
    /// Each sample's label, from the model that had not seen it.
    pub predicted: Vec<usize>,
}

/// The outcome of [`CrossValidation::evaluate`].
#[derive(Clone, Debug)]
pub struct CrossValidated {
    /// The scores of all samples, each answered by the model that had not seen it.
    pub pooled: Evaluation,
    /// Each fold's own [headline](Evaluation::headline).
    pub folds: Vec<Option<f64>>,
    /// The mean of the models' [importances](crate::Choices::importances), if they have any.
    pub importances: Option<Vec<f64>>,
}

impl CrossValidation {
    /// That many folds, with seed 0.
    pub fn new(folds: usize) -> Self {
        Self { folds, seed: 0 }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The folds, one at a time, from the labels alone. Their sizes differ by at most one, and so do
    /// their counts of any class.
    ///
    /// # Errors
    /// [`Error::SingleClass`], or [`Error::Setting`] for an impossible number of folds.
    pub fn split(&self, labels: &[usize]) -> Result<impl Iterator<Item = Fold> + use<>> {
        Classes::new(labels, labels.len())?;
        self.deal(labels, &Vec::from_iter(0..labels.len()), "samples")
    }

    /// The folds, each made of whole `groups`. Those are a number for each sample, and by default
    /// equal samples are a group. Classes are shared out as evenly as the groups allow.
    ///
    /// # Errors
    /// Those of [`Data::check`], and [`Error::Setting`] for an impossible number of folds.
    pub fn split_data<T: Real>(
        &self,
        data: Data<T>,
        groups: Option<&[usize]>,
    ) -> Result<impl Iterator<Item = Fold> + use<T>> {
        data.check()?;
        let alike = vec![0; data.samples.ncols()];
        let labels = if let Targets::Classes(labels) = data.targets { labels } else { &alike };
        match groups {
            Some(groups) => self.deal(labels, groups, "groups"),
            None => self.deal(labels, &equal_samples(data.samples), "distinct samples"),
        }
    }

    /// Gives each group, the largest first, to the fold that has least of its classes so far.
    fn deal(
        &self,
        labels: &[usize],
        groups: &[usize],
        what: &str,
    ) -> Result<impl Iterator<Item = Fold> + use<>> {
        check::size("groups", labels.len(), groups.len())?;
        let (members, folds) = (members(groups), self.folds);
        if !(2..=members.len()).contains(&folds) {
            let allowed = format!("from 2 to the number of {what}, {}", members.len());
            return Err(Error::setting("the number of folds", folds, allowed));
        }
        let mut order = shuffled(members.len(), &mut stream(self.seed, 0));
        order.sort_by_key(|&group| (Reverse(members[group].len()), labels[members[group][0]]));
        let totals = tally(labels.iter().copied());
        let mut held = vec![(0, BTreeMap::<usize, usize>::new()); folds];
        let mut homes = vec![0; labels.len()];
        for group in order.into_iter().map(|group| &members[group]) {
            let classes = tally(group.iter().map(|&sample| labels[sample]));
            let crowding = |fold: usize| {
                let (size, counts) = &held[fold];
                let overlap = |(class, count): (&usize, &usize)| {
                    (count * counts.get(class).unwrap_or(&0)) as f64 / totals[class] as f64
                };
                (classes.iter().map(overlap).sum::<f64>(), *size)
            };
            let emptier = |best, fold| if crowding(fold) < crowding(best) { fold } else { best };
            let home = (1..folds).fold(0, emptier);
            held[home].0 += group.len();
            for &sample in group {
                homes[sample] = home;
                *held[home].1.entry(labels[sample]).or_default() += 1;
            }
        }
        Ok((0..folds).map(move |fold| {
            let (test, training) = (0..homes.len()).partition(|&sample| homes[sample] == fold);
            Fold { training, test }
        }))
    }

    /// Scores a classifier or regressor on the folds of [`split_data`](Self::split_data). `fit` is
    /// given each fold's training data and nothing else. Labels count from 0.
    ///
    /// # Errors
    /// Those of the split, of `fit` and of its models.
    pub fn evaluate<T: Precision>(
        &self,
        data: Data<T>,
        groups: Option<&[usize]>,
        mut fit: impl FnMut(Data<T>) -> Result<Pipeline<T>>,
    ) -> Result<CrossValidated> {
        let classes = match data.targets {
            Targets::Classes(labels) => labels.iter().max().map_or(0, |last| last + 1),
            _ => 0,
        };
        let (mut pooled, mut folds, mut shares) =
            (Evaluation::new(classes), Vec::new(), Vec::new());
        for Fold { training, test } in self.split_data(data, groups)? {
            let (known, unknown) = (Part::of(data, &training), Part::of(data, &test));
            let answers = match known.only_class() {
                // Holding out a class's only sample can leave one class, which is then the answer.
                Some(class) => {
                    let sure = DMatrix::from_element(1, test.len(), 1.0);
                    Answers::Probable(vec![0; test.len()], sure).among(&[class], classes)
                }
                None => {
                    let (samples, weights) = (data.samples.gather(&training), known.weights());
                    let fitted = fit(Data { weights, ..Data::new(&samples, known.targets()) })?;
                    shares.extend(fitted.model().choices().and_then(|it| it.importances.clone()));
                    let answers = Answers::of(&fitted, &data.samples.gather(&test))?;
                    answers.among(fitted.model().labels(), classes)
                }
            };
            let mut own = Evaluation::new(classes);
            for evaluation in [&mut pooled, &mut own] {
                evaluation.add(&answers, unknown.targets(), unknown.weights())?;
            }
            folds.push(own.headline());
        }
        let importance = |column: usize| mean(shares.iter().map(|shares| shares[column]));
        let importances = (0..data.samples.nrows()).map(importance).collect();
        Ok(CrossValidated { pooled, folds, importances })
    }

    /// Calls `predict(training samples, their labels, test samples)` on each fold. It must fit
    /// everything anew, preprocessing included, and return the test samples' labels.
    ///
    /// # Errors
    /// Those of the split and of `predict`.
    pub fn run<T: Real, E: From<Error>>(
        &self,
        samples: &impl Columns<T>,
        labels: &[usize],
        mut predict: impl FnMut(&DMatrix<T>, &[usize], &DMatrix<T>) -> Result<Vec<usize>, E>,
    ) -> Result<FoldScores, E> {
        check::matrix("samples", samples)?;
        Classes::new(labels, samples.whole().ncols())?;
        let mut scores = FoldScores { accuracies: Vec::new(), predicted: vec![0; labels.len()] };
        for Fold { training, test } in
            self.split_data(Data::new(samples, Targets::Classes(labels)), None)?
        {
            let known = pick(labels, &training);
            // Holding out a class's only sample can leave one class, which is then the answer.
            let predicted = match known.iter().all(|&label| label == known[0]) {
                true => vec![known[0]; test.len()],
                false => predict(&samples.gather(&training), &known, &samples.gather(&test))?,
            };
            check::size("predicted labels", test.len(), predicted.len())?;
            test.iter().zip(predicted).for_each(|(&at, label)| scores.predicted[at] = label);
            let right = test.iter().filter(|&&at| scores.predicted[at] == labels[at]).count();
            scores.accuracies.push(right as f64 / test.len() as f64);
        }
        Ok(scores)
    }
}

impl FoldScores {
    /// The mean accuracy of the folds.
    pub fn mean(&self) -> f64 {
        self.accuracies.iter().sum::<f64>() / self.accuracies.len() as f64
    }

    /// The sample standard deviation of the folds' accuracies.
    pub fn deviation(&self) -> f64 {
        deviation(&self.accuracies).unwrap_or(f64::NAN)
    }
}

impl CrossValidated {
    /// The sample standard deviation of the folds' figures.
    pub fn deviation(&self) -> Option<f64> {
        deviation(&Vec::from_iter(self.folds.iter().flatten().copied()))
    }
}

fn deviation(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied()).filter(|_| values.len() > 1)?;
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    Some((squares / (values.len() - 1) as f64).sqrt())
}

/// The targets and weights of some of the samples. What the data lacks is empty.
#[derive(Default)]
struct Part {
    labels: Vec<usize>,
    values: Vec<f64>,
    weights: Vec<f64>,
}

impl Part {
    fn of<T: Real>(data: Data<T>, places: &[usize]) -> Self {
        let weights = data.weights.map_or(Vec::new(), |weights| pick(weights, places));
        let part = Self { weights, ..Self::default() };
        match data.targets {
            Targets::None => part,
            Targets::Classes(labels) => Self { labels: pick(labels, places), ..part },
            Targets::Values(values) => Self { values: pick(values, places), ..part },
        }
    }

    fn targets(&self) -> Targets<'_> {
        match (&self.labels[..], &self.values[..]) {
            ([], []) => Targets::None,
            ([], values) => Targets::Values(values),
            (labels, _) => Targets::Classes(labels),
        }
    }

    fn weights(&self) -> Option<&[f64]> {
        Some(&self.weights[..]).filter(|weights| !weights.is_empty())
    }

    /// The class of all the samples that have any weight, if they share one.
    fn only_class(&self) -> Option<usize> {
        let counts = |&at: &usize| self.weights.get(at) != Some(&0.0);
        let mut labels = (0..self.labels.len()).filter(counts).map(|at| self.labels[at]);
        labels.next().filter(|&first| labels.all(|label| label == first))
    }
}

/// A group for each sample, which it shares with those that equal it. Missing cells are equal.
fn equal_samples<T: Real>(samples: View<T>) -> Vec<usize> {
    let bits = |cell: &T| Some(cell.wide() + 0.0).filter(|it| !it.is_nan()).map(f64::to_bits);
    let cells = |sample: usize| samples.col(sample).iter().map(bits);
    let mut order = Vec::from_iter(0..samples.ncols());
    parallel::sort(&mut order, &|a, b| cells(a).cmp(cells(b)));
    let mut groups = vec![0; order.len()];
    for equal in order.chunk_by(|&a, &b| cells(a).eq(cells(b))) {
        equal.iter().for_each(|&sample| groups[sample] = equal[0]);
    }
    groups
}

/// Each group's samples, in the order of the groups' first samples.
fn members(groups: &[usize]) -> Vec<Vec<usize>> {
    let (mut places, mut members) = (HashMap::new(), Vec::new());
    for (sample, group) in groups.iter().enumerate() {
        let place = *places.entry(group).or_insert(members.len());
        members.resize_with(places.len(), Vec::new);
        members[place].push(sample);
    }
    members
}

/// How often each label occurs.
fn tally(labels: impl Iterator<Item = usize>) -> BTreeMap<usize, usize> {
    let mut counts = BTreeMap::new();
    labels.for_each(|label| *counts.entry(label).or_default() += 1);
    counts
}

/// The values at `places`.
fn pick<V: Copy>(values: &[V], places: &[usize]) -> Vec<V> {
    places.iter().map(|&place| values[place]).collect()
}
