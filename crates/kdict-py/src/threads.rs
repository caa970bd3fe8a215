//! Runs work on a thread pool, with the GIL released.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use kernel_core::{Observer, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::refusal;

/// How often a fit looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs `work` on `threads` threads.
pub fn run<R: Send>(
    py: Python,
    threads: usize,
    work: impl FnOnce() -> Result<R> + Send,
) -> PyResult<R> {
    let pool = pool(py, threads)?;
    py.detach(|| pool.install(work)).map_err(refusal)
}

/// Like [`run`], but a signal handler that raises, as Ctrl-C's does, cancels the work.
pub fn run_interruptibly<R: Send>(
    py: Python,
    threads: usize,
    work: impl FnOnce(&dyn Observer) -> Result<R> + Send,
) -> PyResult<R> {
    let pool = pool(py, threads)?;
    let cancelled = AtomicBool::new(false);
    let observer = &|_: &str, _: usize, _: usize| match cancelled.load(Ordering::Relaxed) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    // Python handles signals on its main thread only, so the caller watches while the pool works.
    py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(observer))));
            loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(outcome) => return outcome.map_err(refusal),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| cancelled.store(true, Ordering::Relaxed))?,
                    // The work panicked, and the scope passes that on.
                    Err(gone) => return Err(PyRuntimeError::new_err(gone.to_string())),
                }
            }
        })
    })
}

/// This process's pool of that size. A forked child has its parent's pools without their threads,
/// so it makes its own. The lock is free at a fork, since both happen under the GIL.
fn pool(_: Python, threads: usize) -> PyResult<&'static ThreadPool> {
    static POOLS: Mutex<BTreeMap<(u32, usize), &'static ThreadPool>> = Mutex::new(BTreeMap::new());
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (std::process::id(), threads);
    if let Some(pool) = pools.get(&key) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    Ok(pools.entry(key).or_insert(Box::leak(Box::new(pool))))
}
