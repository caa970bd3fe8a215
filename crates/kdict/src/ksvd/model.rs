//! A dictionary learned without labels, or made from given atoms.

use kernel_core::{
    Basis, Columns, DEFAULT_MEMORY, DMatrix, Error, Expansion, Kernel, Real, Remedy, Result, check,
};
use sparse_pursuit::{AtomGram, Code, Coder, Encoder, Pursuit, Selection};

use crate::Dictionary;

/// A dictionary with a coder, which codes new samples.
#[derive(Clone, Debug)]
pub struct KSvdModel<T: Real, K> {
    dictionary: Dictionary<T, K>,
    gram: DMatrix<T>,
    coder: Coder,
    prepared: Prepared<T>,
    history: Vec<f64>,
}

#[derive(Clone, Debug)]
enum Prepared<T: Real> {
    /// Atoms that are plain vectors.
    Plain(Encoder<T>),
    /// Atoms that are known only by their inner products.
    Implicit(AtomGram<T>),
}

impl<T: Real, K: Kernel<T>> KSvdModel<T, K> {
    /// A model of the given `atoms`, a column each, as they are. Under a non-linear kernel they
    /// are mapped to its feature space as samples are.
    ///
    /// ```
    /// use kdict::{DMatrix, KSvdModel, Linear, Pursuit, overcomplete_dct};
    ///
    /// let model = KSvdModel::from_atoms(&Linear, overcomplete_dct(&[4], 8)?, Pursuit::atoms(2))?;
    /// assert_eq!(model.encode(&DMatrix::from_element(4, 1, 3.0))?[0].atoms, [0]);
    /// # Ok::<(), kdict::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`check::matrix`] and [`Coder::validate`], and [`Error::Memory`] past 4 GiB.
    pub fn from_atoms(kernel: &K, atoms: DMatrix<T>, coder: impl Into<Coder>) -> Result<Self> {
        check::matrix("atoms", &atoms)?;
        // The inner products are held as they are, and as a coder reads them.
        let needed = (2.0 * (atoms.ncols() as f64).powi(2) * size_of::<T>() as f64) as u64;
        let what = format!("a model of {} atoms", atoms.ncols());
        check::memory(what, needed, DEFAULT_MEMORY, Remedy::FewerAtoms)?;
        let basis = Basis::new(kernel, atoms)?;
        let gram = basis.gram();
        let dictionary = Dictionary::from_parts(vec![Expansion::new(basis, None)?], None)?;
        Self::from_parts(dictionary, gram, coder, Vec::new())
    }

    /// Rebuilds a model from what the accessors of the same names return.
    ///
    /// # Errors
    /// Those of [`Coder::validate`], and [`Error::Shape`] if the parts do not fit together.
    pub fn from_parts(
        dictionary: Dictionary<T, K>,
        gram: DMatrix<T>,
        coder: impl Into<Coder>,
        history: Vec<f64>,
    ) -> Result<Self> {
        let coder = coder.into();
        coder.validate()?;
        check::size("atoms in the Gram matrix", dictionary.count(), gram.nrows())?;
        check::size("columns in the atoms' Gram matrix", dictionary.count(), gram.ncols())?;
        check::finite("atoms' inner products", &gram)?;
        let prepared = match dictionary.plain_atoms() {
            Some(atoms) => Prepared::Plain(coder.prepare(atoms)?),
            None => Prepared::Implicit(AtomGram::new(&gram)?),
        };
        Ok(Self { dictionary, gram, coder, prepared, history })
    }

    /// The same atoms under another coder.
    ///
    /// # Errors
    /// Those of [`Coder::validate`].
    pub fn with_coder(self, coder: impl Into<Coder>) -> Result<Self> {
        Self::from_parts(self.dictionary, self.gram, coder, self.history)
    }

    /// The atoms.
    pub fn dictionary(&self) -> &Dictionary<T, K> {
        &self.dictionary
    }

    /// The atoms' inner products.
    pub fn gram(&self) -> &DMatrix<T> {
        &self.gram
    }

    /// How samples are coded.
    pub fn coder(&self) -> Coder {
        self.coder
    }

    /// The limits on the [`coder`](Self::coder)'s atoms and residual. A lasso has neither.
    pub fn pursuit(&self) -> Pursuit {
        let open = Pursuit { max_atoms: None, tolerance: None, selection: Selection::default() };
        self.coder.pursuit().unwrap_or(open)
    }

    /// The training samples' summed squared residual at the start of each iteration, plus twice a
    /// lasso's penalties. With landmarks, it leaves out what lies outside their span.
    pub fn history(&self) -> &[f64] {
        &self.history
    }

    /// The sparse code of each sample.
    ///
    /// # Errors
    /// If the samples are empty, not finite, of the wrong size or outside the kernel's domain.
    pub fn encode(&self, samples: &impl Columns<T>) -> Result<Vec<Code<T>>> {
        self.encode_masked(samples, None)
    }

    /// The sparse code of each sample on its `known` entries, as in [`Coder::encode_masked`].
    ///
    /// # Errors
    /// As [`encode`](Self::encode), and [`Error::Unsupported`] for a mask under a non-linear kernel.
    pub fn encode_masked(
        &self,
        samples: &impl Columns<T>,
        known: Option<&[bool]>,
    ) -> Result<Vec<Code<T>>> {
        match (&self.prepared, known) {
            (Prepared::Plain(encoder), _) => {
                let features = samples.whole().nrows();
                check::size("features per sample", self.dictionary.features(), features)?;
                encoder.encode_masked(samples, known)
            }
            (Prepared::Implicit(gram), None) => self.dictionary.encode(&self.coder, gram, samples),
            (Prepared::Implicit(_), Some(_)) => {
                Err(Error::unsupported("a dictionary in a kernel's feature space", "masks"))
            }
        }
    }

    /// Each sample's squared distance from its reconstruction, in feature space: the square of its
    /// code's residual.
    ///
    /// # Errors
    /// As [`encode`](Self::encode).
    pub fn reconstruction_errors(&self, samples: &impl Columns<T>) -> Result<Vec<T>> {
        Ok(self.encode(samples)?.iter().map(|code| code.residual * code.residual).collect())
    }
}
