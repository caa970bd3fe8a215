//! Choosing each column's coding from the training rows.

use kdict_data::{ColumnKind, Schema};
use kernel_core::{Columns, Real, View, parallel};

use super::{CLIP, Coding, Curve, Encoder, level_of};

/// Only the commonest categories of a column get an output each.
const MOST_SLOTS: usize = 32;
/// Ranks are interpolated between this many quantiles.
const RANK_KNOTS: usize = 48;
/// An additive model bends each column at these quantiles.
const RAMPS: usize = 8;
/// A spread leaves out this share of the values at each end, so that wild cells do not set it.
const TRIMMED: f64 = 0.02;

/// A value this many spreads from the centre is wild.
const WILD: f64 = 12.0;

/// What numbers become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// They stay as they are.
    Plain,
    /// They get mean 0 and deviation 1.
    Standardised,
    /// They are scaled robustly and clipped softly.
    Smooth,
    /// They become their rank.
    Ranks,
    /// They are scaled robustly and cut off beyond their usual range.
    Bounded,
    /// As `Bounded`, with a ramp between each pair of neighbouring quantiles.
    Ramps,
}

impl Encoder {
    /// Fits to the samples `rows`. Also returns each column's spread, if it is numeric and varies.
    pub(crate) fn fit<T: Real>(
        (samples, rows): (View<T>, &[usize]),
        schema: Option<&Schema>,
        style: Style,
    ) -> (Self, Vec<Option<f64>>) {
        let fit = |column: usize| {
            let cells = rows.iter().map(|&row| samples.col(row)[column].wide());
            match schema.map(|schema| &schema.kinds()[column]) {
                Some(ColumnKind::Category(names)) => {
                    (category(cells, names.names().len(), style), None)
                }
                _ => number(cells.filter(|cell| !cell.is_nan()).collect(), rows.len(), style),
            }
        };
        let (columns, spreads) = parallel::map(0..samples.nrows(), fit).into_iter().unzip();
        (Self { columns }, spreads)
    }
}

fn number(mut values: Vec<f64>, rows: usize, style: Style) -> (Coding, Option<f64>) {
    let flag = !values.is_empty() && values.len() < rows;
    if style == Style::Plain {
        return (
            Coding::Number {
                curves: vec![Curve::SAME],
                fill: vec![mean(values.iter().copied())],
                flag,
            },
            None,
        );
    }
    values.sort_unstable_by(f64::total_cmp);
    let robust = robust_spread(&values);
    let centre = values.get(values.len() / 2).copied().unwrap_or(0.0);
    let bounded = |spread: f64| {
        // A line is followed somewhat past the values in training, unless those are wild.
        let reach =
            |value: f64| Some(1.25 * (value - centre).abs() / spread).filter(|&it| it < WILD);
        let [low, high] =
            [values[0], values[values.len() - 1]].map(|it| reach(it).unwrap_or(0.0).max(CLIP));
        Curve::Knots {
            from: vec![centre - low * spread, centre + high * spread],
            to: vec![-low, high],
        }
    };
    let curves = match (robust, style) {
        // A constant keeps its value for the way back, and gives 0 whatever later files hold.
        (None, _) => vec![Curve::Knots { from: vec![centre], to: vec![0.0] }],
        (Some(_), Style::Plain | Style::Standardised) => {
            let all = values.iter().copied();
            vec![Curve::Linear { centre: mean(all.clone()), spread: deviation(all) }]
        }
        (Some(spread), Style::Smooth) => vec![Curve::Clipped { centre, spread }],
        (Some(_), Style::Ranks) => vec![ranks(&values)],
        (Some(spread), Style::Bounded) => vec![bounded(spread)],
        (Some(spread), Style::Ramps) => {
            [vec![bounded(spread)], ramps(&values, &bounded(spread))].concat()
        }
    };
    let fill = curves.iter().map(|curve| mean(values.iter().map(|&it| curve.at(it)))).collect();
    (Coding::Number { curves, fill, flag }, robust)
}

