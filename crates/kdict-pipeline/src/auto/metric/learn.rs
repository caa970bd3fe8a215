//! Learning a metric by Adam, on batches whose size does not grow with the table.

use kernel_core::linalg::{mean_column, product};
use kernel_core::random::Stream;
use kernel_core::{Columns, DMatrix, Error, Real, Result};

use super::gradient::{Batch, Gradient};
use super::{Metric, View, pairs};
use crate::auto::inputs::Inputs;
use crate::auto::task::Task;
use crate::auto::tuning::{
    CATEGORY_PULL, CLEARLY_BETTER, LEAST_RIDGE, METRIC_POOL, METRIC_STEPS, QUICK_STEPS, RATE,
    SCARCE_RIDGE, SHARED_UNIT, START_RIDGE, START_SCALES, UNIT_PULL,
};
use crate::encode::Encoder;

/// What is learned. A value's weight is exp(scale + units · hint + its column's + its own).
#[derive(Clone)]
struct Parameters {
    /// The logarithms of the scale, the ridge and the temperature, and how far the columns' own
    /// units count.
    shared: [f64; 4],
    columns: Vec<f64>,
    /// Only categories have their own.
    own: Vec<f64>,
    rotation: Option<DMatrix<f64>>,
}

const SCALE: usize = 0;
const RIDGE: usize = 1;
const TEMPERATURE: usize = 2;
const UNITS: usize = 3;
/// Each shared parameter's step, as a multiple of the rate.
const STRIDES: [f64; 4] = [1.0, 2.0, 0.5, 0.4];

/// The rows that a metric learns from.
struct Learner<'a, T: Real> {
    view: &'a View,
    task: &'a Task<'a, T>,
    /// The task's rows, rising.
    rows: Vec<usize>,
    /// Those rows, centred.
    points: DMatrix<f32>,
    /// The column that each value comes from, and whether it is one of several categories.
    groups: Vec<(usize, bool)>,
    /// The logarithm of each value's spread in the table's own units, over the typical one.
    hints: Vec<f64>,
    /// One over the typical distance between rows.
    unit: f64,
    random: Stream,
}

pub(super) fn learn<T: Real>(
    view: &View,
    task: &Task<T>,
    inputs: &Inputs<T>,
    known: &[usize],
    mut random: Stream,
) -> Result<Metric> {
    let (steps, batch) = if task.settings.quick { QUICK_STEPS } else { METRIC_STEPS };
    let batch = task.affordable(batch, 16);
    let steps = if known.len() > batch { 2 * steps } else { steps };
    let most = METRIC_POOL.0.min(METRIC_POOL.1 / inputs.outputs()).max(batch);
    let mut rows = task.draw(known, most, &mut random);
    rows.sort_unstable();
    let points = inputs.rows(task, &rows)?;
    let centre: Vec<f64> = mean_column(&points).into_iter().map(T::wide).collect();
    let points = points.map_with_location(|row, _, value| (value.wide() - centre[row]) as f32);
    let groups = inputs.encoder.as_ref().map(Encoder::groups).unwrap_or_default();
    let (hints, usual_units) = hints(inputs);
    let unit = Some(typical_distance(&points, view.is_rough).recip())
        .filter(|it| it.is_normal())
        .unwrap_or(1.0);
    let size = points.nrows();
    let mut parameters = Parameters {
        shared: [START_SCALES[0], START_RIDGE.ln(), 5.0_f64.ln(), usual_units],
        columns: vec![0.0; groups.last().map_or(0, |last| last.0 + 1)],
        own: vec![0.0; size],
        rotation: view.rotation_pull.map(|_| DMatrix::identity(size, size)),
    };
    let mut learner = Learner { view, task, rows, points, groups, hints, unit, random };
    if task.is_scarce() {
        parameters.shared[RIDGE] = SCARCE_RIDGE.ln();
    } else {
        parameters = learner.start(parameters, batch)?;
        learner.descend(&mut parameters, (steps, batch), usual_units)?;
    }
    let (weights, ridge) = (learner.weights(&parameters), learner.ridge(&parameters));
    Ok(Metric { centre, weights, rotation: parameters.rotation, ridge })
}

