//! Coding in a kernel's feature space.

use kernel_core::{Columns, Expansion, Kernel, Real, Result};

use crate::{AtomGram, Code, Coder, JointCode, Pursuit};

impl Coder {
    /// The code of Φ(x) over `atoms`, for each column x of `signals`.
    ///
    /// # Errors
    /// Those of [`validate`](Self::validate) and of [`Basis::check`](kernel_core::Basis::check).
    pub fn encode_kernel<T: Real, K: Kernel<T>>(
        &self,
        atoms: &Expansion<T, K>,
        signals: &impl Columns<T>,
    ) -> Result<Vec<Code<T>>> {
        atoms.basis().check(signals)?;
        let (gram, signals) = (AtomGram::new(&atoms.inner_products(atoms)?)?, signals.whole());
        self.encode_gram(&gram, signals.ncols(), &|batch, correlations, lengths| {
            let batch = signals.columns_range(batch);
            atoms.project_batch(batch, correlations);
            lengths.copy_from_slice(&atoms.basis().lengths(&batch));
        })
    }
}

impl Pursuit {
    /// Kernel OMP: the code of Φ(x) over `atoms`, for each column x of `signals`.
    ///
    /// ```
    /// use sparse_pursuit::kernel_core::{Basis, Expansion, Gaussian};
    /// use sparse_pursuit::{DMatrix, Pursuit};
    ///
    /// let points = DMatrix::from_row_slice(1, 3, &[0.0, 1.0, 2.0]);
    /// let atoms = Expansion::new(Basis::new(&Gaussian::with_width(1.0), points)?, None)?;
    /// let codes = Pursuit::atoms(2).kernel_omp(&atoms, &DMatrix::from_element(1, 1, 1.2))?;
    /// assert_eq!(codes[0].atoms, [1, 2]);
    /// # Ok::<(), sparse_pursuit::Error>(())
    /// ```
    pub fn kernel_omp<T: Real, K: Kernel<T>>(
        &self,
        atoms: &Expansion<T, K>,
        signals: &impl Columns<T>,
    ) -> Result<Vec<Code<T>>> {
        Coder::Omp(*self).encode_kernel(atoms, signals)
    }

    /// Kernel SOMP: the joint code of Φ(x) over `atoms`, for all columns x of `signals` together.
    pub fn kernel_somp<T: Real, K: Kernel<T>>(
        &self,
        atoms: &Expansion<T, K>,
        signals: &impl Columns<T>,
    ) -> Result<JointCode<T>> {
        let correlations = atoms.project(signals)?;
        let gram = AtomGram::new(&atoms.inner_products(atoms)?)?;
        self.somp_gram(&gram, &correlations, &atoms.basis().lengths(signals))
    }
}
