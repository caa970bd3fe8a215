//! The fast path for cells such as `-12.345`: eight bytes at a time, in a machine word.
//!
//! A cell's end is found apart from its value, and signs and lengths cause no branches, so the
//! processor works on several cells at once. Fifteen digits fit a double exactly, and so does
//! their power of ten, which makes the one division correctly rounded.

const ONES: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * ONES;
const POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
const POWERS_OF_FIVE: [u64; 24] = {
    let (mut powers, mut power) = ([1; 24], 1);
    while power < powers.len() {
        powers[power] = 5 * powers[power - 1];
        power += 1;
    }
    powers
};

/// The value and length of the first cell of `bytes[..row_length]`, if it is a bare, finite number.
/// `bytes` may run on past the row. `None` only means that the general parser has to look.
#[inline(always)]
pub(super) fn leading_number(
    bytes: &[u8],
    row_length: usize,
    separator: u8,
    mark: u8,
) -> Option<(f64, usize)> {
    let window: &[u8; 32] = bytes.first_chunk()?;
    let word = |at: usize| window[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
    let sign = usize::from(window[0] == b'-');
    let length = match find(word(0), separator) {
        8 => 8 + find(word(8), separator),
        length => length,
    };
    let length = length.min(row_length);
    let (size, length) = match length.checked_sub(sign)? {
        0 => return None,
        _ if length == 16 => {
            let length = (16 + find(word(16), separator)).min(row_length);
            let words = [word(sign), word(sign + 8), word(sign + 16)];
            match long(words, length - sign, mark).filter(|_| length < 24) {
                Some(size) => (size, length),
                None => general(&bytes[..row_length], sign, separator, mark)?,
            }
        }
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

/// The value of 15 to 24 bytes whose digits fit a word, as a double written in full does.
#[inline(always)]
fn long(words: [u64; 3], count: usize, mark: u8) -> Option<f64> {
    let (second, third) = ((count - 8).min(8), count.saturating_sub(16));
    let ((high, Some(decimals)), (middle, None), (low, None)) = (
        digits(words[0], 8, mark)?,
        digits(words[1], second, mark)?,
        digits(words[2], third, mark)?,
    ) else {
        return None;
    };
    let ten_to = |power: usize| POWERS_OF_FIVE[power] << power;
    let all = u64::from(high) * ten_to(second) + u64::from(middle);
    let all = all.checked_mul(ten_to(third))?.checked_add(u64::from(low))?;

    // all / 10^k = all / 5^k / 2^k. The quotient is scaled to 63 or 64 bits, and a remainder sets
    // its last, so that the conversion rounds as the exact value would.
    let decimals = decimals + second + third;
    let divisor = POWERS_OF_FIVE[decimals];
    let shift = 63 + (all | 1).leading_zeros() - divisor.leading_zeros();
    let (dividend, divisor) = (u128::from(all) << shift, u128::from(divisor));
    let quotient = dividend / divisor;
    let rounded = (quotient as u64 | u64::from(quotient * divisor != dividend)) as f64;
    Some(rounded * f64::from_bits((1023 - u64::from(shift) - decimals as u64) << 52))
}

/// The size and length of a long cell of any other form, such as one with an exponent.
fn general(row: &[u8], sign: usize, separator: u8, mark: u8) -> Option<(f64, usize)> {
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
    let mut digits = (word ^ (ONES * u64::from(b'0'))).unbounded_shl(64 - 8 * count as u32);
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
        let text = format!("{cell}{next}{:32}", 1);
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
        fn decimals_have_the_standard_librarys_bits(cell in "-?[0-9]{1,9}(\\.0{0,6}[0-9]{0,18})?", next in "[,\n]") {
            prop_assert_eq!(fast(&cell, &next), standard(&cell));
        }

        #[test]
        fn doubles_written_in_full_read_back(value in -1e3..1e3f64) {
            prop_assert_eq!(fast(&value.to_string(), ",").map(|found| found.0), Some(value.to_bits()));
        }

        #[test]
        fn nothing_else_is_misread(cell in "([0-9]{1,5}|[-+.e /:é]){0,6}", next in "[,\n]") {
            prop_assert!(fast(&cell, &next).is_none_or(|found| Some(found) == standard(&cell)));
        }
    }
}
