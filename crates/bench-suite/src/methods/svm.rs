//! The support vector machine, by sequential minimal optimisation on a Gram matrix.

use anyhow::{Result, bail};
use kernel_core::linalg::zeros;
use kernel_core::simd::add_combination;
use kernel_core::{Basis, Columns, DMatrix, Expansion, Kernel, parallel};

use super::{Contender, Fitted, Validated, cheapest};
use crate::Samples;

/// The largest violation of the optimality conditions that is left, in units of the margin.
const TOLERANCE: f64 = 1e-3;
const MOST_STEPS: usize = 10_000_000;

/// A soft-margin SVM for each pair of classes, and a vote among them.
#[derive(Clone, Debug)]
pub struct Svm<K> {
    /// The kernel.
    pub kernel: K,
    /// C, the cost of a sample inside the margin.
    pub cost: f64,
}

impl<K: Kernel<f64>> Svm<K> {
    /// The SVM whose C is chosen among 1, 10 and 100 by validation.
    pub fn validated(kernel: K) -> Validated<Self> {
        Validated([10.0, 1.0, 100.0].map(|cost| Self { kernel: kernel.clone(), cost }).into())
    }
}

impl<K: Kernel<f64>> Contender for Svm<K> {
    fn fit(&self, train: &Samples, _seed: u64) -> Result<Fitted> {
        let basis = Basis::new(&self.kernel, train.x.clone())?;
        let (weights, duels) = train_pairs(&basis.gram(), train, self.cost)?;
        let (normals, classes) = (Expansion::new(basis, Some(weights))?, train.classes());
        Ok(Fitted::new(format!("C {}", self.cost), move |samples| {
            let heights = normals.project(samples)?;
            let mut votes = zeros::<f64>(classes, samples.ncols());
            for sample in 0..samples.ncols() {
                for (duel, height) in duels.iter().zip(heights.col(sample)) {
                    let winner = if height + duel.bias > 0.0 { duel.first } else { duel.second };
                    votes[(winner, sample)] += 1.0;
                }
            }
            Ok(cheapest(classes, samples.ncols(), |class, at| -votes[(class, at)]))
        }))
    }
}

/// The machine between two classes, the first on its positive side.
struct Duel {
    first: usize,
    second: usize,
    bias: f64,
}

/// Every pair's machine, with a column of weights on all training samples for each.
fn train_pairs(
    gram: &DMatrix<f64>,
    train: &Samples,
    cost: f64,
) -> Result<(DMatrix<f64>, Vec<Duel>)> {
    let members = train.members();
    let pairs: Vec<(usize, usize)> = (0..members.len())
        .flat_map(|second| (0..second).map(move |first| (first, second)))
        .collect();
    let mut weights = zeros(gram.nrows(), pairs.len());
    let columns = weights.as_mut_slice().chunks_mut(gram.nrows());
    let duels = parallel::try_map(columns.zip(pairs), |(weights, (first, second))| -> Result<_> {
        let both = [&members[first][..], &members[second]].concat();
        let gram = DMatrix::from_fn(both.len(), both.len(), |i, j| gram[(both[i], both[j])]);
        let positive: Vec<bool> = both.iter().map(|&at| train.labels[at] == first).collect();
        let plane = Hyperplane::fit(&gram, &positive, cost)?;
        both.iter().zip(plane.weights).for_each(|(&at, weight)| weights[at] = weight);
        Ok(Duel { first, second, bias: plane.bias })
    })?;
    Ok((weights, duels))
}

/// The function f(x) = Σ βᵢ k(xᵢ, x) + b of a two-class SVM.
#[derive(Clone, Debug)]
pub struct Hyperplane {
    /// βᵢ = yᵢαᵢ.
    pub weights: Vec<f64>,
    /// b.
    pub bias: f64,
}

impl Hyperplane {
    /// Maximises yᵀβ − ½ βᵀKβ, with Σβ = 0 and 0 ≤ yᵢβᵢ ≤ C.
    ///
    /// Each step raises the weight with the steepest slope, and lowers the one with which that
    /// gains most (Fan, Chen and Lin 2005).
    pub fn fit(gram: &DMatrix<f64>, positive: &[bool], cost: f64) -> Result<Self> {
        let count = positive.len();
        let ceilings: Vec<f64> = positive.iter().map(|&is| if is { cost } else { 0.0 }).collect();
        let mut slopes: Vec<f64> = positive.iter().map(|&is| if is { 1.0 } else { -1.0 }).collect();
        let (mut weights, diagonal) = (vec![0.0; count], gram.diagonal());
        for _ in 0..MOST_STEPS {
            let (mut up, mut highest) = (0, f64::NEG_INFINITY);
            for at in 0..count {
                if slopes[at] > highest && weights[at] < ceilings[at] {
                    (up, highest) = (at, slopes[at]);
                }
            }
            let column = gram.col(up);
            // Equal samples give no curvature; the bounds then limit the step.
            let curvature = |at: usize| (diagonal[up] + diagonal[at] - 2.0 * column[at]).max(1e-12);
            let (mut down, mut best, mut lowest) = (0, 0.0, f64::INFINITY);
            for at in (0..count).filter(|&at| weights[at] > ceilings[at] - cost) {
                lowest = lowest.min(slopes[at]);
                let gain = (highest - slopes[at]).max(0.0).powi(2) / curvature(at);
                if gain > best {
                    (down, best) = (at, gain);
                }
            }
            if highest - lowest < TOLERANCE {
                return Ok(Self { weights, bias: (highest + lowest) / 2.0 });
            }
            let step = ((highest - slopes[down]) / curvature(down))
                .min(ceilings[up] - weights[up])
                .min(weights[down] - (ceilings[down] - cost));
            weights[up] += step;
            weights[down] -= step;
            add_combination(&mut slopes, [(-step, column), (step, gram.col(down))]);
        }
        bail!("the SVM did not converge in {MOST_STEPS} steps")
    }
}
