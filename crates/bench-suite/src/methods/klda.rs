//! Kernel linear discriminant analysis (Mika and others 1999; Baudat and Anouar 2000).

use anyhow::Result;
use kernel_core::linalg::{Cholesky, mean_column, product, symmetric_eigen};
use kernel_core::simd::scale;
use kernel_core::{Basis, Columns, ColumnsMut, DMatrix, Expansion, Kernel};

use super::{Contender, Fitted, Validated, add_to_diagonal, cheapest, squared_distance};
use crate::Samples;
use crate::samples::class_means;

/// Projects on the directions w of feature space that maximise wᵀS_b w / wᵀ(S_w + μI)w, and picks
/// the nearest class mean there. The scatters are sums over the samples.
#[derive(Clone, Debug)]
pub struct Klda<K> {
    /// The kernel.
    pub kernel: K,
    /// μ.
    pub ridge: f64,
}

impl<K: Kernel<f64>> Klda<K> {
    /// The analysis whose μ is chosen among four decades by validation.
    pub fn validated(kernel: K) -> Validated<Self> {
        let candidate = |ridge| Self { kernel: kernel.clone(), ridge };
        Validated([0.01, 0.1, 0.001, 1.0].map(candidate).into())
    }

    /// The directions, scaled so that wᵀ(S_w + μI)w = 1.
    ///
    /// With Y the centred class indicators at unit length and K the centred Gram matrix, the
    /// directions lie in the span of A = (K + μI)⁻¹Y. So the eigenproblem is that of YᵀKA, whose
    /// size is the number of classes, and an eigenvalue θ has the Fisher ratio θ / (1 − θ).
    pub fn discriminants(&self, train: &Samples) -> Result<Expansion<f64, K>> {
        let basis = Basis::new(&self.kernel, train.x.clone())?;
        let (members, count) = (train.members(), train.labels.len());
        let indicators = DMatrix::from_fn(count, members.len(), |sample, class| {
            let size = members[class].len() as f64;
            (f64::from(train.labels[sample] == class) - size / count as f64) / size.sqrt()
        });
        let mut gram = centred(basis.gram());
        add_to_diagonal(&mut gram, self.ridge);
        let mut span = indicators.clone();
        Cholesky::new(gram)?.solve(&mut span);

        let fitted = &indicators - &span * self.ridge;
        let eigen = symmetric_eigen(&product(indicators.t(), &fitted))?;
        let useful = |&&value: &&f64| value > eigen.values[0] * 1e-9;
        let kept = eigen.values.iter().take(members.len() - 1).take_while(useful).count();
        let mut coefficients = product(&span, &eigen.vectors.columns(0, kept));
        for (index, value) in eigen.values[..kept].iter().enumerate() {
            scale(coefficients.col_mut(index), (value * (1.0 - value)).sqrt().recip());
        }
        Ok(Expansion::new(basis, Some(coefficients))?)
    }
}

/// The Gram matrix of the samples less their mean in feature space.
fn centred(gram: DMatrix<f64>) -> DMatrix<f64> {
    let means = mean_column(&gram);
    let mean = means.iter().sum::<f64>() / means.len() as f64;
    gram.map_with_location(|row, column, value| value - means[row] - means[column] + mean)
}

impl<K: Kernel<f64>> Contender for Klda<K> {
    fn fit(&self, train: &Samples, _seed: u64) -> Result<Fitted> {
        let directions = self.discriminants(train)?;
        let means = class_means(&directions.project(&train.x)?, &train.members());
        Ok(Fitted::new(format!("μ {}, nearest class mean", self.ridge), move |samples| {
            let scores = directions.project(samples)?;
            let distance = |class, sample| squared_distance(means.col(class), scores.col(sample));
            Ok(cheapest(means.ncols(), samples.ncols(), distance))
        }))
    }
}
