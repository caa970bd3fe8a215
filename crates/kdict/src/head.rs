//! From a dictionary's responses to scores.

use std::ops::Range;

use kernel_core::linalg::zeros;
use kernel_core::{
    Columns, ColumnsMut, DMatrix, Error, Expansion, Kernel, Real, Result, View, ViewMut, batches,
    check,
};
use sparse_pursuit::{AtomGram, Pursuit};

use crate::Dictionary;
use crate::classes::ranges;
use crate::rule::{joint_scores, per_class_scores};

/// A fitted way to read a dictionary. [`Rule`](crate::Rule) has the formulas.
#[derive(Clone, Debug, PartialEq)]
pub enum Head<T: Real> {
    /// The residual over each class's own atoms.
    PerClass {
        /// How samples are coded.
        pursuit: Pursuit,
        /// The inner products of each class's atoms.
        grams: Vec<DMatrix<T>>,
    },
    /// The residual of each class's part of one code over all atoms.
    Joint {
        /// How samples are coded.
        pursuit: Pursuit,
        /// The weight on a class's share of the code.
        eta: f64,
        /// The inner products of all atoms.
        gram: DMatrix<T>,
    },
    /// A weighted sum of the responses.
    Linear {
        /// From each atom (rows) to each score (columns).
        weights: DMatrix<T>,
        /// The ridge that they were fitted with, if any.
        ridge: Option<f64>,
    },
}

impl<T: Real> Head<T> {
    /// How samples are coded. A linear head codes nothing.
    pub fn pursuit(&self) -> Option<Pursuit> {
        match self {
            Self::PerClass { pursuit, .. } | Self::Joint { pursuit, .. } => Some(*pursuit),
            Self::Linear { .. } => None,
        }
    }
}

/// A dictionary with a head, which gives raw scores for classes or for values.
#[derive(Clone, Debug)]
pub struct Scorer<T: Real, K> {
    dictionary: Dictionary<T, K>,
    class_atoms: Option<Vec<Range<usize>>>,
    head: Head<T>,
    /// A residual head's Gram matrices, as pursuit reads them.
    grams: Vec<AtomGram<T>>,
    /// A linear head's weights on each block's samples, so that no responses are stored.
    sums: Vec<Expansion<T, K>>,
}

impl<T: Real, K: Kernel<T>> Scorer<T, K> {
    /// `class_atoms` has each class's number of atoms, if the atoms stand class by class.
    ///
    /// # Errors
    /// [`Error::Shape`] if the parts do not fit together, and [`Error::Unsupported`] for a residual
    /// head on atoms that belong to no class.
    pub fn new(
        dictionary: Dictionary<T, K>,
        class_atoms: Option<Vec<usize>>,
        head: Head<T>,
    ) -> Result<Self> {
        head.pursuit().iter().try_for_each(Pursuit::validate)?;
        let atoms = dictionary.count();
        let classless = Error::unsupported("a dictionary without classes", "residual rule");
        let prepare = |(gram, &size): (&DMatrix<T>, &usize)| {
            check::size("atoms in a Gram matrix", size, gram.nrows())?;
            AtomGram::new(gram)
        };
        let (mut grams, mut sums) = (Vec::new(), Vec::new());
        match (&head, &class_atoms) {
            (Head::Linear { weights, ridge }, _) => {
                check::positive("the ridge", ridge.unwrap_or(1.0))?;
                check::size("rows of weights", atoms, weights.nrows())?;
                for (block, atoms) in dictionary.blocks().iter().zip(dictionary.ranges()) {
                    sums.push(block.combined(weights.rows_range(atoms).copied())?);
                }
            }
            (_, None) => return Err(classless),
            (Head::PerClass { grams: each, .. }, Some(counts)) => {
                check::size("Gram matrices", counts.len(), each.len())?;
                grams = each.iter().zip(counts).map(prepare).collect::<Result<_>>()?;
            }
            (Head::Joint { eta, gram, .. }, Some(_)) => {
                check::non_negative("eta", *eta)?;
                grams.push(prepare((gram, &atoms))?);
            }
        }
        if let Some(counts) = &class_atoms {
            let total = counts.iter().fold(0_usize, |sum, &count| sum.saturating_add(count));
            check::size("atoms in the classes", atoms, total)?;
            check::size(
                "classes",
                sums.first().map_or(counts.len(), Expansion::count),
                counts.len(),
            )?;
        }
        Ok(Self { dictionary, class_atoms: class_atoms.map(ranges), head, grams, sums })
    }

    /// The atoms.
    pub fn dictionary(&self) -> &Dictionary<T, K> {
        &self.dictionary
    }

    /// Each class's atoms, unless they belong to no class.
    pub fn class_atoms(&self) -> Option<&[Range<usize>]> {
        self.class_atoms.as_deref()
    }

    /// How the atoms are read.
    pub fn head(&self) -> &Head<T> {
        &self.head
    }

    /// The number of scores that a sample gets.
    pub fn outputs(&self) -> usize {
        self.sums.first().map_or(self.class_atoms().map_or(0, <[_]>::len), Expansion::count)
    }

    /// The raw scores, a column for each sample.
    ///
    /// # Errors
    /// If the samples are empty, not finite, of the wrong size or outside the kernel's domain.
    pub fn scores(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        self.dictionary.check(samples)?;
        batches::columns(samples.whole(), self.outputs(), &|batch, out| self.score(batch, out))
    }

    /// [`scores`](Self::scores) for one batch of checked samples.
    pub(crate) fn score(&self, samples: View<T>, mut scores: ViewMut<T>) -> Result<()> {
        let classes = self.class_atoms().unwrap_or_default();
        let respond = || {
            let mut responses = zeros(self.dictionary.count(), samples.ncols());
            self.dictionary.respond(samples, responses.whole_mut());
            (responses, self.dictionary.lengths(samples))
        };
        match &self.head {
            Head::PerClass { pursuit, .. } => {
                per_class_scores(*pursuit, classes, &self.grams, respond(), scores)
            }
            Head::Joint { pursuit, eta, gram } => {
                let gram = (gram, &self.grams[0]);
                joint_scores((*pursuit, T::of(*eta)), classes, gram, respond(), scores)
            }
            Head::Linear { .. } => {
                self.sums[0].project_batch(samples, scores.whole_mut());
                for block in &self.sums[1..] {
                    let mut term = zeros(scores.nrows(), scores.ncols());
                    block.project_batch(samples, term.whole_mut());
                    scores += term;
                }
                Ok(())
            }
        }
    }
}
