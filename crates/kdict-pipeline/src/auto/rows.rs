//! The distinct training rows. Equal samples become one row, so that no copy of a held-out row is
//! ever learned from.

use std::cmp::Ordering;

use kdict::ridge::Goals;
use kdict::{Classes, Data, Targets};
use kernel_core::random::{shuffled, stream};
use kernel_core::{Columns, Error, Real, Result, parallel};

use crate::predictor::Repeats;

/// What the goals stand for.
pub(super) enum Meaning {
    /// The label of each class.
    Labels(Vec<usize>),
    /// A value is `centre` + `unit` · goal.
    Values { centre: f64, unit: f64 },
}

/// The rows are in an order that depends on the seed and on their values alone.
pub(super) struct Rows {
    /// A sample that stands for each row.
    pub samples: Vec<usize>,
    /// Each row's mean goal, with a weight of 1 on average.
    pub goals: Goals,
    pub repeats: Vec<Repeats>,
    pub meaning: Meaning,
}

impl Rows {
    /// Samples are equal if their first `compared` values are.
    pub fn new<T: Real>(data: Data<T>, compared: usize, seed: u64) -> Result<Self> {
        let weight = |sample: usize| data.weights.map_or(1.0, |weights| weights[sample]);
        let mut used: Vec<usize> =
            (0..data.samples.ncols()).filter(|&it| weight(it) > 0.0).collect();
        let cells = |sample: usize| &data.samples.col(sample)[..compared];
        parallel::sort(&mut used, &|a, b| compare(cells(a), cells(b)));
        let places: Vec<usize> = (0..used.len()).collect();
        let groups: Vec<&[usize]> =
            places.chunk_by(|&a, &b| compare(cells(used[a]), cells(used[b])).is_eq()).collect();
        let groups: Vec<&[usize]> =
            shuffled(groups.len(), &mut stream(seed, 0)).iter().map(|&it| groups[it]).collect();

        let weights: Vec<f64> = used.iter().map(|&sample| weight(sample)).collect();
        let merge = |goals: Goals| {
            let goals = goals.weighted(weights.clone())?;
            let merged = goals.merged(groups.iter().copied());
            let mean = merged.weights().iter().sum::<f64>() / merged.count() as f64;
            let relative =
                merged.weights().iter().map(|weight| (weight / mean).max(1e-12)).collect();
            Ok::<_, Error>((goals, merged.weighted(relative)?))
        };
        let (each, goals, meaning) = match data.targets {
            Targets::None => {
                return Err(Error::unsupported(
                    "the default model",
                    "way to learn without targets",
                ));
            }
            Targets::Classes(labels) => {
                let classes =
                    Classes::new(&Vec::from_iter(used.iter().map(|&it| labels[it])), used.len())?;
                let (each, goals) = merge(Goals::of_classes(&classes))?;
                (each, goals, Meaning::Labels(classes.labels))
            }
            Targets::Values(values) => {
                let (_, raw) =
                    merge(Goals::of_values(&Vec::from_iter(used.iter().map(|&it| values[it]))))?;
                let centre = raw.mean()[0];
                let squares = (0..raw.count())
                    .map(|row| raw.weights()[row] * (raw.of(row)[0].1 - centre).powi(2));
                let unit = Some((squares.sum::<f64>() / raw.count() as f64).sqrt())
                    .filter(|it| it.is_normal());
                let unit = unit.unwrap_or(1.0);
                let scaled: Vec<f64> =
                    used.iter().map(|&it| (values[it] - centre) / unit).collect();
                let (each, goals) = merge(Goals::of_values(&scaled))?;
                (each, goals, Meaning::Values { centre, unit })
            }
        };
        let repeats = repeats(&groups, &each, &goals);
        Ok(Self {
            samples: groups.iter().map(|group| used[group[0]]).collect(),
            goals,
            repeats,
            meaning,
        })
    }
}

/// Missing cells are equal to each other, and come last.
fn compare<T: Real>(a: &[T], b: &[T]) -> Ordering {
    let is_missing = |value: &T| value.wide().is_nan();
    let order =
        |(a, b): (&T, &T)| a.partial_cmp(b).unwrap_or_else(|| is_missing(a).cmp(&is_missing(b)));
    a.iter().zip(b).map(order).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// Whole weights count as copies. Repeating every row equally often changes nothing.
fn repeats(groups: &[&[usize]], each: &Goals, merged: &Goals) -> Vec<Repeats> {
    let weights = each.weights();
    let are_whole = weights.iter().all(|weight| weight.fract() == 0.0 && *weight < 1e9);
    let total = |group: &[usize]| group.iter().map(|&at| weights[at]).sum::<f64>();
    let copies = |group: &[usize]| if are_whole { total(group) as u64 } else { group.len() as u64 };
    let common = groups.iter().map(|group| copies(group)).fold(0, |mut a, mut b| {
        while b > 0 {
            (a, b) = (b, a % b);
        }
        a
    });
    let square = |entries: &[(usize, f64)]| entries.iter().map(|it| it.1 * it.1).sum::<f64>();
    let of_row = |(row, group): (usize, &&[usize])| {
        let squares: f64 = group.iter().map(|&at| weights[at] * square(each.of(at))).sum();
        let variance = (squares / total(group) - square(merged.of(row))).max(0.0);
        let copies = (copies(group) / common) as f64;
        Repeats { copies, variance: if copies > 1.0 { variance } else { 0.0 } }
    };
    groups.iter().enumerate().map(of_row).collect()
}
