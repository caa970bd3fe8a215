//! How much memory there is.

use kdict_pipeline::memory_budget;
use kernel_core::{Error, Remedy, Result};

/// Refuses a result that the machine cannot hold, since a failed allocation would end the process.
pub fn check_result<T>(rows: usize, columns: usize) -> Result<()> {
    let needed = (rows as u64).saturating_mul(columns as u64).saturating_mul(size_of::<T>() as u64);
    let budget = 2 * memory_budget();
    if needed <= budget {
        return Ok(());
    }
    let what = format!("a result of {rows} by {columns} values");
    Err(Error::Memory { what, needed, budget, remedy: Remedy::Batches })
}
