//! The score that a given share of usual samples exceeds.

/// The value below which `share` of `values` lie. They are reordered.
pub(super) fn quantile(values: &mut [f32], share: f32) -> f32 {
    let rank = ((values.len() - 1) as f32 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

/// What a new score exceeds with a chance of at most `rate`, if it is like the `held_out` ones.
///
/// A new score passes the k-th largest of n with a chance of k / (n + 1). Where even the largest
/// is passed too often, the tail is taken as exponential and followed beyond it.
pub(super) fn threshold(mut held_out: Vec<f32>, rate: f64) -> f32 {
    /// Stretches the tail. With few samples the scaling is uncertain too, which held-out scores do
    /// not show.
    const CAUTION: f32 = 2.0;
    held_out.sort_by(|a, b| b.total_cmp(a));
    let rank = rate * (held_out.len() + 1) as f64;
    if rank >= 1.0 {
        return held_out[rank as usize - 1];
    }
    let tail = &held_out[..=held_out.len().div_ceil(4)];
    let excess: f32 = tail.iter().map(|score| score - tail[tail.len() - 1]).sum();
    held_out[0] - CAUTION * excess / (tail.len() - 1) as f32 * rank.ln() as f32
}
