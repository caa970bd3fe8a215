//! `kernel_dict._native`, the private half of the Python package. `_native.pyi` gives its types.
//!
//! Arrays arrive C-ordered with samples as rows, which is the crates' layout. Settings arrive as
//! JSON under their Python names.

mod arrays;
mod describe;
mod error;
mod functions;
mod memory;
mod model;
mod params;
mod restore;
mod table;
mod threads;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::functions::{dct, kernel_matrix, pursue};
    #[pymodule_export]
    use crate::model::{Native, fit};
    #[pymodule_export]
    use crate::restore::{denoise, inpaint};
    #[pymodule_export]
    use crate::table::judge;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
