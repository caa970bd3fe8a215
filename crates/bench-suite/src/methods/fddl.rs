//! Fisher discrimination dictionary learning (Yang, Zhang, Feng and Zhang 2011).

use anyhow::Result;
use kdict::sparse_pursuit::AtomGram;
use kernel_core::linalg::{mean_column, product, symmetric_product, zeros};
use kernel_core::preprocess::to_unit_length;
use kernel_core::simd::{add_combination, add_scaled, dot};
use kernel_core::{Columns, ColumnsMut, DMatrix};

use super::src::{energies, l1_codes};
use super::{
    ClassAtoms, Contender, Fitted, Validated, add_to_diagonal, cheapest, squared_distance,
};
use crate::Samples;
use crate::samples::class_means;

/// Minimises, over atoms D = [D₁ … D_C] of unit length and codes X,
///
/// Σ_c (‖A_c − D X_c‖² + ‖A_c − D_c X_cᶜ‖² + Σ_{j≠c} ‖D_j X_cʲ‖²)
/// \+ λ₁‖X‖₁ + λ₂ (tr S_w(X) − tr S_b(X) + ‖X‖²),
///
/// where A_c holds the samples of class c, and X_cʲ their coefficients on D_j.
#[derive(Clone, Copy, Debug)]
pub struct Fddl {
    /// The most atoms of a class.
    pub atoms: usize,
    /// λ₁.
    pub penalty: f64,
    /// λ₂.
    pub fisher: f64,
    /// Rounds of coding and updating the atoms.
    pub iterations: usize,
    /// How it classifies.
    pub rule: FddlRule,
}

/// FDDL's two classifiers. Each picks the class of least cost; m_c is the mean code of class c.
#[derive(Clone, Copy, Debug)]
pub enum FddlRule {
    /// For small classes: x minimises ‖y − Dx‖² + γ‖x‖₁, and the cost is
    /// ‖y − D_c x_c‖² + w‖x − m_c‖².
    Global {
        /// γ.
        penalty: f64,
        /// w.
        weight: f64,
    },
    /// For large classes: the cost is the least ‖y − D_c x‖² + γ₁‖x‖₁ + γ₂‖x − m_cᶜ‖².
    Local {
        /// γ₁.
        penalty: f64,
        /// γ₂.
        weight: f64,
    },
}

/// What FDDL learns.
#[derive(Clone, Debug)]
pub struct FddlModel {
    /// D.
    pub dictionary: ClassAtoms,
    /// X.
    pub codes: DMatrix<f64>,
}

impl Fddl {
    /// FDDL whose weights are chosen by validation, with the `local` rule or the global one.
    pub fn validated(atoms: usize, local: bool) -> Validated<Self> {
        let candidate = |&(penalty, fisher, weight): &(f64, f64, f64)| {
            let rule = match local {
                true => FddlRule::Local { penalty, weight },
                false => FddlRule::Global { penalty, weight },
            };
            Self { atoms, penalty, fisher, iterations: 10, rule }
        };
        let weights: &[_] = match local {
            true => &[(0.1, 0.001, 0.005), (0.02, 0.05, 0.05)],
            false => {
                &[(0.005, 0.005, 0.05), (0.005, 0.05, 0.5), (0.05, 0.005, 0.05), (0.2, 0.005, 0.05)]
            }
        };
        Validated(weights.iter().map(candidate).collect())
    }

    /// Alternates between codes and atoms, starting from training samples as atoms.
    pub fn learn(&self, train: &Samples, seed: u64) -> Result<FddlModel> {
        let mut chosen = train.shuffled_members(seed);
        chosen.iter_mut().for_each(|members| members.truncate(self.atoms));
        let mut dictionary = ClassAtoms::from_samples(&train.x, &chosen);
        let mut codes = zeros(dictionary.atoms.ncols(), train.x.ncols());
        for _ in 0..self.iterations {
            codes = self.updated_codes(train, &dictionary, &codes)?;
            update_atoms(train, &mut dictionary, &codes);
        }
        Ok(FddlModel { dictionary, codes })
    }

    /// The Fisher term is 2‖X‖² plus a concave function of the class means. Its tangent there
    /// bounds it from above, and leaves one l1 problem a sample, all with the same matrix.
    fn updated_codes(
        &self,
        train: &Samples,
        dictionary: &ClassAtoms,
        codes: &DMatrix<f64>,
    ) -> Result<DMatrix<f64>> {
        let mut gram = double_blocks(dictionary.gram(), dictionary);
        add_to_diagonal(&mut gram, 2.0 * self.fisher);
        let mut correlations =
            double_own(product(dictionary.atoms.t(), &train.x), train, dictionary);
        let means = class_means(codes, &train.members());
        let mean = mean_column(codes);
        let mut energies = energies(&train.x);
        for (sample, &class) in train.labels.iter().enumerate() {
            // The tangent pulls the code towards this point.
            let mut centre = means.col(class).to_vec();
            add_scaled(&mut centre, -0.5, &mean);
            add_scaled(correlations.col_mut(sample), 2.0 * self.fisher, &centre);
            energies[sample] = 2.0 * (energies[sample] + self.fisher * dot(&centre, &centre));
        }
        l1_codes(&AtomGram::new(&gram)?, &correlations, &energies, self.penalty)
    }
}

