//! The fast path for cells such as `-12.345`: eight bytes at a time, in a machine word.
//!
//! A cell's end is found apart from its value, and signs and lengths cause no branches, so the
//! processor works on several cells at once. Fifteen digits fit a double exactly, and so does
//! their power of ten, which makes the one division correctly rounded.

const ONES: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * ONES;
const POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// The value and length of the first cell of `bytes[..row_length]`, if it is a bare, finite number.
/// `bytes` may run on past the row. `None` only means that the general parser has to look.
#[inline(always)]
pub(super) fn leading_number(
    bytes: &[u8],
    row_length: usize,
    separator: u8,
    mark: u8,
) -> Option<(f64, usize)> {
    let window: &[u8; 24] = bytes.first_chunk()?;
    let word = |at: usize| window[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
    let sign = usize::from(window[0] == b'-');
    let length = match find(word(0), separator) {
        8 => 8 + find(word(8), separator),
        length => length,
    };
    let length = length.min(row_length);
    let (size, length) = match length.checked_sub(sign)? {
        0 => return None,
        _ if length == 16 => long(&bytes[..row_length], sign, separator, mark)?,
        count @ ..=8 => match digits(word(sign), count, mark)? {
            (whole, None) => (f64::from(whole), length),
            _ if count == 1 => return None,
            (all, Some(decimals)) => (f64::from(all) / POWERS_OF_TEN[decimals], length),
        },
        count => {
            let (high, low) =
                (digits(word(sign), count - 8, mark)?, digits(word(length - 8), 8, mark)?);
            let (shift, decimals) = match (high.1, low.1) {
                (high, None) => (1e8, high.map_or(0, |decimals| decimals + 8)),
                (None, Some(decimals)) => (1e7, decimals),
                (Some(_), Some(_)) => return None,
            };
            ((f64::from(high.0) * shift + f64::from(low.0)) / POWERS_OF_TEN[decimals], length)
        }
    };
    Some((f64::from_bits(size.to_bits() | (sign as u64) << 63), length))
}

/// The size and length of a cell with more digits than the word-wise method can round.
#[inline]
fn long(row: &[u8], sign: usize, separator: u8, mark: u8) -> Option<(f64, usize)> {
    let text = Some(&row[sign..]).filter(|text| mark == b'.' && text[0].is_ascii_digit())?;
    let (size, length) = fast_float2::parse_partial::<f64, _>(text).ok()?;
    let whole_cell = text.get(length).is_none_or(|&byte| byte == separator);
    (whole_cell && size.is_finite()).then_some((size, sign + length))
}

/// The index of the first `byte` in a word, or 8.
#[inline(always)]
fn find(word: u64, byte: u8) -> usize {
    let difference = word ^ (ONES * u64::from(byte));
    (difference.wrapping_sub(ONES) & !difference & HIGH_BITS).trailing_zeros() as usize / 8
}

/// Reads the first `count` bytes of a word as digits with at most one mark. Returns the digits as
/// a whole number, and how many follow the mark.
#[inline(always)]
fn digits(word: u64, count: usize, mark: u8) -> Option<(u32, Option<usize>)> {
    // Shifting the rest out brings leading zeros in.
    let mut digits = (word ^ (ONES * u64::from(b'0'))) << (64 - 8 * count);
    let above_nine = (digits.wrapping_add(0x76 * ONES) | digits) & HIGH_BITS;
    let mut decimals = None;
    if above_nine != 0 {
        let bit = above_nine.trailing_zeros() & !7;
        if !above_nine.is_power_of_two() || (digits >> bit) as u8 != mark ^ b'0' {
            return None;
        }
        let before = (1 << bit) - 1;
        digits = (digits & before) << 8 | digits & !before << 8;
        decimals = Some(7 - bit as usize / 8);
    }
    // Join neighbours into twos, fours, then all eight.
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, decimals))
}

#[cfg(test)]
mod tests {
    use super::leading_number;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn fast(cell: &str, next: &str) -> Option<(u64, usize)> {
        let text = format!("{cell}{next}{:24}", 1);
        let row_length = if next == "," { text.len() } else { cell.len() };
        leading_number(text.as_bytes(), row_length, b',', b'.')
            .map(|(value, n)| (value.to_bits(), n))
    }

    fn standard(cell: &str) -> Option<(u64, usize)> {
        cell.parse().ok().map(|value: f64| (value.to_bits(), cell.len()))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn decimals_have_the_standard_librarys_bits(cell in "-?[0-9]{1,10}(\\.[0-9]{0,12})?", next in "[,\n]") {
            prop_assert_eq!(fast(&cell, &next), standard(&cell));
        }

        #[test]
        fn nothing_else_is_misread(cell in "([0-9]{1,5}|[-+.e /:é]){0,6}", next in "[,\n]") {
            prop_assert!(fast(&cell, &next).is_none_or(|found| Some(found) == standard(&cell)));
        }
    }
}
