//! Minimising ‖Φ(z) − Σ γᵢ Φ(xᵢ)‖² where the kernel has a simple gradient.
//!
//! For both kernels the gradient is a multiple of `pull · z − Σ wᵢ xᵢ`, which suggests the step
//! to `Σ wᵢ xᵢ / pull`. That step can overshoot, so it is halved until the distance falls.

use nalgebra::DMatrix;

use crate::kernel::Form;
use crate::linalg::product;
use crate::simd::{add_scaled, dot};
use crate::{Basis, Columns, ColumnsMut, Kernel, Polynomial, Real};

const MOST_STEPS: usize = 200;

/// A kernel whose gradient is known.
#[derive(Clone, Copy)]
pub(super) enum Smooth {
    Gaussian { gamma: f64 },
    Polynomial(Polynomial),
}

/// What is known at each of some points.
struct Probe<T: Real> {
    /// The squared distance from the target, less a constant.
    costs: Vec<T>,
    steps: DMatrix<T>,
}

impl Smooth {
    pub fn of(form: Form) -> Option<Self> {
        match form {
            Form::Gaussian(kernel) => Some(Self::Gaussian { gamma: kernel.gamma() }),
            Form::Polynomial(kernel) => Some(Self::Polynomial(kernel)),
            _ => None,
        }
    }

    /// For each column γ of `targets`, the best point reached from its column in any of `starts`.
    pub fn best_descent<T: Real, K: Kernel<T>>(
        self,
        basis: &Basis<T, K>,
        targets: &DMatrix<T>,
        starts: [DMatrix<T>; 3],
    ) -> DMatrix<T> {
        // A rough descent shows which start wins, and only that one is polished.
        let [(mut best, mut least), others @ ..] =
            starts.map(|start| self.descend(basis, targets, start, T::of(1e-4)));
        for (points, costs) in others {
            for (index, cost) in costs.into_iter().enumerate() {
                // Rounding alone must not decide between two equally good points.
                if cost < least[index] - least[index].abs() * T::EPSILON.sqrt() {
                    least[index] = cost;
                    best.col_mut(index).copy_from_slice(points.col(index));
                }
            }
        }
        self.descend(basis, targets, best, T::EPSILON.powf(T::of(0.85))).0
    }

    /// Steps until a step's square is under `precision` times the kernel's squared reach.
    fn descend<T: Real, K: Kernel<T>>(
        self,
        basis: &Basis<T, K>,
        targets: &DMatrix<T>,
        mut points: DMatrix<T>,
        precision: T,
    ) -> (DMatrix<T>, Vec<T>) {
        let mut active: Vec<usize> = (0..points.ncols()).collect();
        let mut rates = vec![T::ONE; active.len()];
        let Probe { mut costs, mut steps } = self.probe(basis, targets, &active, &points);
        for _ in 0..MOST_STEPS {
            active.retain(|&index| {
                let squared_step = dot(steps.col(index), steps.col(index)) * rates[index].powi(2);
                let tolerance = self.squared_reach(points.col(index)) * precision;
                squared_step.is_finite() && squared_step > tolerance
            });
            if active.is_empty() {
                break;
            }
            let mut trials = points.gather(&active);
            for (place, &index) in active.iter().enumerate() {
                add_scaled(trials.col_mut(place), rates[index], steps.col(index));
            }
            let probe = self.probe(basis, targets, &active, &trials);
            for (place, &index) in active.iter().enumerate() {
                if probe.costs[place] < costs[index] {
                    costs[index] = probe.costs[place];
                    points.col_mut(index).copy_from_slice(trials.col(place));
                    rates[index] =
                        next_rate(rates[index], steps.col(index), probe.steps.col(place));
                    steps.col_mut(index).copy_from_slice(probe.steps.col(place));
                } else {
                    rates[index] *= T::of(0.5);
                }
            }
        }
        (points, costs)
    }

    /// The square of a distance from `point` over which the kernel changes much.
    fn squared_reach<T: Real>(self, point: &[T]) -> T {
        match self {
            Self::Gaussian { gamma } => T::of(gamma.recip()),
            Self::Polynomial(kernel) => dot(point, point) + T::of(kernel.offset / kernel.gamma),
        }
    }

    /// Evaluates `points`, which belong to the columns `active` of `targets`.
    fn probe<T: Real, K: Kernel<T>>(
        self,
        basis: &Basis<T, K>,
        targets: &DMatrix<T>,
        active: &[usize],
        points: &DMatrix<T>,
    ) -> Probe<T> {
        let mut weights = match self {
            Self::Gaussian { .. } => basis.cross(points),
            Self::Polynomial(_) => product(basis.samples().t(), points),
        };
        let (costs, pulls): (Vec<T>, Vec<T>) = (active.iter().enumerate())
            .map(|(place, &index)| {
                self.weigh(points.col(place), targets.col(index), weights.col_mut(place))
            })
            .unzip();
        let mut steps = product(basis.samples(), &weights);
        for (place, pull) in pulls.into_iter().enumerate() {
            for (step, &own) in steps.col_mut(place).iter_mut().zip(points.col(place)) {
                // Without a positive pull, the nearest point is at infinity or the step undefined.
                *step = if pull > T::SMALLEST { *step / pull - own } else { T::ZERO };
            }
        }
        Probe { costs, steps }
    }

    /// Turns the point's kernel values, or its inner products under the polynomial kernel, into
    /// the weights w. Returns the cost and the pull.
    fn weigh<T: Real>(self, point: &[T], target: &[T], values: &mut [T]) -> (T, T) {
        let Self::Polynomial(Polynomial { degree, gamma, offset }) = self else {
            let closeness = dot(values, target);
            values.iter_mut().zip(target).for_each(|(value, &weight)| *value *= weight);
            return (-closeness, closeness);
        };
        let base = |product: T| T::of(gamma) * product + T::of(offset);
        let mut closeness = T::ZERO;
        for (value, &weight) in values.iter_mut().zip(target) {
            let base = base(*value);
            *value = weight * base.powi(degree as i32 - 1);
            closeness += *value * base;
        }
        let own = base(dot(point, point));
        let pull = own.powi(degree as i32 - 1);
        (pull * own - closeness - closeness, pull)
    }
}

/// The secant estimate (Barzilai and Borwein) of the multiple of the step that reaches the minimum.
fn next_rate<T: Real>(rate: T, old: &[T], new: &[T]) -> T {
    let used = T::ONE - dot(old, new) / dot(old, old);
    rate / used.max(T::of(0.25))
}