/// The deviation of sorted `values` with their ends trimmed, unless they are all equal.
fn robust_spread(values: &[f64]) -> Option<f64> {
    let last = values.len().checked_sub(1)?;
    // Even a small table may hold a wild cell.
    let trimmed = ((TRIMMED * last as f64).ceil() as usize).min(last / 8);
    let within = |ends: usize| {
        let spread = deviation(values.iter().map(|it| it.clamp(values[ends], values[last - ends])));
        (values[ends] < values[last - ends] && spread.is_normal()).then_some(spread)
    };
    within(trimmed).or_else(|| within(0))
}

/// The distinct values at evenly spaced places of sorted `values`, or all if there are no more.
fn quantiles(values: &[f64], parts: usize) -> Vec<f64> {
    let mut distinct = values.to_vec();
    distinct.dedup();
    if distinct.len() > parts + 1 {
        distinct = (0..=parts).map(|at| values[at * (values.len() - 1) / parts]).collect();
        distinct.dedup();
    }
    distinct
}

fn ranks(values: &[f64]) -> Curve {
    let from = quantiles(values, RANK_KNOTS);
    let rank = |&knot: &f64| {
        let ends =
            values.partition_point(|&it| it < knot) + values.partition_point(|&it| it <= knot);
        ends as f64 / (2 * values.len()) as f64
    };
    let to: Vec<f64> = from.iter().map(rank).collect();
    // The floor keeps a nearly constant column from being blown up.
    let spread = deviation(values.iter().map(|&it| super::interpolate(&from, &to, it))).max(0.15);
    Curve::Knots { to: to.iter().map(|rank| (rank - 0.5) / (2.0 * spread)).collect(), from }
}

/// Ramps are small beside the `whole` column, so that one penalty prefers a straight line.
fn ramps(values: &[f64], whole: &Curve) -> Vec<Curve> {
    let mut knots = quantiles(values, RAMPS);
    // The outer ramps end where the column is cut off, unless a wild cell is all that they hold.
    let last = knots.len() - 1;
    for (end, inner) in [(0, 1), (last, last - 1)] {
        let cut = whole.back(whole.at(knots[end]));
        knots[end] =
            if (cut - knots[inner]) * (knots[end] - knots[inner]) > 0.0 { cut } else { knots[end] };
    }
    let ramp = |ends: &[f64]| Curve::Knots { from: ends.to_vec(), to: vec![0.0, 0.7] };
    if knots.len() > 2 { knots.windows(2).map(ramp).collect() } else { Vec::new() }
}

fn category(cells: impl Iterator<Item = f64>, levels: usize, style: Style) -> Coding {
    let mut counts = vec![0_usize; levels + 1];
    cells.filter_map(|cell| level_of(cell, levels)).for_each(|level| counts[level] += 1);
    let mut slots: Vec<usize> = (0..=levels).filter(|&level| counts[level] > 0).collect();
    // Two categories need one output, and it then carries the whole distance between them.
    let is_pair = slots.len() == 2 && levels <= 2;
    slots.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
    slots.truncate(MOST_SLOTS);
    slots.sort_unstable();
    slots.drain(..usize::from(is_pair));
    // Two categories lie as far apart as two typical numbers do, or a little further.
    let size = match (style, is_pair) {
        (Style::Plain, _) | (Style::Ranks, true) | (Style::Standardised, false) => 1.0,
        (Style::Ranks, false) => 0.5,
        (_, true) => 2.0,
        (_, false) => 2.0_f64.sqrt(),
    };
    let total = counts.iter().sum::<usize>().max(1) as f64;
    let neutral = slots.iter().map(|&level| size * counts[level] as f64 / total).collect();
    Coding::Category {
        levels,
        slots,
        size,
        neutral,
        has_gaps: counts[levels] > 0,
        effects: Vec::new(),
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.map(|value| value / count).sum()
}

fn deviation(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let centre = mean(values.clone());
    // In units of the largest gap, so that no square overflows.
    let unit =
        values.clone().fold(f64::MIN_POSITIVE, |most, value| most.max((value - centre).abs()));
    unit * mean(values.map(|value| ((value - centre) / unit).powi(2))).sqrt()
}
