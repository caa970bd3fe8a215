//! The nearest class mean, in the metric of the spread within classes.
//!
//! With many classes of few rows it beats a regression, which spends those rows on telling each
//! class from all others.

use kernel_core::linalg::{Cholesky, product, symmetric_product, transposed, widened, zeros};
use kernel_core::preprocess::{Preprocessor, Transform};
use kernel_core::simd::{add_scaled, dot, scale};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result};

use super::candidate::{Built, Candidate, Role, Trial, joined};
use super::inputs::{Inputs, Recipe};
use super::task::Task;
use super::tuning::{MOST_WHITENED, PREPROCESSED_ROWS};
use crate::predictor::Scale;
use crate::{Expert, Stage};

/// Rows are summed this many at a time.
const BLOCK: usize = 1024;

pub(super) struct Means(pub Recipe);

/// The classes in whitened inputs.
struct Centres<T: Real> {
    inputs: Inputs<T>,
    means: DMatrix<f64>,
    /// Each class's total weight, and its number of rows.
    sizes: Vec<(f64, f64)>,
    /// The expected squared distance of a row from its class's true mean.
    noise: f64,
}

impl<T: Real> Candidate<T> for Means {
    fn name(&self) -> &'static str {
        "class means"
    }

    fn role(&self) -> Role {
        Role::Plain
    }

    fn validate<'a>(&'a self, task: &'a Task<T>) -> Result<Trial<'a, T>> {
        let plain = self.0.fit(task)?;
        let scores = task.each(task.folds.iter().collect(), |fold| {
            task.progress.advance()?;
            Centres::new(task, &plain, &task.known(fold))?.held_out(task, fold)
        })?;
        let finish = move || {
            let centres = Centres::new(task, &plain, &task.all())?;
            let offsets = (0..centres.sizes.len())
                .map(|class| centres.offset(centres.means.col(class), centres.sizes[class]))
                .collect();
            Ok(Built::new(centres.inputs, Expert::Means(centres.means.map(T::of)), offsets))
        };
        Ok(Trial {
            held_out: joined(task.goals.outputs(), &scores),
            scale: Scale::Logits,
            finish: Box::new(finish),
        })
    }
}

impl<T: Real> Centres<T> {
    /// The metric comes from the `known` rows, and the means from all.
    fn new(task: &Task<T>, plain: &Inputs<T>, known: &[usize]) -> Result<Self> {
        let mut inputs = plain.knowing(task, known);
        let room = task.settings.memory as usize / (64 * inputs.outputs());
        let some = task.draw(known, PREPROCESSED_ROWS.min(room.max(100)), &mut task.random(3));
        let (means, sizes) = class_means(task, &inputs, &some)?;
        let mut within = widened(inputs.rows(task, &some)?);
        for (at, &row) in some.iter().enumerate() {
            task.goals.of(row).iter().for_each(|&(class, share)| {
                add_scaled(within.col_mut(at), -share, means.col(class))
            });
        }
        let freedom =
            (some.len() - sizes.iter().filter(|size| size.1 > 0.0).count().min(some.len())) as f64;
        let (steps, noise) = whitening(within, freedom, &units(&inputs));
        inputs.rest.push(Stage::Steps(Preprocessor::from_parts(inputs.outputs(), steps)?))?;
        let (means, sizes) = class_means(task, &inputs, &task.all())?;
        Ok(Self { inputs, means, sizes, noise })
    }

    /// A mean of few rows seems further away than it is, by the noise over their number.
    fn offset(&self, mean: &[f64], (weight, rows): (f64, f64)) -> f64 {
        (self.noise / rows.max(1.0) - dot(mean, mean)) / 2.0 + weight.max(1e-12).ln()
    }

    fn held_out(&self, task: &Task<T>, fold: &[usize]) -> Result<DMatrix<f64>> {
        let points = widened(self.inputs.rows(task, fold)?);
        let offsets: Vec<f64> = (0..self.sizes.len())
            .map(|it| self.offset(self.means.col(it), self.sizes[it]))
            .collect();
        let mut scores = product(self.means.t(), &points);
        for (at, &row) in fold.iter().enumerate() {
            add_scaled(scores.col_mut(at), 1.0, &offsets);
            for &(class, share) in task.goals.of(row) {
                let ((weight, rows), own) = (self.sizes[class], share * task.goals.weights()[row]);
                let mut mean = self.means.col(class).to_vec();
                add_scaled(&mut mean, -own / weight, points.col(at));
                scale(&mut mean, if rows > 1.0 { weight / (weight - own).max(1e-12) } else { 0.0 });
                scores[(class, at)] =
                    dot(&mean, points.col(at)) + self.offset(&mean, (weight, rows - 1.0));
            }
        }
        Ok(scores)
    }
}