impl<T: Real> Learner<'_, T> {
    fn weights(&self, Parameters { shared, columns, own, .. }: &Parameters) -> Vec<f64> {
        let log = |at: usize| {
            shared[SCALE] + shared[UNITS] * self.hints[at] + columns[self.groups[at].0] + own[at]
        };
        (0..own.len()).map(|at| self.unit * log(at).exp()).collect()
    }

    fn ridge(&self, parameters: &Parameters) -> f64 {
        self.task.settings.ridge.unwrap_or(parameters.shared[RIDGE].exp()) + LEAST_RIDGE
    }

    /// Places among the rows. A local batch is mostly the neighbours of one row, which lie as
    /// densely as they will in the whole model.
    fn batch(&mut self, size: usize, near: Option<&[f64]>) -> (Vec<usize>, Batch<f32>) {
        let drawn = self.task.draw(&self.rows, size, &mut self.random);
        let mut places: Vec<usize> =
            drawn.iter().map(|row| self.rows.partition_point(|it| it < row)).collect();
        if let Some(weights) = near.filter(|_| self.rows.len() > size) {
            let (anchor, weights) =
                (self.points.col(places[0]), Vec::from_iter(weights.iter().map(|&it| it as f32)));
            let distance = |at: usize| {
                let gaps = self
                    .points
                    .col(at)
                    .iter()
                    .zip(anchor)
                    .zip(&weights)
                    .map(|((a, b), by)| (a - b).abs() * by);
                gaps.map(|gap| if self.view.is_rough { gap } else { gap * gap }).sum::<f32>()
            };
            let mut distances: Vec<f32> = (0..self.rows.len()).map(distance).collect();
            places.iter().take(size / 4).for_each(|&at| distances[at] = 0.0);
            places = (0..self.rows.len()).collect();
            places.select_nth_unstable_by(size, |&a, &b| distances[a].total_cmp(&distances[b]));
            places.truncate(size);
        }
        let rows: Vec<usize> = places.iter().map(|&at| self.rows[at]).collect();
        (places, Batch::new(self.task.goals.gather(&rows), self.task.has_classes))
    }

    fn weighted(&self, places: &[usize], weights: &[f64]) -> DMatrix<f32> {
        self.points.gather(places).map_with_location(|row, _, value| value * weights[row] as f32)
    }

    /// The plain start, unless a much finer scale or one pair of columns is clearly better.
    fn start(&mut self, plain: Parameters, size: usize) -> Result<Parameters> {
        let at_scale = |start: &Parameters, scale: f64| {
            let mut start = start.clone();
            start.shared[SCALE] += scale - START_SCALES[0];
            start
        };
        let mut families = vec![plain.clone()];
        let goals = self.task.goals.gather(&self.rows);
        if let Some(pair) = pairs::best(&self.points, &goals).filter(|_| !self.task.settings.quick)
        {
            // The pair alone then spans the typical distance.
            let (mut start, lead) = (plain.clone(), (self.points.nrows() as f64 / 2.0).ln() / 2.0);
            start.columns.fill(-2.0);
            pair.iter().for_each(|&at| start.columns[self.groups[at].0] = lead + 1.0);
            families.push(start);
        }
        let mut tried = Vec::new();
        for family in &families {
            let (places, batch) = self.batch(size, Some(&self.weights(family)));
            for scale in START_SCALES {
                self.task.progress.check()?;
                let start = at_scale(family, scale);
                let points = self.weighted(&places, &self.weights(&start));
                let error = batch
                    .fit(&points, self.view.is_rough, START_RIDGE)
                    .map_or(1.0, |it| it.unexplained());
                tried.push((error, start));
                // A scale at which rows no longer see each other leaves nothing to find beyond it.
                if scale > START_SCALES[1] && error > 2.0 * tried[0].0 {
                    break;
                }
            }
        }
        let bar = CLEARLY_BETTER * tried[0].0.min(tried[1].0).min(1.0);
        let best = tried.into_iter().skip(2).min_by(|a, b| a.0.total_cmp(&b.0));
        Ok(best.filter(|best| best.0 < bar).map_or(plain, |best| best.1))
    }

    fn descend(
        &mut self,
        parameters: &mut Parameters,
        (steps, size): (usize, usize),
        usual_units: f64,
    ) -> Result<()> {
        let is_fine = parameters.shared[SCALE] > START_SCALES[1];
        let mut moments: [Adam; 4] = Default::default();
        for step in 0..steps {
            self.task.progress.check()?;
            let weights = self.weights(parameters);
            // Random batches find which columns matter, and local ones then find the scale.
            let (places, batch) =
                self.batch(size, (is_fine || 2 * step >= steps).then_some(&weights));
            let plain = self.weighted(&places, &weights);
            let rotation = parameters.rotation.as_ref().map(|it| it.map(|entry| entry as f32));
            let rotated = rotation.as_ref().map(|it| product(it.t(), &plain));
            let fit = match batch.fit(
                rotated.as_ref().unwrap_or(&plain),
                self.view.is_rough,
                self.ridge(parameters),
            ) {
                Err(Error::NotPositiveDefinite) => {
                    parameters.shared[RIDGE] += 1.0;
                    continue;
                }
                fit => fit?,
            };
            let gradient = fit.gradient(self.view.criterion, parameters.shared[TEMPERATURE].exp());
            let slopes = self.pull_back(parameters, gradient, (&plain, rotation), usual_units);
            if !slopes.shared.iter().all(|slope| slope.is_finite()) {
                continue;
            }

            let rate = RATE * (2.0 * (1.0 - step as f64 / steps as f64)).min(1.0);
            let [shared, columns, own, full] = &mut moments;
            let moves = shared.directions(&slopes.shared, 0.0).zip(STRIDES);
            parameters
                .shared
                .iter_mut()
                .zip(moves)
                .for_each(|(it, (by, stride))| *it -= rate * stride * by);
            if self.task.settings.quick {
                continue;
            }
            let go = |values: &mut [f64], moves: &mut dyn Iterator<Item = f64>, rate: f64| {
                values.iter_mut().zip(moves).for_each(|(value, by)| *value -= rate * by);
            };
            go(&mut parameters.columns, &mut columns.directions(&slopes.columns, 0.3), rate);
            go(&mut parameters.own, &mut own.directions(&slopes.own, 0.5), rate);
            if let (Some(rotation), Some(slopes)) = (&mut parameters.rotation, &slopes.rotation) {
                let rate = 0.6 * rate / (rotation.nrows() as f64).sqrt();
                go(rotation.as_mut_slice(), &mut full.directions(slopes.as_slice(), 1.0), rate);
            }
        }
        Ok(())
    }

    /// The gradient by the parameters, of the loss on all rows plus the pulls.
    fn pull_back(
        &self,
        parameters: &Parameters,
        Gradient { mut by_points, by_ridge, by_temperature, .. }: Gradient<f32>,
        (plain, rotation): (&DMatrix<f32>, Option<DMatrix<f32>>),
        usual_units: f64,
    ) -> Parameters {
        let rows = self.rows.len() as f64 / plain.ncols() as f64;
        let by_rotation = rotation.zip(self.view.rotation_pull).map(|(rotation, pull)| {
            let found = product(plain, by_points.t());
            by_points = product(&rotation, &by_points);
            let drift = |row, column| f64::from(rotation[(row, column)]) - f64::from(row == column);
            found.map_with_location(|row, column, it| {
                rows * f64::from(it) + pull * drift(row, column)
            })
        });
        let by_weights = by_points.component_mul(plain).column_sum().map(|it| rows * f64::from(it));
        // The pull levels off, so that a column that matters much or not at all can go far.
        let pull = |log: &f64| self.view.column_pull * log / (1.0 + log * log).sqrt();
        let mut slopes = Parameters {
            shared: [
                by_weights.sum(),
                by_ridge,
                by_temperature,
                UNIT_PULL * (parameters.shared[UNITS] - usual_units),
            ],
            columns: parameters.columns.iter().map(pull).collect(),
            own: vec![0.0; by_weights.len()],
            rotation: by_rotation,
        };
        for (at, (&slope, &(column, is_category))) in
            by_weights.iter().zip(&self.groups).enumerate()
        {
            slopes.shared[UNITS] += slope * self.hints[at];
            slopes.columns[column] += slope;
            slopes.own[at] =
                if is_category { slope + CATEGORY_PULL * parameters.own[at] } else { 0.0 };
        }
        slopes
    }
}

