//! The columns that an ARFF header declares.

use super::tokens::Tokens;
use crate::error::{Result, bail, quoted};
use foldhash::HashSet;
use kdict_data::{DecimalMark, is_digits, is_missing};
use std::borrow::Cow;

pub(super) enum Attribute {
    Numeric,
    Nominal {
        first: String,
        values: HashSet<String>,
    },
    String,
    /// With its pattern, such as `dd/MM/yyyy`.
    Date(String),
}

impl Attribute {
    /// Reads what follows the attribute's name. `None` means that its list goes on in the next line.
    pub fn parse(tokens: &mut Tokens, commas: bool) -> Result<Option<Self>> {
        if tokens.eat(b'{') {
            let mut values = Vec::new();
            while !tokens.eat(b'}') {
                match tokens.peek() {
                    None => return Ok(None),
                    Some(b'{') => bail!(Malformed, "a list of values is not closed"),
                    Some(_) => values.push(tokens.value(commas)?.into_owned()),
                }
            }
            let first = values.first().cloned().unwrap_or_default();
            return Ok(Some(Self::Nominal { first, values: values.into_iter().collect() }));
        }
        Ok(Some(match tokens.word()?.to_ascii_lowercase().as_str() {
            "numeric" | "real" | "integer" => Self::Numeric,
            "string" => Self::String,
            "date" => Self::Date(tokens.value(true)?.into_owned()),
            "relational" => bail!(Unsupported, "relational attributes are not read"),
            other => bail!(Malformed, "{} is not a type of attribute", quoted(other)),
        }))
    }

    /// The value that a sparse row leaves out.
    pub fn zero(&self) -> &str {
        match self {
            Self::Numeric => "0",
            Self::Nominal { first, .. } => first,
            Self::String => "",
            Self::Date(_) => "1970-01-01",
        }
    }

    /// A value as the cell of a table, if it is of this type.
    pub fn cell<'a>(&self, value: Cow<'a, str>) -> Result<Cow<'a, str>> {
        match self {
            Self::Numeric if DecimalMark::Point.number(&value).is_none() && !is_missing(&value) => {
                bail!(Malformed, "{} is not a finite number", quoted(&value))
            }
            Self::Nominal { values, .. } if !value.is_empty() && !values.contains(&*value) => {
                bail!(
                    Malformed,
                    "{} is not among the values that the header declares",
                    quoted(&value)
                )
            }
            Self::Date(pattern) => Ok(iso_date(pattern, &value).map_or(value, Cow::from)),
            _ => Ok(value),
        }
    }
}

/// Rewrites a date whose pattern has only numbers. Other dates tell their own order.
fn iso_date(pattern: &str, mut text: &str) -> Option<String> {
    let mut fields = ["1970", "1", "1", "0", "00", "00"];
    let pattern = pattern.replace("'T'", "T");
    let mut runs = pattern.as_bytes().chunk_by(|a, b| a == b).peekable();
    let field = |run: &[u8]| b"yMdHms".iter().position(|letter| *letter == run[0]);
    while let Some(run) = runs.next() {
        let Some(index) = field(run) else {
            text = text.strip_prefix(str::from_utf8(run).ok()?)?;
            continue;
        };
        // Only the pattern says where a field ends that another follows directly.
        let length = match runs.peek().and_then(|next| field(next)) {
            Some(_) => run.len(),
            None => text.bytes().take_while(u8::is_ascii_digit).count(),
        };
        (fields[index], text) =
            text.split_at_checked(length).filter(|(digits, _)| is_digits(digits))?;
    }
    let [year, month, day, hours, minutes, seconds] = fields;
    let is_whole = text.is_empty() && !pattern.is_empty() && year.len() == 4;
    is_whole.then(|| format!("{year}-{month}-{day}T{hours}:{minutes:0>2}:{seconds}"))
}
