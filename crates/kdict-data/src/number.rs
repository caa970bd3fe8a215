//! Numbers as people write them.

use crate::cell::is_digits;
use unicode_normalization::UnicodeNormalization;

const SIGNS: [char; 3] = ['+', '-', '−'];
const CURRENCY_SIGNS: [char; 11] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺', '₪', '฿', '￥'];
const CURRENCY_CODES: [&str; 11] =
    ["USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "Rs", "kr"];
/// Longer text after a number is a phrase, such as a street's name.
const LONGEST_UNIT: usize = 12;

/// The character between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum DecimalMark {
    /// `1.5`
    #[default]
    Point = b'.',
    /// `1,5`
    Comma = b',',
}

impl DecimalMark {
    /// The value of a finite number that is written with this mark. Thousands may be grouped,
    /// unless the one separator could be the other mark, as in `1,234`.
    ///
    /// ```
    /// use kdict_data::DecimalMark::{Comma, Point};
    /// assert_eq!(Comma.number("1.234,5"), Some(1234.5));
    /// assert_eq!(Point.number("1,234"), None);
    /// ```
    pub fn number(self, text: &str) -> Option<f64> {
        self.ungrouped(text).or_else(|| self.ungrouped(&self.without_grouping(text)?))
    }

    /// The only mark under which a text is a number, if there is no doubt.
    pub fn shown_by(text: &str) -> Option<Self> {
        if !text.contains(['.', ',']) {
            return None;
        }
        match (Self::Point.number(text), Self::Comma.number(text)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) if !may_be_thousands(text) => Some(Self::Comma),
            _ => None,
        }
    }

    fn without_grouping(self, text: &str) -> Option<String> {
        // A first separator follows at most a sign and three digits, so most texts stop here.
        text.bytes().take(5).find(|&byte| matches!(byte, b',' | b'.' | b'\'' | 0x80..))?;
        let (decimal, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let whole = text.split(decimal).next()?;
        let separator =
            whole.chars().find(|&c| [other, '\u{a0}', '\u{202f}', '\''].contains(&c))?;
        let mut groups = whole.trim_start_matches(SIGNS).split(separator);
        let grouped = groups.next().is_some_and(is_leading_group)
            && groups.all(|group| group.len() == 3 && is_digits(group));
        let ambiguous = separator == other && whole == text && whole.matches(other).count() == 1;
        (grouped && !ambiguous).then(|| whole.replace(separator, "") + &text[whole.len()..])
    }

    fn ungrouped(self, text: &str) -> Option<f64> {
        let value: f64 = match (self, text.strip_prefix('−')) {
            (_, Some(size)) if !size.starts_with(SIGNS) => -self.ungrouped(size)?,
            (Self::Point, _) => fast_float2::parse(text).ok()?,
            (Self::Comma, _) if text.ends_with(',') || text.contains('.') => return None,
            (Self::Comma, _) => {
                let mut buffer = [0; 64];
                let pointed = buffer.get_mut(..text.len())?;
                for (slot, byte) in pointed.iter_mut().zip(text.bytes()) {
                    *slot = if byte == b',' { b'.' } else { byte };
                }
                fast_float2::parse(pointed).ok()?
            }
        };
        value.is_finite().then_some(value)
    }
}

fn is_leading_group(digits: &str) -> bool {
    is_digits(digits) && digits.len() <= 3 && !digits.starts_with('0')
}

/// A text's value under either decimal mark.
pub fn any_number(text: &str) -> Option<f64> {
    DecimalMark::Point.number(text).or_else(|| DecimalMark::Comma.number(text))
}

/// Whether the comma in a text such as `1,234` could be separating thousands.
pub fn may_be_thousands(text: &str) -> bool {
    text.trim_start_matches(SIGNS)
        .split_once(',')
        .is_some_and(|(high, low)| is_leading_group(high) && is_digits(low) && low.len() == 3)
}

pub(crate) fn is_infinite(text: &str) -> bool {
    let size = text.trim_start_matches(SIGNS);
    size == "∞" || fast_float2::parse(size).is_ok_and(f64::is_infinite)
}

/// A number that cannot be read as it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Amount<'a> {
    /// It has a currency or a percent sign, as in `$1,200` or `5%`.
    Signed,
    /// It has this short text after it, which may be a unit, as in `12 kg`, or not, as in `3 doors`.
    Worded(&'a str),
    /// It is infinite, or written in a way that is not read, such as `(12)` or `1 200`.
    Unread,
}

pub(crate) fn amount(text: &str) -> Option<Amount<'_>> {
    if is_infinite(text) || any_number(text).is_some() {
        return Some(Amount::Unread);
    }
    let (before, rest) = text.split_at(text.find(char::is_numeric)?);
    let before = before.trim_matches(|c: char| c.is_whitespace() || "+-−－(.".contains(c));
    // A country's letters may stand before the sign, as in `US$`, but no word such as `under $`.
    let is_currency = |text: &str| {
        let country = text.strip_suffix(CURRENCY_SIGNS);
        country.is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_uppercase()))
            || CURRENCY_CODES.contains(&text)
    };
    if !(before.is_empty() || is_currency(before)) {
        return None;
    }
    let in_number = |c: char| c.is_numeric() || c.is_whitespace() || ".,'’．".contains(c);
    let after = rest.trim_start_matches(in_number);
    let digits = rest[..rest.len() - after.len()].trim_end();
    let after = after.trim_end_matches(')');
    (is_unit(after) && are_digits_of_a_number(digits)).then(|| match after {
        "" if before.is_empty() => Amount::Unread,
        _ if matches!(after, "" | "%" | "％") || is_currency(after) => Amount::Signed,
        _ => Amount::Worded(after),
    })
}

/// Short text with no digits, other than a power of metres, and no ordinal's ending.
fn is_unit(text: &str) -> bool {
    let letters =
        text.strip_suffix(['2', '3', '²', '³']).filter(|unit| unit.contains('m')).unwrap_or(text);
    let is_ordinal = matches!(text.split(['-', ' ']).next(), Some("st" | "nd" | "rd" | "th"));
    text.chars().count() <= LONGEST_UNIT && !letters.contains(char::is_numeric) && !is_ordinal
}

/// Whether digits of any width, grouped in any usual way, make one number.
fn are_digits_of_a_number(digits: &str) -> bool {
    let digits: String = digits.nfkc().map(|c| if " ’".contains(c) { '\'' } else { c }).collect();
    // India groups by twos above the thousands.
    let thousands = digits.split('.').next().and_then(|whole| whole.rsplit(',').next());
    let is_grouped = thousands.is_some_and(|group| group.len() == 3);
    any_number(&digits).is_some() || (is_grouped && any_number(&digits.replace(',', "")).is_some())
}
