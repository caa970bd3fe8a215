//! Kernel ridge regression with every sample an atom, and its leave-one-out scores.

use kernel_core::linalg::{Cholesky, zeros};
use kernel_core::simd::{add_combination, add_scaled, dot};
use kernel_core::{Columns, ColumnsMut, DMatrix, Observer, Result, check};
use rayon::prelude::*;

use super::{Solution, indicator, leak};
use crate::Classes;

/// The active set of the squared hinge settles in far fewer steps than this.
const HINGE_STEPS: usize = 15;

impl Solution {
    /// Minimises Σ ‖Wᵀk(xᵢ) + b − yᵢ‖² + `penalty` · tr(WᵀKW) over all samples, whose kernel
    /// matrix K is `gram`. The last `validated` samples get exact leave-one-out scores.
    pub fn exact(
        gram: DMatrix<f64>,
        classes: &Classes,
        penalty: f64,
        validated: usize,
    ) -> Result<Self> {
        let samples = classes.of_sample.len();
        check::size("rows in the kernel matrix", samples, gram.nrows())?;
        check::size("columns in the kernel matrix", samples, gram.ncols())?;
        let first = samples - validated.min(samples);
        let indicators = DMatrix::from_fn(samples, classes.count(), |sample, class| {
            indicator(classes, sample, class)
        });
        let system = System::solve(gram, &indicators, penalty)?;
        let pivots = system.pivots(first);
        let held_out = DMatrix::from_fn(classes.count(), samples - first, |class, place| {
            let at = (first + place, class);
            indicators[at] - system.weights[at] / pivots[place] + leak(classes, at.0, class)
        });
        Ok(Self {
            weights: system.weights,
            offsets: system.offsets,
            validated: (first..samples).collect(),
            held_out,
        })
    }

    /// [`exact`](Self::exact) under the squared hinge, class against rest: a score past its target
    /// costs nothing, which sharpens the boundaries between classes that touch.
    ///
    /// Each step is a ridge regression on the samples short of their targets (Keerthi and DeCoste,
    /// 2005). The leave-one-out scores take that set as fixed, so they are approximate.
    pub fn hinged(
        gram: &DMatrix<f64>,
        classes: &Classes,
        penalty: f64,
        validated: usize,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let (samples, count) = (classes.of_sample.len(), classes.count());
        let start = Self::exact(gram.copied(), classes, penalty, 0)?.weights;
        let first = samples - validated.min(samples);
        let refit = |class| {
            let wanted: Vec<f64> = (0..samples).map(|at| indicator(classes, at, class)).collect();
            let report = || observer.report("sharpening boundaries", class, count);
            Hinge::fit(gram, &wanted, start.col(class), penalty, first, &report)
        };
        // Two classes mirror each other.
        let distinct = if count == 2 { 1 } else { count };
        let mut hinges = (0..distinct).into_par_iter().map(refit).collect::<Result<Vec<_>>>()?;
        if count == 2 {
            hinges.push(hinges[0].mirrored());
        }
        Ok(Self {
            weights: DMatrix::from_fn(samples, count, |at, class| hinges[class].weights[at]),
            offsets: hinges.iter().map(|hinge| hinge.offset).collect(),
            validated: (first..samples).collect(),
            held_out: DMatrix::from_fn(count, samples - first, |class, place| {
                hinges[class].held_out[place] + leak(classes, first + place, class)
            }),
        })
    }
}

/// The solved system (K + λI) W + 1bᵀ = Y with 1ᵀW = 0.
struct System {
    factor: Cholesky<f64>,
    /// (K + λI)⁻¹ 1.
    constant: Vec<f64>,
    weights: DMatrix<f64>,
    offsets: Vec<f64>,
}

