//! Products and decompositions of dense matrices.
//!
//! These are building blocks: like `nalgebra`'s operators, they panic on shapes that do not match.
//! Products give the same bits on any number of threads.

mod backend;
mod decompose;
mod lanczos;
mod layout;
mod multiply;

pub use backend::Backend;
pub use decompose::{Cholesky, Eigen, symmetric_eigen};
pub use lanczos::{Leading, Operator, block_rows, leading_eigen, leading_eigen_workspace};
pub use layout::{mean_column, mirror_lower, transpose_into, transposed, widened, zeros};
pub use multiply::{
    Operand, multiply, multiply_add, multiply_add_lower, multiply_tile, product, symmetric_product,
};
