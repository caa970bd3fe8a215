//! A module for each command: its flags, its examples and its `run`.

pub mod atoms;
pub mod cv;
pub mod eval;
pub mod fit;
pub mod info;
pub mod learn;
pub mod pca;
pub mod predict;
pub mod transform;

/// Calls a generic method in the precision that a `Float` flag names.
macro_rules! in_precision {
    ($precision:expr, $command:ident.$method:ident()) => {
        match $precision {
            $crate::flags::Float::F32 => $command.$method::<f32>(),
            $crate::flags::Float::F64 => $command.$method::<f64>(),
        }
    };
}
use in_precision;
