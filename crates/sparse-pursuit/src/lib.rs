//! Greedy sparse coding: orthogonal matching pursuit (OMP) and its simultaneous form (SOMP), on
//! plain vectors or in a kernel's feature space.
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

mod code;
mod gram;
mod kernel;
mod linear;
mod omp;
mod padded;
mod settings;
mod somp;
mod span;
mod supervised;

pub use code::{Code, JointCode, Stop};
pub use gram::AtomGram;
pub use kernel_core::{self, DMatrix, Error, Result};
pub use omp::{Coder, Describe};
pub use settings::{Pursuit, Selection};
pub use supervised::ClassSignals;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
