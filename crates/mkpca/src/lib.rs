//! Kernel PCA on any kernel, and multi-resolution kernel PCA on wavelet kernels.
//!
//! Samples and their scores are the columns of a matrix, in `f32` or `f64`.
//!
//! ```
//! use mkpca::kernel_core::{DMatrix, Gaussian, Wavelet};
//! use mkpca::{KernelPca, Mkpca};
//!
//! let points = DMatrix::from_fn(2, 200, |axis, index| ((axis + 2) as f64 * index as f64).sin());
//!
//! let (model, scores) = KernelPca::new(Gaussian::default()).components(5).fit_transform(&points)?;
//! let denoised = model.inverse_transform(&scores)?;
//! assert_eq!(denoised.shape(), points.shape());
//!
//! let model = Mkpca::new(Wavelet::daubechies(4)?).levels(-2..=1).components(3).fit(&points)?;
//! for level in model.levels() {
//!     println!("level {}: {:.2?}", level.level(), level.explained_variance_ratio());
//! }
//! assert_eq!(model.transform(&points)?.shape(), (12, 200));
//! # Ok::<(), mkpca::Error>(())
//! ```

mod axes;
mod kernel_pca;
mod model;
mod multiresolution;
mod solve;
mod sparse;

pub use kernel_core::{self, Error, Result};
pub use kernel_pca::{KernelPca, Options};
pub use model::{KernelPcaModel, Method, Parts, Summary};
pub use multiresolution::{Mkpca, MkpcaModel};
