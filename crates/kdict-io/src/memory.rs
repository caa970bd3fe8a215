//! Buffers that grow without aborting the process.

use crate::error::{Result, error};
use rayon::prelude::*;
use std::io::Read;

/// Makes room for `count` more values, and returns the present length. Running out of memory is an
/// error, not an abort.
pub(crate) fn reserve<T>(values: &mut Vec<T>, count: usize) -> Result<usize> {
    let start = values.len();
    if values.capacity() - start < count {
        // Doubling would ask for up to twice the limit.
        values.try_reserve_exact(count.max(start / 4)).map_err(|_| {
            let size = start.saturating_add(count).saturating_mul(size_of::<T>()) >> 20;
            error!(TooLarge, "too large: there is not enough memory for {size} MiB of values")
        })?;
    }
    Ok(start)
}

/// Appends `count` zeros and returns them.
pub(crate) fn grow<T: Copy + Default>(values: &mut Vec<T>, count: usize) -> Result<&mut [T]> {
    let start = reserve(values, count)?;
    values.resize(start + count, T::default());
    Ok(&mut values[start..])
}

/// Like [`grow`], for samples. Touching fresh pages costs as much as parsing short numbers.
pub(crate) fn grow_in_parallel(values: &mut Vec<f64>, count: usize) -> Result<&mut [f64]> {
    let start = reserve(values, count)?;
    values.par_extend(rayon::iter::repeat_n(0.0, count).with_min_len(1 << 13));
    Ok(&mut values[start..])
}

/// Reads `count` bytes, asking for memory only as they arrive: a header may lie.
pub(crate) fn read_bytes(stream: &mut dyn Read, count: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < count {
        let step = (count - bytes.len()).min(1 << 20);
        stream.read_exact(grow(&mut bytes, step)?)?;
    }
    Ok(bytes)
}
