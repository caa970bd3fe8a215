//! A text file of labels.

use super::cells::Separator;
use super::header::is_among;
use super::lines::{Line, Lines, Quotes, Rows, Step};
use crate::columns::{LABEL_NAMES, folded};
use crate::error::Result;
use crate::input::Stream;
use crate::options::ReadOptions;
use crate::sides::numbers;
use crate::texts::Texts;
use kdict_data::{DecimalMark, Look};

/// Reads a label from each line or, under a header such as `id,label`, from the label column.
/// Targets are checked here, where their lines are known, and given a decimal point.
pub(super) fn read(stream: Stream, options: &ReadOptions) -> Result<Texts> {
    let mut lines = Lines::new(stream, Quotes::HoldLineBreaks);
    let mut opening = lines.opening(0)?;
    opening.retain(|line| !line.is_bare());
    let has_comments = opening.iter().filter(|line| !line.is_hashed()).nth(1).is_some();
    opening.retain(|line| !(has_comments && line.is_hashed()));
    let header = opening.split_first().and_then(|(first, rest)| {
        Some((first.number, label_column(first.text, rest, options.regress)?))
    });
    let (header_line, (separator, column)) = header.unwrap_or((0, (Separator::NONE, 0)));

    let (mut labels, mut places, mut bytes, budget) =
        (Texts::default(), Vec::new(), 0, options.budget());
    let choose = |line: &Line| {
        // pandas writes a missing label as `""`.
        let is_blank = line.is_bare() && line.text != "\"\"";
        let is_other = is_blank || line.number <= header_line || (has_comments && line.is_hashed());
        if is_other { Step::Pass } else { Step::Take }
    };
    let mut take = |block: Rows| {
        for line in block.iter() {
            labels.push(&separator.split(line.text).nth(column).unwrap_or_default());
            places.push(line.number);
            bytes += line.text.len();
        }
        budget.check(labels.len(), 1)?;
        budget.check_held(labels.bytes())?;
        budget.check_text(bytes)
    };
    while lines.with_rows(usize::MAX, choose, &mut take)? > 0 {}
    if !options.regress {
        return Ok(labels);
    }
    let mark = labels.distinct().find_map(DecimalMark::shown_by).unwrap_or_default();
    let targets = numbers(&labels, mark).map_err(|(row, error)| error.at_line(places[row]))?;
    Ok(targets.iter().map(f64::to_string).collect())
}

/// Where the labels are, if the first line is a header. Above targets, any one word is a header.
fn label_column(first: &str, rest: &[Line], regress: bool) -> Option<(Separator, usize)> {
    if is_among(first, rest.iter().map(|line| line.text)) {
        return None;
    }
    let named = Separator::DELIMITERS.into_iter().find_map(|separator| {
        let mut names = separator.split(first);
        Some((separator, names.position(|name| LABEL_NAMES.contains(&&*folded(&name)))?))
    });
    let is_word = Look::of(first) == Look::Text
        && first.trim_start_matches('"').starts_with(char::is_alphabetic);
    named.or((regress && is_word).then_some((Separator::NONE, 0)))
}