/// Gives each atom in turn its best direction, the others held still.
fn update_atoms(train: &Samples, dictionary: &mut ClassAtoms, codes: &DMatrix<f64>) {
    let overlaps = double_blocks(symmetric_product(codes, codes.t()), dictionary);
    let mut targets = product(&train.x, double_own(codes.clone(), train, dictionary).t());
    let atoms = &mut dictionary.atoms;
    for atom in 0..atoms.ncols() {
        let others = (0..atoms.ncols()).filter(|&other| other != atom);
        let direction = targets.col_mut(atom);
        add_combination(
            direction,
            others.map(|other| (-overlaps[(other, atom)], atoms.col(other))),
        );
        if dot(direction, direction) > 0.0 {
            to_unit_length(direction);
            atoms.col_mut(atom).copy_from_slice(direction);
        }
    }
}

/// The residual terms count two atoms of one class twice: in D, and in their own D_c.
fn double_blocks(mut pairs: DMatrix<f64>, dictionary: &ClassAtoms) -> DMatrix<f64> {
    for block in &dictionary.blocks {
        pairs.view_range_mut(block.clone(), block.clone()).scale_mut(2.0);
    }
    pairs
}

/// Likewise they count twice a sample (column) with an atom (row) of its own class.
fn double_own(mut pairs: DMatrix<f64>, train: &Samples, dictionary: &ClassAtoms) -> DMatrix<f64> {
    for (sample, &class) in train.labels.iter().enumerate() {
        pairs.view_range_mut(dictionary.blocks[class].clone(), sample).scale_mut(2.0);
    }
    pairs
}

impl FddlRule {
    /// The cost of each class (rows) for each of `samples`. `means` has a column m_c per class.
    pub fn costs(
        self,
        dictionary: &ClassAtoms,
        means: &DMatrix<f64>,
        samples: &DMatrix<f64>,
    ) -> Result<DMatrix<f64>> {
        let correlations = product(dictionary.atoms.t(), samples);
        let codes = match self {
            Self::Global { penalty, .. } => {
                let gram = AtomGram::new(&dictionary.gram())?;
                l1_codes(&gram, &correlations, &energies(samples), penalty)?
            }
            Self::Local { penalty, weight } => {
                let mut codes = zeros(correlations.nrows(), correlations.ncols());
                for (class, block) in dictionary.blocks.iter().enumerate() {
                    let atoms = dictionary.atoms.columns_range(block.clone());
                    let mut gram = symmetric_product(atoms.t(), &atoms);
                    add_to_diagonal(&mut gram, weight);
                    let mut own = correlations.rows_range(block.clone()).copied();
                    let (mean, mut energies) =
                        (&means.col(class)[block.clone()], energies(samples));
                    for sample in 0..own.ncols() {
                        add_scaled(own.col_mut(sample), weight, mean);
                        energies[sample] += weight * dot(mean, mean);
                    }
                    let own = l1_codes(&AtomGram::new(&gram)?, &own, &energies, penalty)?;
                    codes.rows_range_mut(block.clone()).assign(&own);
                }
                codes
            }
        };
        let errors = dictionary.class_errors(samples, &codes);
        Ok(errors.map_with_location(|class, sample, error| {
            let (code, mean) = (codes.col(sample), means.col(class));
            match self {
                Self::Global { weight, .. } => error + weight * squared_distance(code, mean),
                Self::Local { penalty, weight } => {
                    let block = &dictionary.blocks[class];
                    let (code, mean) = (&code[block.clone()], &mean[block.clone()]);
                    let length: f64 = code.iter().map(|value| value.abs()).sum();
                    error + penalty * length + weight * squared_distance(code, mean)
                }
            }
        }))
    }
}

impl Contender for Fddl {
    fn fit(&self, train: &Samples, seed: u64) -> Result<Fitted> {
        let Self { atoms, penalty, fisher, rule, .. } = *self;
        let FddlModel { dictionary, codes } = self.learn(train, seed)?;
        let means = class_means(&codes, &train.members());
        let classifier = match rule {
            FddlRule::Global { penalty, weight } => format!("global rule, γ {penalty}, w {weight}"),
            FddlRule::Local { penalty, weight } => format!("local rule, γ₁ {penalty}, γ₂ {weight}"),
        };
        let settings = format!("{atoms} atoms a class, λ₁ {penalty}, λ₂ {fisher}, {classifier}");
        Ok(Fitted::new(settings, move |samples| {
            let costs = rule.costs(&dictionary, &means, samples)?;
            Ok(cheapest(costs.nrows(), costs.ncols(), |class, at| costs[(class, at)]))
        }))
    }
}
