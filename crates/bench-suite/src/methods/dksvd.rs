//! Discriminative K-SVD (Zhang and Li 2010).

use anyhow::Result;
use kdict::{KSvd, Pursuit};
use kernel_core::linalg::{product, transposed};
use kernel_core::{DMatrix, Linear};

use super::{Contender, Fitted, Validated, cheapest, dense};
use crate::Samples;

/// Minimises ‖Y − DX‖² + γ‖H − WX‖² over sparse codes X, where H holds the class indicators, by
/// K-SVD on Y stacked over √γ H. A sample with the code x goes to the class where Wx is largest.
#[derive(Clone, Copy, Debug)]
pub struct Dksvd {
    /// The most samples of a class that start as atoms.
    pub atoms: usize,
    /// The most atoms in a code.
    pub sparsity: usize,
    /// γ.
    pub weight: f64,
    /// Rounds of K-SVD.
    pub iterations: usize,
}

/// What discriminative K-SVD learns.
#[derive(Clone, Debug)]
pub struct DksvdModel {
    /// D, with atoms of unit length.
    pub atoms: DMatrix<f64>,
    /// W, with a row for each class.
    pub classifier: DMatrix<f64>,
}

impl Dksvd {
    /// The method whose sparsity and γ are chosen by validation.
    pub fn validated(atoms: usize) -> Validated<Self> {
        let candidates = [16, 4, 32].into_iter().flat_map(|sparsity| {
            [1.0, 0.1].map(|weight| Self { atoms, sparsity, weight, iterations: 10 })
        });
        Validated(candidates.collect())
    }

    /// Learns the stacked atoms, splits them, and scales both parts by the length of D's.
    pub fn learn(&self, train: &Samples, seed: u64) -> Result<DksvdModel> {
        let (features, classes, root) = (train.x.nrows(), train.classes(), self.weight.sqrt());
        let mut stacked = train.x.clone().resize_vertically(features + classes, 0.0);
        for (sample, class) in train.labels.iter().enumerate() {
            stacked[(features + class, sample)] = root;
        }
        let members = train.shuffled_members(seed);
        let start = members.iter().flat_map(|members| members.iter().take(self.atoms)).copied();
        let settings = KSvd::new(Linear).start(start.collect()).sparsity(self.sparsity);
        let learned = settings.iterations(self.iterations).fit(&stacked)?;

        // An atom's responses to the unit vectors are its entries.
        let axes = DMatrix::identity(features + classes, features + classes);
        let mut both = transposed(&learned.dictionary().responses(&axes)?);
        for mut atom in both.column_iter_mut() {
            atom /= atom.rows(0, features).norm().max(f64::EPSILON);
        }
        let atoms = both.rows(0, features).into_owned();
        Ok(DksvdModel { atoms, classifier: both.rows(features, classes) / root })
    }
}

impl Contender for Dksvd {
    fn fit(&self, train: &Samples, seed: u64) -> Result<Fitted> {
        let DksvdModel { atoms, classifier } = self.learn(train, seed)?;
        let Self { sparsity, weight, .. } = *self;
        let settings = format!("{} atoms, sparsity {sparsity}, γ {weight}", atoms.ncols());
        Ok(Fitted::new(settings, move |samples| {
            let codes = Pursuit::atoms(sparsity).omp(&atoms, samples)?;
            let scores = product(&classifier, &dense(&codes, atoms.ncols()));
            Ok(cheapest(scores.nrows(), scores.ncols(), |class, at| -scores[(class, at)]))
        }))
    }
}
