//! How much memory there is.

use std::sync::LazyLock;

use kdict_pipeline::memory_budget;
use kernel_core::{Error, Result};

/// A fit's budget unless `max_memory` is given: half of the machine's memory.
pub static DEFAULT_BUDGET: LazyLock<u64> = LazyLock::new(memory_budget);

/// Refuses a result that the machine cannot hold, since a failed allocation would end the process.
pub fn check_result<T>(rows: usize, columns: usize) -> Result<()> {
    let needed = (rows as u64).saturating_mul(columns as u64).saturating_mul(size_of::<T>() as u64);
    let budget = 2 * *DEFAULT_BUDGET;
    if needed <= budget {
        return Ok(());
    }
    let what = format!("a result of {rows} by {columns} values");
    Err(Error::Memory { what, needed, budget, alternative: "pass the rows in batches" })
}
