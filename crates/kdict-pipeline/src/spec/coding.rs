//! How a dictionary codes, where it starts, and whether it is learned online.

use kdict::{Coder, KSvd, Lasso, Online, Pursuit, overcomplete_dct};
use kernel_core::{DMatrix, Error, Result};
use serde::Deserialize;

use super::{Idle, Spec};
use crate::{AnyKernel, Method};

/// The number of atoms, unless it is set or the start shows it.
const ATOMS: usize = 100;

/// What a user has said about a dictionary without labels. See [`Spec`].
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CodingSpec {
    /// The lasso's weight on the l1 norm. Setting it selects the lasso in place of OMP.
    pub alpha: Option<f64>,
    /// The elastic net's weight on half the squared l2 norm.
    pub l2: Option<f64>,
    /// The residual length at which OMP stops.
    pub tolerance: Option<f64>,
    /// Whether codes have no negative weights.
    pub positive_codes: bool,
    /// Whether atoms have no negative entries.
    pub positive_atoms: bool,
    /// The first atoms. By default samples. With no iterations, they are the dictionary.
    pub start: Option<Start>,
    /// Whether to learn in mini-batches. The iterations are then passes over the samples.
    pub online: bool,
    /// The samples in a mini-batch.
    pub batch_size: Option<usize>,
    /// The number of mini-batches, in place of passes.
    pub batches: Option<usize>,
    /// How an online dictionary codes after training, if not as in it.
    pub transform: Option<Coder>,
}

/// The atoms that learning starts from.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// An [overcomplete DCT](overcomplete_dct) for the images' shape, or else for a series.
    Dct,
    /// These, a column each.
    #[serde(skip)]
    Atoms(DMatrix<f64>),
}

impl CodingSpec {
    /// Whether it speaks of atoms as plain vectors, which needs the linear kernel.
    pub fn is_linear(&self) -> bool {
        self.online || self.positive_atoms || self.start.is_some()
    }
}

impl Spec {
    /// The way to a dictionary without labels.
    pub(super) fn dictionary(
        &self,
        kernel: AnyKernel,
        features: usize,
        memory: u64,
    ) -> Result<Method> {
        let coding = &self.coding;
        if coding.is_linear() && !matches!(kernel, AnyKernel::Linear(_)) {
            let lacks = "online learning, given start or non-negative atoms";
            return Err(Error::unsupported(format_args!("the {} kernel", kernel.name()), lacks));
        }
        let start = match &coding.start {
            Some(Start::Dct) => {
                let sides =
                    self.image.map_or(vec![features], |it| vec![it.height, it.width, it.channels]);
                Some(overcomplete_dct(&sides, self.atoms.unwrap_or(ATOMS))?)
            }
            Some(Start::Atoms(atoms)) if self.atoms.is_some_and(|count| count != atoms.ncols()) => {
                let allowed = format!("that of the starting atoms, {}", atoms.ncols());
                return Err(Error::setting(
                    "the number of atoms",
                    self.atoms.unwrap_or(0),
                    allowed,
                ));
            }
            Some(Start::Atoms(atoms)) => Some(atoms.clone()),
            None => None,
        };
        let atoms = start.as_ref().map(DMatrix::ncols).or(self.atoms).unwrap_or(ATOMS);
        let coder = self.coder(atoms, matches!(kernel, AnyKernel::Linear(_)).then_some(features));
        if let Some(atoms) = start.as_ref().filter(|_| self.iterations == Some(0)) {
            return Ok(Method::Given(atoms.clone(), coding.transform.unwrap_or(coder)));
        }
        if coding.online {
            let online = Online::new(coder).atoms(atoms).non_negative_atoms(coding.positive_atoms);
            let online = with_given!(
                online.seed(self.seed).memory(memory),
                start_atoms: start,
                batch_size: coding.batch_size,
                passes: self.iterations,
                batches: coding.batches,
            );
            return Ok(Method::Online(online, coding.transform));
        }
        // Plain OMP is left to K-SVD, whose sparsity follows the atoms that the samples allow.
        let is_plain = matches!(coder, Coder::Omp(Pursuit { tolerance: None, .. }));
        let ksvd = KSvd::new(kernel).atoms(atoms).non_negative_atoms(coding.positive_atoms);
        Ok(Method::Dictionary(with_given!(
            ksvd.seed(self.seed).route(self.route).memory(memory),
            start_atoms: start,
            iterations: self.iterations,
            coder: (!is_plain).then_some(coder),
            sparsity: self.sparsity.filter(|_| is_plain),
            selection: self.selection.filter(|_| is_plain),
            rule: self.rule()?,
        )))
    }

    fn coder(&self, atoms: usize, dimension: Option<usize>) -> Coder {
        let CodingSpec { alpha, l2, tolerance, positive_codes, .. } = self.coding;
        if let Some(alpha) = alpha {
            return Lasso::new(alpha).ridge(l2.unwrap_or(0.0)).non_negative(positive_codes).into();
        }
        let usual = tolerance.is_none().then(|| kdict::default_sparsity(atoms, dimension));
        let selection = self.selection.unwrap_or_default();
        let pursuit = Pursuit { max_atoms: self.sparsity.or(usual), tolerance, selection };
        if positive_codes { Coder::NonNegativeOmp(pursuit) } else { Coder::Omp(pursuit) }
    }

    /// The settings of coders that are not in use.
    pub(super) fn idle_coding(&self) -> impl Iterator<Item = Idle> {
        let CodingSpec { alpha, l2, online, batch_size, .. } = self.coding;
        [
            ("l2", l2.is_some() && alpha.is_none(), "alpha", "A"),
            ("batch-size", batch_size.is_some() && !online, "online", ""),
        ]
        .into_iter()
        .filter_map(|(setting, idle, needs, values)| {
            idle.then_some(Idle { setting, needs, values })
        })
    }
}
