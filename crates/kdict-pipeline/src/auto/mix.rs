//! The weights of the candidates and the way to probabilities, from their held-out scores.

use kernel_core::simd::{add_scaled, dot, softmax};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, minimise};

use super::task::Task;
use super::tuning::{HEAVIEST_QUANTILE, LINK, LINK_PULL, WEIGHT_PULL};
use crate::predictor::{Decision, Link, Scale};

/// Held-out scores with the right answers, a column for each row.
#[derive(Clone)]
pub(super) struct Evidence {
    pub scores: Vec<(Scale, DMatrix<f64>)>,
    pub wanted: DMatrix<f64>,
    /// 1 on average, apart from the rows that can teach nothing, which have 0.
    pub weights: Vec<f64>,
    /// For classes: the logarithms of their shares, and of how far weights have raised those.
    pub priors: Option<[Vec<f64>; 2]>,
}

/// A fitted mix. Every number is pulled towards a default, and none can turn a score's sign.
pub(super) struct Mix {
    /// Each candidate's share, adding up to 1.
    pub shares: Vec<f64>,
    /// What each candidate's scores are multiplied by.
    pub factors: Vec<f64>,
    pub link: Link,
    pub offsets: Vec<f64>,
}

/// After a logarithm for each candidate, the point has those of the temperature and of the link's
/// three numbers, and a weight for each prior.
const SHARED: usize = 6;

impl Evidence {
    pub fn new<T: Real>(task: &Task<T>, scores: Vec<(Scale, DMatrix<f64>)>) -> Self {
        let (validated, sizes) = (task.validated(), task.sizes());
        let mut by_class = vec![Vec::new(); sizes.len()];
        task.classes
            .iter()
            .zip(task.goals.weights())
            .for_each(|(&class, &weight)| by_class[class].push(weight));
        let cap = |weights: &mut Vec<f64>| {
            weights.sort_by(f64::total_cmp);
            weights.get((HEAVIEST_QUANTILE * weights.len() as f64) as usize).copied().unwrap_or(0.0)
        };
        let caps: Vec<f64> = by_class.iter_mut().map(cap).collect();
        // A class of one row is unknown while that row is held out.
        let weight = |&row: &usize| match task.classes[row] {
            class if sizes[class] > 1 => task.goals.weights()[row].min(caps[class]),
            _ => 0.0,
        };
        let mut weights: Vec<f64> = validated.iter().map(weight).collect();
        let mean =
            weights.iter().sum::<f64>() / weights.iter().filter(|&&it| it > 0.0).count() as f64;
        weights.iter_mut().filter(|it| **it > 0.0).for_each(|weight| *weight /= mean);

        let priors = task.has_classes.then(|| {
            let shares: Vec<f64> = task.goals.mean().iter().map(|share| share.ln()).collect();
            let of_rows = |class: usize| (sizes[class].max(1) as f64 / task.count() as f64).ln();
            [shares.clone(), (0..sizes.len()).map(|class| shares[class] - of_rows(class)).collect()]
        });
        Self { scores, wanted: task.goals.gather(&validated).dense(), weights, priors }
    }

    /// The evidence of some of the rows.
    pub fn rows(&self, rows: &[usize]) -> Self {
        Self {
            scores: self
                .scores
                .iter()
                .map(|(scale, scores)| (*scale, scores.gather(rows)))
                .collect(),
            wanted: self.wanted.gather(rows),
            weights: rows.iter().map(|&at| self.weights[at]).collect(),
            priors: self.priors.clone(),
        }
    }

    pub fn fit(&self) -> Mix {
        let mut point = vec![0.0; self.scores.len() + SHARED];
        minimise(&mut point, (40, 0.01), &mut |point, gradient| self.loss(point, gradient));
        self.mix(&point)
    }

    /// The rows' values, or the logits of their classes.
    pub fn estimates(&self, mix: &Mix) -> DMatrix<f64> {
        let [targets, logits] = self.sums(mix);
        match self.priors {
            Some(_) => Decision::plain(mix.link, mix.offsets.clone()).estimate(&targets, logits),
            None => targets,
        }
    }

    fn sums(&self, mix: &Mix) -> [DMatrix<f64>; 2] {
        let mut sums = [0, 1].map(|_| DMatrix::zeros(self.wanted.nrows(), self.wanted.ncols()));
        for ((scale, scores), &factor) in self.scores.iter().zip(&mix.factors) {
            add_scaled(
                sums[usize::from(*scale == Scale::Logits)].as_mut_slice(),
                factor,
                scores.as_slice(),
            );
        }
        sums
    }

    /// The share of the candidates that estimate targets.
    fn linked_share(&self, shares: &[f64]) -> f64 {
        self.scores.iter().zip(shares).filter(|it| it.0.0 == Scale::Targets).map(|it| it.1).sum()
    }

    fn mix(&self, point: &[f64]) -> Mix {
        let (own, shared) = point.split_at(self.scores.len());
        let mut shares = own.to_vec();
        softmax(&mut shares, own.len());
        let (linked, temperature) = (self.linked_share(&shares), shared[0].exp());
        let factor = |((scale, _), share): (&(Scale, _), &f64)| match scale {
            Scale::Targets => share / linked,
            Scale::Logits => share * temperature,
        };
        let part = |at: usize| LINK[at] * shared[1 + at].exp();
        let link = Link {
            linear: temperature * linked * part(0),
            log: temperature * linked * part(1),
            softness: part(2),
        };
        let offset = |[shares, raised]: &[Vec<f64>; 2]| {
            shares
                .iter()
                .zip(raised)
                .map(|(share, raised)| (shared[4] * share + (1.0 + shared[5]) * raised) / 2.0)
                .collect()
        };
        let (factors, offsets) = (
            self.scores.iter().zip(&shares).map(factor).collect(),
            self.priors.as_ref().map(offset),
        );
        Mix {
            shares,
            factors,
            link: if linked > 0.0 { link } else { Link::default() },
            offsets: offsets.unwrap_or_default(),
        }
    }

