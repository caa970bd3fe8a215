//! Runs work on a thread pool, with the GIL released.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock, PoisonError};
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
    // The calling thread finds the global pool by itself, so a small call need wake no other.
    let pool = (!is_global(py, threads)).then(|| pool(py, threads)).transpose()?;
    py.detach(|| match pool {
        Some(pool) => pool.install(work),
        None => work(),
    })
    .map_err(refusal)
}

/// Whether rayon's global pool has that many threads in this process. The first call for several
/// threads starts it.
fn is_global(_: Python, threads: usize) -> bool {
    static GLOBAL: OnceLock<Option<(u32, usize)>> = OnceLock::new();
    let key = (std::process::id(), threads);
    let start = || ThreadPoolBuilder::new().num_threads(threads).build_global().ok().map(|()| key);
    threads > 1 && *GLOBAL.get_or_init(start) == Some(key)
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
