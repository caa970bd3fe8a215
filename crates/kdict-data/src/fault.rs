//! Why a cell cannot be read.

/// A text that does not belong in its column.
///
/// It prints as what is wrong with the text, to follow the caller's words for where it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{:?} {fault}", text.chars().take(40).collect::<String>())]
pub struct CellError {
    /// Its position among the texts that were given.
    pub index: usize,
    /// The text itself.
    pub text: String,
    /// What is wrong with it.
    pub fault: Fault,
}

/// What is wrong with a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// A stray in a column of numbers.
    #[error("is not a number")]
    NotANumber,
    /// An infinity.
    #[error("is not a finite number")]
    Infinite,
    /// An amount such as `12 kg`, `$5` or `5%`.
    #[error("is not a number: it has a unit, a currency or other text beside its digits")]
    Unit,
    /// A number such as `(12)`, `12-` or `1 200`.
    #[error("is not a plain number; write it like -1234.5, with no thousands separator")]
    Notation,
    /// A number such as `1,234`.
    #[error(
        "has a comma that could mark decimals or thousands; save the numbers with a decimal point and no thousands separator"
    )]
    Thousands,
    /// A decimal comma among decimal points, or the reverse.
    #[error(
        "has another decimal mark than the other numbers; use either points or commas, and no thousands separator"
    )]
    DecimalMark,
    /// A stray in a column of dates.
    #[error("is not a date")]
    NotADate,
    /// A date that does not exist, or lacks its century, or has a foreign month or a named zone.
    #[error(
        "looks like a date, but not one that can be read; write dates like 2024-01-31 or 2024-01-31T14:30+01:00"
    )]
    UnclearDate,
    /// A date such as `01/02/2024`, in a column where no date shows the order.
    #[error("is a date that could have its day or its month first")]
    DayOrMonth,
}

impl Fault {
    pub(crate) fn at(self, index: usize, text: &str) -> CellError {
        CellError { index, text: text.to_owned(), fault: self }
    }
}
