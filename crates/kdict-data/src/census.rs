//! Whether a column holds numbers or dates, so that any other text in it (a stray) is an error.

use crate::cell::is_no_quantity;
use crate::date::Date;
use crate::number::{Amount, DecimalMark, amount};
use foldhash::HashSet;

/// A scale such as `2`, `3`, `4`, `5more` has at most this many numbers.
const FEW_STEPS: usize = 12;
/// The words of such a scale fill at least this share of the cells. Rarer ones are strays.
const WORD_SHARE: f64 = 0.05;
/// If this many different texts fill a tenth of the cells, the column holds codes such as ticket
/// numbers, and the texts are not typing errors.
const MANY_TEXTS: usize = 20;
/// Amounts come in a few units. With more, the letters are part of a code.
const MOST_UNITS: usize = 4;

#[derive(Clone, Copy, Default)]
struct Tally {
    cells: usize,
    distinct: usize,
}

impl Tally {
    fn add(&mut self, cells: usize, distinct: usize) {
        self.cells += cells;
        self.distinct += distinct;
    }
}

/// What the cells that are not missing look like.
#[derive(Default)]
pub(crate) struct Census {
    all: Tally,
    /// Plain numbers, and those with a unit or in another notation.
    numbers: Tally,
    dates: Tally,
    /// Whether some cell is clearly an amount although it cannot be read, such as `5%`.
    has_sure_amounts: bool,
    /// The cells that are not plain numbers.
    words: usize,
    /// Those of them whose text is repeated.
    repeated_words: usize,
    /// Those of them that are bounds such as `7+`.
    bounds: usize,
    /// Each text's date.
    pub parsed: Vec<Option<Date>>,
}

impl Census {
    pub fn take(counted: &[(&str, usize)], mark: DecimalMark) -> Self {
        let mut census = Self { parsed: vec![None; counted.len()], ..Self::default() };
        let (mut units, mut with_units) = (HashSet::default(), Tally::default());
        for (&(text, count), parsed) in counted.iter().zip(&mut census.parsed) {
            let text = text.trim();
            if is_no_quantity(text) {
                continue;
            }
            census.all.add(count, 1);
            if mark.number(text).is_some() {
                census.numbers.add(count, 1);
                continue;
            }
            census.words += count;
            census.repeated_words += if count > 1 { count } else { 0 };
            census.bounds += if is_bound(text, mark) { count } else { 0 };
            *parsed = Date::parse(text);
            match parsed.is_none().then(|| amount(text)) {
                None => census.dates.add(count, 1),
                Some(Some(Amount::Worded(unit))) => {
                    units.insert(unit);
                    with_units.add(count, 1);
                }
                Some(Some(Amount::Signed | Amount::Unread)) => {
                    census.has_sure_amounts = true;
                    census.numbers.add(count, 1);
                }
                Some(None) => {}
            }
        }
        if are_units(&units, with_units.distinct) {
            census.numbers.add(with_units.cells, with_units.distinct);
        }
        census
    }

    pub fn holds_numbers(&self) -> bool {
        self.is_mostly(self.numbers) && !self.is_scale()
    }

    pub fn holds_dates(&self) -> bool {
        self.is_mostly(self.dates)
    }

    fn is_mostly(&self, Tally { cells, distinct }: Tally) -> bool {
        let all = self.all;
        let most = 2 * cells >= all.cells || (distinct > FEW_STEPS && 2 * distinct > all.distinct);
        let is_mixed =
            all.distinct - distinct >= MANY_TEXTS && 10 * (all.cells - cells) >= all.cells;
        most && !is_mixed
    }

    /// A few numbers that repeat are the steps of a scale, if words or bounds stand with them:
    /// `2`, `3`, `5more`, or `3 doors`, `5 doors`.
    fn is_scale(&self) -> bool {
        let distinct = self.numbers.distinct;
        let has_words = self.repeated_words as f64 >= WORD_SHARE * self.all.cells as f64;
        let has_bounds = self.bounds > 0 && self.bounds == self.words;
        distinct <= FEW_STEPS
            && 2 * distinct <= self.all.cells
            && (has_words || has_bounds)
            && !self.has_sure_amounts
    }
}

/// Whether a text is the open end of a range, such as `>3` or `7+`.
fn is_bound(text: &str, mark: DecimalMark) -> bool {
    let number = text.trim_start_matches(['<', '>', '=', '≤', '≥', ' ']).trim_end_matches('+');
    number.len() < text.len() && mark.number(number).is_some()
}

/// Whether the words after so many `distinct` numbers are their units. In `1. White`, `2. Black`
/// each number has a word of its own, and `12A`, `12B` are seats.
fn are_units(words: &HashSet<&str>, distinct: usize) -> bool {
    let are_letters =
        [["A", "B"], ["a", "b"]].iter().any(|it| it.iter().all(|l| words.contains(l)));
    words.len() <= MOST_UNITS.min(distinct.div_ceil(2)) && !are_letters
}