/// Running means of a gradient and of its square.
#[derive(Default)]
struct Adam {
    means: Vec<f64>,
    squares: Vec<f64>,
    steps: i32,
}

impl Adam {
    /// The next step's direction. A share `pooled` of each entry's size is that of them all, so
    /// that entries with little gradient move little.
    fn directions(&mut self, gradient: &[f64], pooled: f64) -> impl Iterator<Item = f64> {
        const MEMORY: [f64; 2] = [0.7, 0.9];
        self.means.resize(gradient.len(), 0.0);
        self.squares.resize(gradient.len(), 0.0);
        self.steps += 1;
        for ((mean, square), slope) in self.means.iter_mut().zip(&mut self.squares).zip(gradient) {
            *mean += (1.0 - MEMORY[0]) * (slope - *mean);
            *square += (1.0 - MEMORY[1]) * (slope * slope - *square);
        }
        let moving = self.squares.iter().filter(|&&square| square > 0.0).count().max(1);
        let usual = pooled * self.squares.iter().sum::<f64>() / moving as f64;
        let warm_up =
            (1.0 - MEMORY[1].powi(self.steps)).sqrt() / (1.0 - MEMORY[0].powi(self.steps));
        let sizes = self.squares.iter().map(move |square| (usual + (1.0 - pooled) * square).sqrt());
        self.means.iter().zip(sizes).map(move |(mean, size)| warm_up * mean / (size + 1e-8))
    }
}

