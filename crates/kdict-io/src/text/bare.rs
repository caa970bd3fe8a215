//! The fast path for cells that are bare numbers.

const ONES: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * ONES;
const POWERS_OF_TEN: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

/// The value and length of the first cell of `bytes[..row_length]`, if it is a bare, finite number.
/// `bytes` may run on past the row. `None` only means that the general parser has to look.
#[inline(always)]
pub(super) fn leading_number(
    bytes: &[u8],
    row_length: usize,
    separator: u8,
    mark: u8,
) -> Option<(f64, usize)> {
    short_number(bytes, row_length, separator, mark).or_else(|| {
        let row = Some(&bytes[..row_length]).filter(|_| mark == b'.')?;
        let (value, length) = fast_float2::parse_partial::<f64, _>(row).ok()?;
        let whole_cell = row.get(length).is_none_or(|&byte| byte == separator);
        (whole_cell && value.is_finite()).then_some((value, length))
    })
}

/// Reads a sign and up to eight bytes in one machine word. A loop over so few digits spends half
/// its time on mispredicted branches. The digits and their power of ten are exact in a double, so
/// the one division is correctly rounded.
#[inline(always)]
fn short_number(bytes: &[u8], row_length: usize, separator: u8, mark: u8) -> Option<(f64, usize)> {
    let window: &[u8; 10] = bytes.first_chunk()?;
    let sign = usize::from(window[0] == b'-');
    let word = u64::from_le_bytes(*window[sign..].first_chunk()?);
    let unlike = word ^ (ONES * u64::from(separator));
    let count = (unlike.wrapping_sub(ONES) & !unlike & HIGH_BITS).trailing_zeros() as usize / 8;
    let length = (sign + count).min(row_length);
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
        fn decimals_have_the_standard_librarys_bits(cell in "-?[0-9]{1,9}(\\.[0-9]{0,9})?", next in "[,\n]") {
            prop_assert_eq!(fast(&cell, &next), standard(&cell));
        }

        #[test]
        fn nothing_else_is_misread(cell in "([0-9]{1,5}|[-+.e /:é]){0,6}", next in "[,\n]") {
            prop_assert!(fast(&cell, &next).is_none_or(|found| Some(found) == standard(&cell)));
        }
    }
}