    /// Minus the logarithm of the likelihood, plus the pulls.
    fn loss(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let (mix, count) = (self.mix(point), self.scores.len());
        let (by_shares, by_shared) = gradient.split_at_mut(count);
        by_shared.fill(0.0);
        let loss = match &self.priors {
            Some(priors) => self.cross_entropy(&mix, priors, by_shares, by_shared),
            None => self.squared_error(&mix, by_shares),
        };
        let mean = dot(by_shares, &mix.shares);
        by_shares
            .iter_mut()
            .zip(&mix.shares)
            .for_each(|(slope, share)| *slope = share * (*slope - mean));
        let (own, shared) = point.split_at(count);
        add_scaled(by_shares, WEIGHT_PULL, own);
        add_scaled(by_shared, LINK_PULL, shared);
        loss + (WEIGHT_PULL * dot(own, own) + LINK_PULL * dot(shared, shared)) / 2.0
    }

    fn squared_error(&self, mix: &Mix, by_shares: &mut [f64]) -> f64 {
        let errors = self.estimates(mix) - &self.wanted;
        let weighted: Vec<f64> =
            errors.iter().zip(&self.weights).map(|(error, weight)| error * weight).collect();
        let (squares, rows) =
            (dot(&weighted, errors.as_slice()) + 1e-12, self.weights.iter().sum::<f64>());
        for (slope, (_, scores)) in by_shares.iter_mut().zip(&self.scores) {
            *slope = rows / squares * dot(&weighted, scores.as_slice());
        }
        rows / 2.0 * squares.ln()
    }

    fn cross_entropy(
        &self,
        mix: &Mix,
        priors: &[Vec<f64>; 2],
        by_shares: &mut [f64],
        by_shared: &mut [f64],
    ) -> f64 {
        let ([targets, logits], link) = (self.sums(mix), mix.link);
        let (mut errors, mut loss) = (logits.clone(), 0.0);
        let is_linked = link != Link::default();
        let bends: Vec<(f64, f64)> =
            targets.iter().filter(|_| is_linked).map(|&it| link.bend(it)).collect();
        let logs: Vec<f64> = bends.iter().map(|it| it.0.ln()).collect();
        add_scaled(errors.as_mut_slice(), link.linear, targets.as_slice());
        add_scaled(errors.as_mut_slice(), link.log, &logs);
        (0..errors.ncols()).for_each(|at| add_scaled(errors.col_mut(at), 1.0, &mix.offsets));
        softmax(errors.as_mut_slice(), self.wanted.nrows());
        for (at, &weight) in self.weights.iter().enumerate() {
            for (error, &wanted) in errors.col_mut(at).iter_mut().zip(self.wanted.col(at)) {
                if wanted > 0.0 {
                    loss -= weight * wanted * error.max(f64::MIN_POSITIVE).ln();
                }
                *error = weight * (*error - wanted);
            }
        }

        let (by_class, errors) = (errors.column_sum(), errors.as_slice());
        let (straight, bent) =
            (link.linear * dot(errors, targets.as_slice()), link.log * dot(errors, &logs));
        let softened: f64 = errors
            .iter()
            .zip(&bends)
            .map(|(error, (bend, root))| error / (2.0 * bend * root))
            .sum();
        let by_prior = |prior: &[f64]| dot(by_class.as_slice(), prior) / 2.0;
        let by_temperature = straight + bent + dot(errors, logits.as_slice());
        let by_softness = link.log * link.softness.powi(2) * softened;
        by_shared.copy_from_slice(&[
            by_temperature,
            straight,
            bent,
            by_softness,
            by_prior(&priors[0]),
            by_prior(&priors[1]),
        ]);

        let by_targets: Vec<f64> = errors
            .iter()
            .zip(&bends)
            .map(|(error, it)| error * (link.linear + link.log / it.1))
            .collect();
        let (common, linked) = (
            straight + bent - dot(&by_targets, targets.as_slice()),
            self.linked_share(&mix.shares),
        );
        for (at, (scale, scores)) in self.scores.iter().enumerate() {
            by_shares[at] = match scale {
                Scale::Targets => (common + dot(&by_targets, scores.as_slice())) / linked,
                Scale::Logits => mix.factors[at] / mix.shares[at] * dot(errors, scores.as_slice()),
            };
        }
        loss
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let scores = |seed: usize| {
            DMatrix::from_fn(3, 10, |class, at| ((seed + 5 * class + at * at) as f64).sin())
        };
        let classes = Evidence {
            scores: vec![
                (Scale::Targets, scores(1)),
                (Scale::Logits, scores(2)),
                (Scale::Targets, scores(3)),
            ],
            wanted: DMatrix::from_fn(3, 10, |class, at| f64::from(at % 3 == class)),
            weights: (0..10).map(|at| f64::from(at) / 4.0).collect(),
            priors: Some([vec![-1.0, -2.0, -0.5], vec![0.3, 0.0, -0.2]]),
        };
        let row = |seed| scores(seed).rows(0, 1).copied();
        let values = Evidence {
            scores: (1..4).map(|seed| (Scale::Targets, row(seed))).collect(),
            wanted: row(7),
            priors: None,
            ..classes.clone()
        };
        let point: Vec<f64> = (0..3 + SHARED).map(|at| (at as f64).cos() / 2.0).collect();
        for evidence in [classes, values] {
            crate::auto::check_gradient(&point, 1e-5, &|point, gradient| {
                evidence.loss(point, gradient)
            });
        }
    }
}