/// Columns that share a unit, as in a spectrum, often matter in proportion to their spreads.
/// Returns each value's hint, and how far to follow the hints by default.
fn hints<T: Real>(inputs: &Inputs<T>) -> (Vec<f64>, f64) {
    let mut logs: Vec<f64> = inputs.spreads.iter().flatten().map(|spread| spread.ln()).collect();
    logs.sort_by(f64::total_cmp);
    let (Some(encoder), true) = (&inputs.encoder, logs.len() >= SHARED_UNIT.0) else {
        return (vec![0.0; inputs.outputs()], 0.0);
    };
    let median = logs[logs.len() / 2];
    // A spread that a wide gap parts from the others is in another unit.
    let runs = logs.chunk_by(|a, b| b - a < 2.0_f64.ln());
    let (low, high) = runs
        .map(|run| (run[0], run[run.len() - 1]))
        .find(|run| run.1 >= median)
        .unwrap_or_default();
    let hint =
        |log: f64| if (low..=high).contains(&log) { (log - median).clamp(-2.3, 1.2) } else { 0.0 };
    let of_column = encoder.columns.iter().zip(&inputs.spreads).flat_map(|(coding, spread)| {
        (0..coding.outputs())
            .map(move |at| spread.filter(|_| at == 0).map_or(0.0, |it| hint(it.ln())))
    });
    let alike = logs.iter().filter(|log| (*log - median).abs() < SHARED_UNIT.2.ln()).count();
    (of_column.collect(), f64::from(alike as f64 >= SHARED_UNIT.1 * logs.len() as f64))
}

fn typical_distance(points: &DMatrix<f32>, is_rough: bool) -> f64 {
    let count = points.ncols().min(200);
    let gaps = (0..count).flat_map(|at| points.col(at).iter().zip(points.col((at + 1) % count)));
    let sum: f64 =
        gaps.map(|(a, b)| f64::from(a - b).abs().powi(if is_rough { 1 } else { 2 })).sum();
    if is_rough { sum / count as f64 } else { (sum / count as f64).sqrt() }
}
