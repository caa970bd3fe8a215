//! Sparse coding: writing a signal as a weighted sum of a few atoms. A [`Coder`] does that by
//! orthogonal matching pursuit (OMP), non-negative OMP, the lasso or the elastic net: on plain
//! vectors, on their known entries, or in a kernel's feature space. [`Pursuit`] also has
//! simultaneous OMP (SOMP), under which signals share their atoms.
//!
//! Atoms and signals are columns. Atoms need not have unit length, nor be independent.
//!
//! ```
//! use sparse_pursuit::{DMatrix, Pursuit};
//!
//! let atoms = DMatrix::from_column_slice(2, 3, &[1.0, 0.0, 0.0, 1.0, 0.6, 0.8]);
//! let code = Pursuit::atoms(1).omp_one(&atoms, &[3.0, 4.0])?;
//! assert_eq!(code.atoms, [2]);
//! assert!(code.residual < 1e-12);
//! # Ok::<(), sparse_pursuit::Error>(())
//! ```
//!
//! Every form runs in the Gram domain: it needs only the atoms' inner products ([`AtomGram`]), their
//! correlations with the signals, and the signals' lengths.

mod active;
mod code;
mod coder;
mod gram;
mod groups;
mod kernel;
mod lasso;
mod linear;
mod mask;
mod omp;
mod padded;
mod precision;
mod settings;
mod somp;
mod span;
mod strip;
mod supervised;

pub use code::{Code, JointCode, Stop};
pub use coder::{Coder, Describe, Solver};
pub use gram::AtomGram;
pub use kernel_core::{self, DMatrix, Error, Result};
pub use lasso::Lasso;
pub use linear::Encoder;
pub use mask::Mask;
pub use settings::{Pursuit, Selection};
pub use supervised::ClassSignals;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