impl System {
    fn solve(mut gram: DMatrix<f64>, wanted: &DMatrix<f64>, penalty: f64) -> Result<Self> {
        check::positive("the ridge", penalty)?;
        let (samples, columns) = wanted.shape();
        gram.as_mut_slice().iter_mut().step_by(samples + 1).for_each(|own| *own += penalty);
        let factor = Cholesky::new(gram)?;
        let mut weights = wanted.clone().insert_column(columns, 1.0);
        factor.solve(&mut weights);
        let constant = weights.col(columns).to_vec();
        let mut weights = weights.remove_column(columns);
        let total: f64 = constant.iter().sum();
        let offsets: Vec<f64> = weights.column_iter().map(|column| column.sum() / total).collect();
        for (column, offset) in offsets.iter().enumerate() {
            add_scaled(weights.col_mut(column), -offset, &constant);
        }
        Ok(Self { factor, constant, weights, offsets })
    }

    /// The diagonal of the system's inverse from `first` on, which needs only the factor's last
    /// block. A sample's weight over its pivot is its leave-one-out residual.
    fn pivots(&self, first: usize) -> Vec<f64> {
        let inverse = match first {
            0 => self.factor.inverse_lower(),
            _ if first == self.constant.len() => return Vec::new(),
            _ => Cholesky::from_lower(self.factor.lower().view_range(first.., first..).copied())
                .inverse_lower(),
        };
        let total: f64 = self.constant.iter().sum();
        let pivot = |(place, constant): (usize, &f64)| {
            let column = &inverse.col(place)[place..];
            (dot(column, column) - constant * constant / total).max(f64::MIN_POSITIVE)
        };
        self.constant[first..].iter().enumerate().map(pivot).collect()
    }
}

/// One class against the rest, under the squared hinge.
struct Hinge {
    weights: Vec<f64>,
    offset: f64,
    held_out: Vec<f64>,
}

impl Hinge {
    fn fit(
        gram: &DMatrix<f64>,
        wanted: &[f64],
        start: &[f64],
        penalty: f64,
        first: usize,
        report: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<Self> {
        let samples = wanted.len();
        let short_of_target = |scores: &[f64]| -> Vec<usize> {
            (0..samples)
                .filter(|&at| (wanted[at] - scores[at]) * (wanted[at] - 0.5) > 0.0)
                .collect()
        };
        let mixed = |set: &[usize]| set.iter().any(|&at| wanted[at] != wanted[set[0]]);
        // In a ridge regression, a residual is the penalty times the weight.
        let scores: Vec<f64> = wanted.iter().zip(start).map(|(y, w)| y - penalty * w).collect();
        let mut active = Some(short_of_target(&scores))
            .filter(|set| mixed(set))
            .unwrap_or_else(|| (0..samples).collect());
        let mut steps = 0;
        let (system, mut scores) = loop {
            report()?;
            let mut block = zeros(active.len(), active.len());
            for (place, &at) in active.iter().enumerate() {
                let (source, lower) = (gram.col(at), &mut block.col_mut(place)[place..]);
                lower.iter_mut().zip(&active[place..]).for_each(|(out, &row)| *out = source[row]);
            }
            let goals = DMatrix::from_fn(active.len(), 1, |place, _| wanted[active[place]]);
            let system = System::solve(block, &goals, penalty)?;
            let mut scores = vec![system.offsets[0]; samples];
            let terms = system.weights.iter().zip(&active).map(|(&w, &at)| (w, gram.col(at)));
            add_combination(&mut scores, terms);
            let next = short_of_target(&scores);
            steps += 1;
            let new = next.iter().filter(|at| active.binary_search(at).is_err()).count();
            let changes = active.len() + 2 * new - next.len();
            if changes <= active.len() / 100 || steps == HINGE_STEPS || !mixed(&next) {
                break (system, scores);
            }
            active = next;
        };

        let mut weights = vec![0.0; samples];
        active.iter().zip(&system.weights).for_each(|(&at, &weight)| weights[at] = weight);
        let skipped = active.partition_point(|&at| at < first);
        for (&at, pivot) in active[skipped..].iter().zip(system.pivots(skipped)) {
            scores[at] = wanted[at] - weights[at] / pivot;
        }
        Ok(Self { weights, offset: system.offsets[0], held_out: scores.split_off(first) })
    }

    fn mirrored(&self) -> Self {
        Self {
            weights: self.weights.iter().map(|weight| -weight).collect(),
            offset: 1.0 - self.offset,
            held_out: self.held_out.iter().map(|score| 1.0 - score).collect(),
        }
    }
}
