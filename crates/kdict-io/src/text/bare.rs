//! The fast path for cells that are bare numbers or bare words.

use crate::texts::KEY_BYTES;

const ONES: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * ONES;
const POWERS_OF_TEN: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

/// Fills `values` from the cells of `bytes[at..end]` for as long as they are bare, finite numbers.
/// Returns how many were, and where the next cell starts. `bytes` may run on past the row's `end`.
#[inline(always)]
pub(super) fn numbers(
    bytes: &[u8],
    (mut at, end): (usize, usize),
    separator: u8,
    mark: u8,
    values: &mut [f64],
) -> (usize, usize) {
    // A long number is usually followed by another.
    let (mut count, mut was_long) = (0, false);
    while count < values.len() && at < end {
        let short =
            if was_long { None } else { short_number(&bytes[at..], end - at, separator, mark) };
        let (value, length) = match short {
            Some(found) => found,
            None if bytes[at] == b' ' => {
                at += 1;
                continue;
            }
            None if mark != b'.' || !matches!(bytes[at], b'-'..=b'9') => break,
            None => match fast_float2::parse_partial::<f64, _>(&bytes[at..end]) {
                Ok((value, length))
                    if value.is_finite()
                        && (at + length == end || bytes[at + length] == separator) =>
                {
                    was_long = length > 9;
                    (value, length)
                }
                _ => break,
            },
        };
        values[count] = value;
        (at, count) = (at + length + 1, count + 1);
    }
    (count, at)
}

/// Reads a sign and up to eight bytes in one machine word. A loop over so few digits spends half
/// its time on mispredicted branches. The digits and their power of ten are exact in a double, so
/// the one division is correctly rounded.
#[inline(always)]
fn short_number(bytes: &[u8], row_length: usize, separator: u8, mark: u8) -> Option<(f64, usize)> {
    let window: &[u8; 10] = bytes.first_chunk()?;
    let sign = usize::from(window[0] == b'-');
    let word = u64::from_le_bytes(*window[sign..].first_chunk()?);
    let length = (sign + find(word, separator)).min(row_length);
    if length <= sign || (length < row_length && window[length] != separator) {
        return None;
    }
    // Shifting the rest out brings leading zeros in.
    let mut digits = (word ^ (ONES * u64::from(b'0'))) << (64 - 8 * (length - sign));
    let above_nine = (digits.wrapping_add(0x76 * ONES) | digits) & HIGH_BITS;
    let mut decimals = None;
    if above_nine != 0 {
        let bit = above_nine.trailing_zeros() & !7;
        if !above_nine.is_power_of_two()
            || (digits >> bit) as u8 != mark ^ b'0'
            || length == sign + 1
        {
            return None;
        }
        let before = (1 << bit) - 1;
        digits = (digits & before) << 8 | digits & !before << 8;
        decimals = Some(7 - bit as usize / 8);
    }
    // Join neighbours into twos, fours, then all eight.
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    let whole = f64::from((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32);
    let size = decimals.map_or(whole, |decimals| whole / POWERS_OF_TEN[decimals]);
    Some((f64::from_bits(size.to_bits() | (sign as u64) << 63), length))
}

/// The length of the first cell of a row that `window` starts, if it is short and has no quotes
/// or spaces to be removed.
#[inline(always)]
pub(super) fn leading_word(
    window: &[u8; KEY_BYTES],
    row_length: usize,
    separator: u8,
) -> Option<usize> {
    let found = |index: usize| find(u64::from_le_bytes(window.as_chunks().0[index]), separator);
    let [first, second, third] = [found(0), found(1), found(2)];
    let length = (first + first / 8 * (second + second / 8 * third)).min(row_length);
    let is_bare = |byte: u8| (b'#'..=b'~').contains(&byte);
    (length < KEY_BYTES && (length == 0 || (is_bare(window[0]) && is_bare(window[length - 1]))))
        .then_some(length)
}

/// The index of the first `byte` in a word, or 8.
#[inline(always)]
fn find(word: u64, byte: u8) -> usize {
    let unlike = word ^ (ONES * u64::from(byte));
    (unlike.wrapping_sub(ONES) & !unlike & HIGH_BITS).trailing_zeros() as usize / 8
}

#[cfg(test)]
mod tests {
    use super::numbers;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn fast(cell: &str, next: &str) -> Option<(u64, usize)> {
        let text = format!("{cell}{next}{:32}", 1);
        let row_length = if next == "," { text.len() } else { cell.len() };
        let mut value = [0.0];
        let (count, next) = numbers(text.as_bytes(), (0, row_length), b',', b'.', &mut value);
        (count == 1).then(|| (value[0].to_bits(), next - 1))
    }

    fn standard(cell: &str) -> Option<(u64, usize)> {
        cell.trim_start().parse().ok().map(|value: f64| (value.to_bits(), cell.len()))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn decimals_have_the_standard_librarys_bits(cell in "-?[0-9]{1,9}(\\.[0-9]{0,9})?", next in "[,\n]") {
            prop_assert_eq!(fast(&cell, &next), standard(&cell));
        }

        #[test]
        fn nothing_else_is_misread(cell in "([0-9]{1,5}|[-+.e /:é]){0,6}", next in "[,\n]") {
            prop_assert!(fast(&cell, &next).is_none_or(|found| Some(found) == standard(&cell)));
        }
    }
}
