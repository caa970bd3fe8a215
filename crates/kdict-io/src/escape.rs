//! Keeps a user's text from being taken for a formula, markup or a terminal command.

use std::borrow::Cow;

/// Text for a spreadsheet's cell. What would start a formula gets a leading apostrophe; a plain
/// number is left alone.
///
/// ```
/// use kdict_io::spreadsheet_text;
/// assert_eq!(spreadsheet_text("=1+1"), "'=1+1");
/// assert_eq!(spreadsheet_text("-1"), "-1");
/// ```
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let active = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    // A sign alone, a common class name, is no formula.
    let inert = matches!(text, "+" | "-") || text.parse::<f64>().is_ok_and(f64::is_finite);
    if active && !inert { format!("'{text}").into() } else { text.into() }
}

/// Text for HTML or SVG, in an element or a quoted attribute.
pub fn escape_markup(text: &str) -> String {
    let escapes = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")];
    escapes.iter().fold(printable(text).into_owned(), |text, (from, to)| text.replace(from, to))
}

/// Text with its control characters spelled out, which terminals would obey and XML forbids.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unprintable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    if !text.contains(unprintable) {
        return text.into();
    }
    text.chars()
        .map(|c| if unprintable(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}
