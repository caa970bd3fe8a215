//! Decides what a training column holds.

use crate::categories::Categories;
use crate::cell::{folded, is_missing, is_no_quantity, na_is_a_code, tidy, without_zero_fraction};
use crate::census::Census;
use crate::date::Date;
use crate::fault::CellError;
use crate::number::{DecimalMark, any_number, is_infinite};
use crate::schema::{ColumnKind, Spelling, read_dates, truths};
use crate::useless::{FEWEST_ROWS, LeftOut, judge_numbers};
use foldhash::HashMap;

/// A column holds names or ids if it has this many distinct texts per cell. It is below 1, since
/// two people can share a name.
const NAME_SHARE: f64 = 0.95;
/// In shorter codes, such as `a` and `A` or `Co` and `CO`, case often has a meaning.
const SHORTEST_WORD: usize = 3;

/// What the user or the file says about a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Declared {
    /// Nothing: its content decides.
    #[default]
    Nothing,
    /// It is a feature even if it looks like names or row numbers.
    Feature,
    /// It holds categories even if it looks like numbers, dates or names.
    Categories,
    /// It holds categories from a fixed list. Case always counts, and only an empty text is missing.
    /// It is still left out if nearly every row has a category of its own.
    Listed,
}

/// What a training column holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It is a feature.
    Feature {
        /// Its kind.
        kind: ColumnKind,
        /// The value of each text that was given.
        values: Vec<f64>,
        /// A sentence for the user, if some categories differ only in case.
        note: Option<String>,
    },
    /// It is of no use to a model.
    LeftOut(LeftOut),
}

/// Judges a training column from its distinct texts, each with the number of cells that hold it.
///
/// # Errors
/// For the first text that does not belong in a column of numbers or dates.
pub fn judge_texts(
    counted: &[(&str, usize)],
    declared: Declared,
    spelling: &mut Spelling,
) -> Result<Verdict, CellError> {
    let texts: Vec<_> = counted.iter().map(|(text, _)| text.trim()).collect();
    let feature = |kind, values| Verdict::Feature { kind, values, note: None };
    let mark = spelling.mark;
    let is_absent = |text: &&str| {
        if declared == Declared::Listed { text.is_empty() } else { is_no_quantity(text) }
    };
    if texts.iter().all(is_absent) {
        return Ok(match declared {
            Declared::Feature => feature(ColumnKind::Number, vec![f64::NAN; texts.len()]),
            _ => Verdict::LeftOut(LeftOut::Empty),
        });
    }
    let is_word = |text: &&str| !is_absent(text) && text.starts_with(char::is_alphabetic);
    if let Some(values) =
        truths(&texts).filter(|_| declared != Declared::Listed && texts.iter().any(is_word))
    {
        let names = vec!["false".to_owned(), "true".to_owned()];
        return Ok(feature(ColumnKind::Category(Categories::unchecked(names)), values));
    }
    let named_or_categories = || {
        let present = counted.iter().filter(|(text, _)| !is_absent(&text.trim()));
        let (cells, distinct) =
            present.fold((0, 0.0), |(cells, distinct), (_, count)| (cells + count, distinct + 1.0));
        let may_leave_out = matches!(declared, Declared::Nothing | Declared::Listed);
        match may_leave_out && cells >= FEWEST_ROWS && distinct >= NAME_SHARE * cells as f64 {
            true => Verdict::LeftOut(LeftOut::Names),
            false => categories(counted, declared, mark),
        }
    };
    if matches!(declared, Declared::Categories | Declared::Listed) {
        return Ok(named_or_categories());
    }

    let census = Census::take(counted, mark);
    if census.holds_numbers() {
        let values = ColumnKind::Number.read(&texts, spelling)?;
        let each_once =
            declared == Declared::Nothing && counted.iter().all(|&(_, count)| count == 1);
        return Ok(match each_once.then(|| judge_numbers(values.iter().copied())).flatten() {
            Some(why) => Verdict::LeftOut(why),
            None => feature(ColumnKind::Number, values),
        });
    }
    if census.holds_dates() {
        return Ok(feature(ColumnKind::Date, read_dates(&texts, &census.parsed, spelling)?));
    }
    Ok(named_or_categories())
}

/// What a cell looks like on its own, before its column is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// It has no value.
    Missing,
    /// A number under either decimal mark, or an infinity.
    Number,
    /// A date or a time, whether or not it can be read.
    Date,
    /// Anything else.
    Text,
}

impl Look {
    /// What this text looks like.
    pub fn of(text: &str) -> Self {
        match text {
            _ if any_number(text).is_some() || is_infinite(text) => Self::Number,
            _ if is_missing(text) => Self::Missing,
            _ if Date::parse(text).is_some() => Self::Date,
            _ => Self::Text,
        }
    }
}

/// Groups the spellings of each category, and names it by its commonest.
fn categories(counted: &[(&str, usize)], declared: Declared, mark: DecimalMark) -> Verdict {
    let listed = declared == Declared::Listed;
    let keeps_na = na_is_a_code(counted.iter().map(|&(text, _)| text));
    let spelling = |text: &str| {
        let text = tidy(text);
        let missing =
            text.is_empty() || (is_missing(&text) && !listed && !(keeps_na && text == "NA"));
        (!missing).then(|| match mark.number(&text) {
            _ if listed => text,
            // A file's reader has kept only the values of an undeclared column's numbers.
            Some(value) if declared != Declared::Categories => (value + 0.0).to_string(),
            _ => without_zero_fraction(&text).to_owned(),
        })
    };
    let spellings: Vec<_> = counted.iter().map(|&(text, _)| spelling(text)).collect();
    let mut counts: HashMap<&str, usize> = HashMap::default();
    for (spelling, &(_, count)) in spellings.iter().zip(counted) {
        spelling.iter().for_each(|spelling| *counts.entry(spelling).or_default() += count);
    }
    let mut sorted: Vec<_> = counts.into_iter().map(|(text, n)| (folded(text), text, n)).collect();
    sorted.sort_unstable();

    let is_word = |text: &str| !listed && text.chars().count() >= SHORTEST_WORD;
    let (mut names, mut indices) = (Vec::new(), HashMap::default());
    for group in sorted.chunk_by(|a, b| a.0 == b.0 && is_word(&a.0)) {
        indices.extend(group.iter().map(|&(_, text, _)| (text, names.len() as f64)));
        names.extend(group.iter().max_by_key(|entry| entry.2).map(|entry| entry.1.to_owned()));
    }
    let note = sorted.array_windows().find(|[a, b]| !listed && a.0 == b.0).map(|[a, b]| {
        let how = if is_word(&a.0) {
            "one category"
        } else {
            "two categories; spell them alike if they are one"
        };
        format!("{:?} and {:?} count as {how}", a.1, b.1)
    });
    let values =
        spellings.iter().map(|text| text.as_deref().map_or(f64::NAN, |text| indices[text]));
    Verdict::Feature {
        kind: ColumnKind::Category(Categories::unchecked(names)),
        values: values.collect(),
        note,
    }
}