type Sizes = Vec<(f64, f64)>;

fn class_means<T: Real>(
    task: &Task<T>,
    inputs: &Inputs<T>,
    rows: &[usize],
) -> Result<(DMatrix<f64>, Sizes)> {
    let classes = task.goals.outputs();
    let (mut sums, mut sizes) = (zeros(inputs.outputs(), classes), vec![(0.0, 0.0); classes]);
    for block in rows.chunks(BLOCK) {
        task.progress.check()?;
        let points = widened(inputs.rows(task, block)?);
        for (at, &row) in block.iter().enumerate() {
            for &(class, share) in task.goals.of(row) {
                let weight = share * task.goals.weights()[row];
                add_scaled(sums.col_mut(class), weight, points.col(at));
                sizes[class] = (sizes[class].0 + weight, sizes[class].1 + 1.0);
            }
        }
    }
    (0..classes).for_each(|class| scale(sums.col_mut(class), sizes[class].0.max(1e-300).recip()));
    Ok((sums, sizes))
}

/// What one unit of each value is in the table's own units, for plain numbers.
fn units<T: Real>(inputs: &Inputs<T>) -> Vec<Option<f64>> {
    let Some(encoder) = &inputs.encoder else { return vec![Some(1.0); inputs.outputs()] };
    let columns = encoder.columns.iter().zip(&inputs.spreads);
    columns
        .flat_map(|(coding, spread)| {
            (0..coding.outputs()).map(move |at| spread.filter(|_| at == 0))
        })
        .collect()
}

/// The steps that make the deviations `within` classes round, as far as their degrees of `freedom`
/// can tell, and the summed variance after them.
fn whitening<T: Real>(
    mut within: DMatrix<f64>,
    freedom: f64,
    units: &[Option<f64>],
) -> (Vec<Transform<T>>, f64) {
    let size = within.nrows();
    let squares = within.component_mul(&within).column_sum();
    // A value that hardly varies within classes must not decide everything.
    let floor = 1e-3 * squares.mean().max(1e-12) / freedom.max(1.0);
    let variances: Vec<f64> =
        squares.iter().map(|sum| if freedom > 0.0 { sum / freedom + floor } else { 1.0 }).collect();
    let factors: Vec<f64> =
        pooled(&variances, units, freedom).iter().map(|it| it.sqrt().recip()).collect();
    within
        .as_mut_slice()
        .iter_mut()
        .zip(factors.iter().cycle())
        .for_each(|(value, by)| *value *= by);
    let narrow = factors.iter().map(|&it| T::of(it)).collect();
    let mut steps = vec![Transform::Scale { mean: vec![T::ZERO; size], factors: narrow }];
    if freedom > 0.0 && size <= MOST_WHITENED {
        let mut covariance = symmetric_product(&within, within.t()) / freedom;
        let diagonal = covariance.diagonal();
        // The share of the squared covariances that chance alone would give.
        let by_chance = (diagonal.sum().powi(2) - diagonal.norm_squared()) / freedom;
        let kept = (1.0
            - by_chance / (covariance.norm_squared() - diagonal.norm_squared()).max(1e-12))
        .min(0.99);
        covariance *= kept;
        covariance.set_diagonal(&diagonal.map(|own| kept * own + 1.0 - kept));
        if let Some(factor) = Cholesky::new(covariance).ok().filter(|_| kept > 0.1) {
            let inverse = factor.inverse_lower();
            within = product(&inverse, &within);
            steps.push(Transform::Project {
                mean: vec![T::ZERO; size],
                axes: transposed(&inverse).map(T::of),
            });
        }
    }
    (steps, within.norm_squared() / freedom.max(1.0))
}

/// Variances from few rows are noisy. Where, in the table's own units, they differ by no more than
/// that noise, they are pulled towards their common value.
fn pooled(variances: &[f64], units: &[Option<f64>], freedom: f64) -> Vec<f64> {
    let own = |at: usize| units[at].map(|unit| variances[at].ln() + 2.0 * unit.ln());
    let median = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(0.0)
    };
    let logs: Vec<f64> = (0..variances.len()).filter_map(own).collect();
    let (common, noise) = (median(logs.clone()), 2.4 / freedom.max(1.0));
    // The median of a squared standard normal is 0.455.
    let seen = median(logs.iter().map(|log| (log - common).powi(2)).collect()) / 0.455;
    let pull = if logs.len() > 2 { (1.5 * noise / seen).min(1.0) } else { 0.0 };
    let is_alike = |gap: &f64| gap * gap < 16.0 * noise;
    let shift =
        |at: usize| own(at).map(|log| common - log).filter(is_alike).map_or(0.0, |gap| pull * gap);
    (0..variances.len()).map(|at| variances[at] * shift(at).exp()).collect()
}
