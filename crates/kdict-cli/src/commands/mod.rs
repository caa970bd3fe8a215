//! A module for each command: its flags, its examples and its `run`.

pub mod atoms;
pub mod cv;
pub mod detect;
pub mod eval;
pub mod fit;
pub mod info;
pub mod learn;
pub mod pca;
pub mod predict;
pub mod restore;
pub mod transform;

/// Calls a generic method in the precision that a `Float` flag names.
macro_rules! in_precision {
    ($precision:expr, $command:ident.$method:ident($($argument:expr),*)) => {
        match $precision {
            $crate::flags::Float::F32 => $command.$method::<f32>($($argument),*),
            $crate::flags::Float::F64 => $command.$method::<f64>($($argument),*),
        }
    };
}
use in_precision;
