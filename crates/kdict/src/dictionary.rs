//! Learned atoms.

use std::ops::Range;

use kernel_core::linalg::{mirror_lower, zeros};
use kernel_core::{
    Columns, ColumnsMut, DMatrix, Error, Expansion, Kernel, Real, Result, View, ViewMut, batches,
    check, parallel,
};
use sparse_pursuit::{AtomGram, Code, Coder};

use crate::classes::ranges;

/// Atoms in a kernel's feature space, in blocks that each have their own samples.
///
/// Under a linear kernel a block's samples are the atoms themselves.
#[derive(Clone, Debug)]
pub struct Dictionary<T: Real, K> {
    blocks: Vec<Expansion<T, K>>,
    landmarks: Option<usize>,
}

impl<T: Real, K: Kernel<T>> Dictionary<T, K> {
    /// The atoms of `blocks` in turn, which share one kernel. `landmarks` records how many were
    /// used to learn them, or `None` for an exact fit.
    pub fn from_parts(blocks: Vec<Expansion<T, K>>, landmarks: Option<usize>) -> Result<Self> {
        let features =
            blocks.first().ok_or(Error::Blank { lacks: "atoms" })?.basis().samples().nrows();
        for block in &blocks {
            check::size("features in every block", features, block.basis().samples().nrows())?;
            check::at_least_one("the number of atoms in a block", block.count())?;
        }
        Ok(Self { blocks, landmarks })
    }

    /// The blocks, in the order of their atoms.
    pub fn blocks(&self) -> &[Expansion<T, K>] {
        &self.blocks
    }

    /// The number of landmarks, unless the fit was exact.
    pub fn landmarks(&self) -> Option<usize> {
        self.landmarks
    }

    /// The fitted kernel.
    pub fn kernel(&self) -> &K {
        self.blocks[0].basis().kernel()
    }

    /// The number of features in a sample.
    pub fn features(&self) -> usize {
        self.blocks[0].basis().samples().nrows()
    }

    /// The number of atoms.
    pub fn count(&self) -> usize {
        self.blocks.iter().map(Expansion::count).sum()
    }

    /// The atoms as plain vectors, a column each. Only a single block under a linear kernel has them.
    pub fn plain_atoms(&self) -> Option<&DMatrix<T>> {
        let [block] = &self.blocks[..] else { return None };
        let is_plain = self.kernel().is_linear() && block.coefficients().is_none();
        is_plain.then(|| block.basis().samples())
    }

    /// The atoms' inner products with `samples`, AᵀK(X, x): a column for each sample.
    pub fn responses(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        self.check(samples)?;
        batches::columns(samples.whole(), self.count(), &|batch, out| {
            self.respond(batch, out);
            Ok(())
        })
    }

    /// The atoms' inner products with each other, AᵀKA (Eq. 10).
    pub fn gram(&self) -> Result<DMatrix<T>> {
        let (atoms, mut gram) = (self.ranges(), zeros(self.count(), self.count()));
        for (j, column) in self.blocks.iter().enumerate() {
            let below = parallel::try_map(&self.blocks[j..], |row| row.inner_products(column))?;
            for (rows, block) in atoms[j..].iter().zip(below) {
                gram.view_range_mut(rows.clone(), atoms[j].clone()).assign(&block);
            }
        }
        mirror_lower(&mut gram);
        Ok(gram)
    }

    /// The sparse code of each sample over all atoms, whose [`gram`](Self::gram) matrix is given.
    pub fn encode(
        &self,
        coder: &(impl Copy + Into<Coder>),
        gram: &AtomGram<T>,
        samples: &impl Columns<T>,
    ) -> Result<Vec<Code<T>>> {
        self.check(samples)?;
        check::size("atoms in the Gram matrix", self.count(), gram.count())?;
        let samples = samples.whole();
        (*coder).into().encode_gram(gram, samples.ncols(), &|batch, responses, lengths| {
            let batch = samples.columns_range(batch);
            self.respond(batch, responses);
            lengths.copy_from_slice(&self.lengths(batch));
        })
    }

    pub(crate) fn check(&self, samples: &impl Columns<T>) -> Result<()> {
        self.blocks[0].basis().check(samples)
    }

    /// The lengths in feature space of checked samples.
    pub(crate) fn lengths(&self, samples: View<T>) -> Vec<T> {
        self.blocks[0].basis().lengths(&samples)
    }

    /// [`responses`](Self::responses) for one batch of checked samples.
    pub(crate) fn respond(&self, samples: View<T>, mut out: ViewMut<T>) {
        for (block, atoms) in self.blocks.iter().zip(self.ranges()) {
            block.project_batch(samples, out.rows_range_mut(atoms));
        }
    }

    /// Each block's atoms.
    pub(crate) fn ranges(&self) -> Vec<Range<usize>> {
        ranges(self.blocks.iter().map(Expansion::count))
    }
}
