//! The words for a missing cell, and the forms in which texts are compared.

use unicode_normalization::UnicodeNormalization;

const MISSING: [&str; 9] = ["", "?", "na", "n/a", "nan", "-nan", "null", "<na>", "<null>"];
/// What a spreadsheet shows for a formula that has no value.
const FORMULA_ERRORS: [&str; 8] =
    ["#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];

/// The length of the longest of those words. Longer cells need no comparison.
const LONGEST_MISSING: usize = 7;

/// Whether a cell has no value: it is empty, `NA`, `NaN`, `n/a`, `?` or `null` in any case,
/// `<NA>`, `<null>` or `NaT`, or a spreadsheet's error such as `#N/A`.
pub fn is_missing(text: &str) -> bool {
    let text = text.trim();
    let mut words = MISSING.iter().chain(&FORMULA_ERRORS);
    text.len() <= LONGEST_MISSING
        && (text == "NaT" || words.any(|word| text.eq_ignore_ascii_case(word)))
}

/// Whether a cell has no value in a column of numbers or dates. Python's `None` and the `.` of SAS
/// and Stata are missing there too, while among categories each may be one.
pub fn is_no_quantity(text: &str) -> bool {
    let text = text.trim();
    text.len() <= LONGEST_MISSING && (is_missing(text) || matches!(text, "None" | "."))
}

/// Whether `NA` among these distinct texts is a code like the others, as among countries or
/// continents: there are at least two more, and each has two letters.
pub fn na_is_a_code<'a>(texts: impl IntoIterator<Item = &'a str>) -> bool {
    let mut others = texts.into_iter().filter(|text| !is_missing(text));
    let is_code = |text: &str| text.len() == 2 && text.bytes().all(|b| b.is_ascii_uppercase());
    others.try_fold(0, |count, text| is_code(text.trim()).then_some(count + 1)) >= Some(2)
}

/// The value of `true`, `false`, `yes` or `no` in any case, or of `1` or `0`.
pub(crate) fn truth(text: &str) -> Option<bool> {
    let among = |words: [&str; 4]| words.iter().any(|word| text.trim().eq_ignore_ascii_case(word));
    match among(["true", "yes", "1", "1.0"]) {
        true => Some(true),
        false => among(["false", "no", "0", "0.0"]).then_some(false),
    }
}

/// A text as it looks: accents composed, and single plain spaces between its words.
pub(crate) fn tidy(text: &str) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if words.is_ascii() { words } else { words.nfc().collect() }
}

/// A tidy text without its case, the width of its letters, or a full stop at its end.
pub(crate) fn folded(text: &str) -> String {
    let mut letters: String = text.nfkc().flat_map(char::to_lowercase).collect();
    letters.truncate(letters.strip_suffix('.').map_or(letters.len(), str::len));
    letters
}

/// A number's text without the zeros of an integer such as `6.00`. Other text is unchanged.
pub fn without_zero_fraction(text: &str) -> &str {
    match text.split_once(['.', ',']) {
        // `1,000` may be a thousand.
        Some((_, "000")) if text.contains(',') => text,
        Some((whole, zeros))
            if is_digits(whole.strip_prefix(['+', '-']).unwrap_or(whole))
                && !zeros.is_empty()
                && zeros.bytes().all(|byte| byte == b'0') =>
        {
            whole
        }
        _ => text,
    }
}

/// Whether a text is one or more ASCII digits.
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
