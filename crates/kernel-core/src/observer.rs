//! Progress and cancellation.

use std::ops::ControlFlow;

use crate::{Error, Result};

/// Hears how a long fit goes, possibly from several threads, and may cancel it.
///
/// A closure with the signature of [`progress`](Self::progress) is an observer.
pub trait Observer: Sync {
    /// `done` of `total` steps of `stage` are finished. `Break` cancels the fit.
    fn progress(&self, stage: &str, done: usize, total: usize) -> ControlFlow<()>;

    /// Calls [`progress`](Self::progress), and turns a `Break` into [`Error::Cancelled`].
    fn report(&self, stage: &str, done: usize, total: usize) -> Result<()> {
        self.progress(stage, done, total).continue_value().ok_or(Error::Cancelled)
    }
}

/// The observer that ignores everything.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Observer for Silent {
    fn progress(&self, _: &str, _: usize, _: usize) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

impl<F: Fn(&str, usize, usize) -> ControlFlow<()> + Sync> Observer for F {
    fn progress(&self, stage: &str, done: usize, total: usize) -> ControlFlow<()> {
        self(stage, done, total)
    }
}
