//! Columns that tell a model nothing, judged by their content.

use foldhash::HashSet;

/// In fewer rows, every value of an ordinary column may well be different.
pub(crate) const FEWEST_ROWS: usize = 10;
/// Row numbers still count when a split or a filter has kept one row in this many.
const WIDEST_SPREAD: f64 = 4.0;
/// If random measurements would repeat this often on average, the chance of no repeat is 1 in
/// 160,000. A column without repeats is then taken for row numbers.
const TELLING_REPEATS: f64 = 12.0;
/// Distinct whole numbers in this range are years, and not row numbers.
const YEARS: std::ops::RangeInclusive<f64> = 1700.0..=2200.0;
/// Fewer consecutive numbers than this may be ages or sizes. They count as row numbers only if they
/// start at 0, 1, 100, 101 and so on, or at 1000 or more.
const LONGEST_GRID: f64 = 100.0;

/// Why a column is left out of the features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    /// Every cell is missing.
    Empty,
    /// Nearly every row has a text of its own.
    Names,
    /// It numbers the rows, in any order.
    RowNumbers,
}

impl std::fmt::Display for LeftOut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Empty => "no values",
            Self::Names => "names or ids",
            Self::RowNumbers => "row numbers",
        })
    }
}

/// Whether to leave out a training column of numbers, in which NaN is missing.
///
/// Row numbers are whole, all different, and so close together that measurements would have
/// repeated. Years, grids with another step than 1, and short runs such as 18 to 65 are measurements.
pub fn judge_numbers(mut values: impl ExactSizeIterator<Item = f64>) -> Option<LeftOut> {
    let rows = values.len() as f64;
    let Some(first) = values.next().filter(|first| !first.is_nan()) else {
        return values.all(f64::is_nan).then_some(LeftOut::Empty);
    };
    let (mut lowest, mut highest, mut step) = (first, first, 0);
    let mut seen = HashSet::default();
    for value in std::iter::once(first).chain(values) {
        (lowest, highest) = (lowest.min(value), highest.max(value));
        let is_close = highest - lowest < WIDEST_SPREAD * rows && lowest >= 0.0;
        if value.fract() != 0.0 || !is_close || !seen.insert(value as u64) {
            return None;
        }
        step = common_divisor((value - first).abs() as u64, step);
    }
    let span = highest - lowest + 1.0;
    let telling = match span == rows {
        true => rows >= LONGEST_GRID || lowest % 100.0 <= 1.0 || lowest >= 1000.0,
        false => rows * rows / (2.0 * span) >= TELLING_REPEATS,
    };
    let years = YEARS.contains(&lowest) && YEARS.contains(&highest);
    (seen.len() >= FEWEST_ROWS && step == 1 && telling && !years).then_some(LeftOut::RowNumbers)
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

/// The columns to keep after all, given the verdict on each, so that a table is not left without
/// features. They are to be judged again as [`Declared::Feature`](crate::Declared::Feature).
pub fn last_features(verdicts: &[Option<LeftOut>]) -> Vec<usize> {
    let with = |why| (0..verdicts.len()).filter(move |&column| verdicts[column] == why);
    match (with(None).next(), with(Some(LeftOut::RowNumbers)).next()) {
        (Some(_), _) => Vec::new(),
        (None, Some(_)) => with(Some(LeftOut::RowNumbers)).collect(),
        (None, None) => with(Some(LeftOut::Names)).collect(),
    }
}
