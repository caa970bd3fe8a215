//! Small multinomial logistic models, fitted by Newton's method.

use kernel_core::linalg::{Cholesky, multiply_add_lower, product, zeros};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, dispatch};

const STEPS: usize = 40;
const HALVINGS: i32 = 12;

/// Replaces each column of logits by its probabilities.
pub(super) fn softmax<T: Real>(logits: &mut DMatrix<T>) {
    let classes = logits.nrows();
    let values = logits.as_mut_slice();
    for column in values.chunks_exact_mut(classes) {
        let top =
            column.iter().fold(column[0], |top, &value| if value > top { value } else { top });
        column.iter_mut().for_each(|value| *value -= top);
    }
    dispatch!(|_simd| for value in values.iter_mut() {
        *value = value.fast_exp();
    });
    for column in values.chunks_exact_mut(classes) {
        let factor = column.iter().copied().sum::<T>().recip();
        column.iter_mut().for_each(|value| *value *= factor);
    }
}

/// Logits that are linear in a few parameters.
pub(super) trait Family {
    /// The logits, a column per sample.
    fn logits(&self, parameters: &[f64]) -> DMatrix<f64>;

    /// The inner product of `values` with each parameter's derivative of the logits.
    fn pull_back(&self, values: &DMatrix<f64>) -> Vec<f64>;

    /// The lower triangle of the cross-entropy's Hessian.
    fn curvature(&self, probabilities: &DMatrix<f64>) -> DMatrix<f64>;

    /// The strength of a parameter's pull towards zero.
    fn penalty(&self, parameter: usize) -> f64;

    /// The parameters of least cross-entropy with `classes`. The targets are smoothed by
    /// 1/(N + 2), so that the probabilities stay modest when no sample is wrong.
    fn fit(&self, start: Vec<f64>, classes: &[usize]) -> Vec<f64> {
        let smoothing = 1.0 / (classes.len() + 2) as f64;
        let evaluate = |parameters: &[f64]| {
            let logits = self.logits(parameters);
            let mut probabilities = logits.clone();
            softmax(&mut probabilities);
            let mut loss: f64 =
                parameters.iter().enumerate().map(|(at, p)| 0.5 * self.penalty(at) * p * p).sum();
            for (sample, &class) in classes.iter().enumerate() {
                let column = logits.col(sample);
                let (top, likeliest) = probabilities.column(sample).argmax();
                let mean = column.iter().sum::<f64>() / column.len() as f64;
                let wanted = (1.0 - smoothing) * column[class] + smoothing * mean;
                loss += column[top] - likeliest.ln() - wanted;
            }
            (loss, probabilities)
        };

        let mut parameters = start;
        let (mut loss, mut probabilities) = evaluate(&parameters);
        for _ in 0..STEPS {
            let mut hessian = self.curvature(&probabilities);
            let mut errors = probabilities.add_scalar(-smoothing / probabilities.nrows() as f64);
            for (sample, &class) in classes.iter().enumerate() {
                errors[(class, sample)] -= 1.0 - smoothing;
            }
            let mut step = DMatrix::from_vec(parameters.len(), 1, self.pull_back(&errors));
            for (at, parameter) in parameters.iter().enumerate() {
                step[at] += self.penalty(at) * parameter;
                hessian[(at, at)] += self.penalty(at);
            }
            let Ok(factor) = Cholesky::new(hessian) else { break };
            factor.solve_lower(&mut step);
            // Twice the gain that the step promises, in nats over all samples.
            if step.norm_squared() < 0.01 {
                break;
            }
            factor.solve_upper(&mut step);
            let mut trials = (0..HALVINGS).map(|halvings| {
                let length = 0.5_f64.powi(halvings);
                let moved: Vec<f64> =
                    parameters.iter().zip(&step).map(|(from, step)| from - length * step).collect();
                (evaluate(&moved), moved)
            });
            let Some(better) = trials.find(|((trial, _), _)| *trial < loss) else { break };
            ((loss, probabilities), parameters) = better;
        }
        parameters
    }
}

/// A temperature on the scores, and a weight on the logarithms of the classes' shares.
pub(super) struct Tempered<'a> {
    pub(super) scores: &'a DMatrix<f64>,
    pub(super) log_shares: &'a [f64],
}

impl Family for Tempered<'_> {
    fn logits(&self, parameters: &[f64]) -> DMatrix<f64> {
        let mut logits = self.scores.clone();
        for column in logits.as_mut_slice().chunks_exact_mut(self.log_shares.len()) {
            for (value, share) in column.iter_mut().zip(self.log_shares) {
                *value = parameters[0] * *value + parameters[1] * share;
            }
        }
        logits
    }

    fn pull_back(&self, values: &DMatrix<f64>) -> Vec<f64> {
        let by_class = values.column_sum();
        vec![
            values.dot(self.scores),
            by_class.iter().zip(self.log_shares).map(|(a, b)| a * b).sum(),
        ]
    }

    fn curvature(&self, probabilities: &DMatrix<f64>) -> DMatrix<f64> {
        let mut sums = [0.0; 3];
        for sample in 0..probabilities.ncols() {
            let terms = || {
                probabilities.col(sample).iter().zip(self.scores.col(sample)).zip(self.log_shares)
            };
            let means = terms().fold((0.0, 0.0), |sum, ((p, a), b)| (sum.0 + p * a, sum.1 + p * b));
            for ((p, a), b) in terms() {
                let (a, b) = (a - means.0, b - means.1);
                sums = [sums[0] + p * a * a, sums[1] + p * a * b, sums[2] + p * b * b];
            }
        }
        DMatrix::from_column_slice(2, 2, &[sums[0], sums[1], sums[1], sums[2]])
    }

    fn penalty(&self, parameter: usize) -> f64 {
        [1e-6, 2.0][parameter]
    }
}

/// A weight from each input to each class. The parameters are the weights, class by class.
pub(super) struct Layer {
    /// A column per sample.
    pub(super) inputs: DMatrix<f64>,
}

impl Layer {
    /// The parameters as a matrix with a column per class.
    pub(super) fn weights(&self, parameters: &[f64]) -> DMatrix<f64> {
        let rows = self.inputs.nrows();
        DMatrix::from_column_slice(rows, parameters.len() / rows, parameters)
    }
}

impl Family for Layer {
    fn logits(&self, parameters: &[f64]) -> DMatrix<f64> {
        product(self.weights(parameters).t(), &self.inputs)
    }

    fn pull_back(&self, values: &DMatrix<f64>) -> Vec<f64> {
        product(&self.inputs, values.t()).data.into()
    }

    fn curvature(&self, probabilities: &DMatrix<f64>) -> DMatrix<f64> {
        let ((rows, samples), classes) = (self.inputs.shape(), probabilities.nrows());
        let mut weighted = zeros(rows * classes, samples);
        for sample in 0..samples {
            let parts = weighted.col_mut(sample).chunks_exact_mut(rows);
            for (part, p) in parts.zip(probabilities.col(sample)) {
                part.iter_mut().zip(self.inputs.col(sample)).for_each(|(out, x)| *out = p * x);
            }
        }
        let blocks = product(&weighted, self.inputs.t());
        let mut hessian = zeros(rows * classes, rows * classes);
        for start in (0..rows * classes).step_by(rows) {
            hessian.view_mut((start, start), (rows, rows)).copy_from(&blocks.rows(start, rows));
        }
        multiply_add_lower(&mut hessian, -1.0, &weighted, weighted.t());
        hessian
    }

    fn penalty(&self, _: usize) -> f64 {
        1e-4
    }
}
