//! The crate's tests, as one program.

mod oriented;
mod patches;
mod restore;
