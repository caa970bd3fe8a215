//! The crate's tests, as one program.

mod copies;
mod learned;
mod oriented;
mod patches;
mod restore;
