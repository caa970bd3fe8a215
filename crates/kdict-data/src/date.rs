//! Dates and times, as seconds since 1970.

use crate::cell::is_digits;
use crate::number::any_number;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// The days of a common year before each month, and in all.
const DAYS_BEFORE: [i64; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const LONGEST_DATE: usize = 64;
const DAY: f64 = 86_400.0;

/// The two readings of a text that looks like a date. They differ only for a date such as
/// `01/02/2024`. Neither exists for one that cannot be read, such as `3 Jan 24`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Date {
    pub day_first: Option<f64>,
    pub month_first: Option<f64>,
}

impl Date {
    fn plain(seconds: Option<f64>) -> Self {
        Self { day_first: seconds, month_first: seconds }
    }

    /// `None` if the text does not look like a date or a time.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(seconds) = plain_iso(text.as_bytes()) {
            return Some(Self::plain(Some(seconds)));
        }
        let first_word = text.bytes().take_while(u8::is_ascii_alphabetic).count();
        let starts_well = first_word <= 1
            || [&MONTHS[..], &WEEKDAYS]
                .iter()
                .any(|names| named(&text[..first_word], names).is_some());
        if !starts_well
            || text.len() > LONGEST_DATE
            || !text.bytes().any(|byte| byte.is_ascii_digit())
        {
            return None;
        }
        let Some(colon) = text.find(':') else {
            return Self::of_day(text).or_else(|| Self::parse(&with_separators(text)?));
        };
        let day = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let time = time(&text[day.len()..]);
        if day.is_empty() {
            return Some(Self::plain(Some(time?)));
        }
        let day = Self::of_day(day.trim_end_matches(['T', ' ']).trim_end_matches(" at"))?;
        let at = |midnight: Option<f64>| Some(midnight? + time?);
        Some(Self { day_first: at(day.day_first), month_first: at(day.month_first) })
    }

    fn of_day(text: &str) -> Option<Self> {
        use Field::{Month, Short, Word, Year};
        if let Some(start) = period(text) {
            return Some(Self::plain(Some(start)));
        }
        let words = text.split([' ', '-', '/', '.', ',', '\u{a0}', '年', '月', '日']);
        let mut words = words.filter(|word| !word.is_empty() && named(word, &WEEKDAYS).is_none());
        let mut next = || words.next().map_or(Some(Field::End), Field::parse);
        let fields = [next()?, next()?, next()?];
        if next()? != Field::End {
            return None;
        }
        // Numbers between commas or spaces, with no month's name, may be a list and not a date.
        let joined = !text.trim_end_matches(',').contains([',', ' ']);
        let is_day_and_month = |a: i64, b: i64| a.min(b) >= 1 && a.min(b) <= 12 && a.max(b) <= 31;
        Some(match fields {
            [Year(year), Short(month @ 1..=12) | Month(month), Short(day)]
            | [Short(day), Month(month), Year(year)]
            | [Month(month), Short(day), Year(year)] => Self::plain(midnight(year, month, day)),
            [Month(month), Year(year), Field::End] | [Year(year), Month(month), Field::End] => {
                Self::plain(midnight(year, month, 1))
            }
            [Year(year), Short(month @ 1..=12), Field::End]
            | [Short(month @ 1..=12), Year(year), Field::End]
                if joined && !text.contains('.') =>
            {
                Self::plain(midnight(year, month, 1))
            }
            [Short(a), Short(b), Year(year)] if is_day_and_month(a, b) => {
                match text.contains('.') {
                    true => Self::plain(midnight(year, b, a)),
                    false => {
                        Self { day_first: midnight(year, b, a), month_first: midnight(year, a, b) }
                    }
                }
            }
            // A version such as 1.2.10 is shorter than a date with points.
            [Short(a), Short(b), Short(_)]
                if joined && is_day_and_month(a, b) && (text.contains('/') || text.len() == 8) =>
            {
                Self::default()
            }
            [Short(_), Month(_), Short(_) | Field::End]
            | [Month(_), Short(_), Short(_) | Field::End]
            | [Short(1..=31), Word, Year(_)]
                if text.len() > 3 =>
            {
                Self::default()
            }
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Year(i64),
    /// One or two digits.
    Short(i64),
    Month(i64),
    /// Perhaps a month in another language.
    Word,
    End,
}

impl Field {
    fn parse(word: &str) -> Option<Self> {
        let rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &word[..word.len() - rest.len()];
        Some(match (digits.len(), rest.as_bytes()) {
            (4, b"") => Self::Year(digits.parse().ok()?),
            (1 | 2, b"" | b"st" | b"nd" | b"rd" | b"th") => Self::Short(digits.parse().ok()?),
            _ if word.chars().all(char::is_alphabetic) => {
                named(word, &MONTHS).map_or(Self::Word, |index| Self::Month(index as i64 + 1))
            }
            _ => return None,
        })
    }
}

/// The start of a quarter or an ISO week, such as `2024Q1`, `Q1 2024` or `2024-W05`.
fn period(text: &str) -> Option<f64> {
    const GAPS: [char; 3] = [' ', '-', '/'];
    let (number, year) = match text.split_once(['Q', 'W'])? {
        ("", rest) => rest.split_once(GAPS)?,
        (year, number) => (number, year.trim_end_matches(GAPS)),
    };
    let (Field::Short(number), Field::Year(year)) = (Field::parse(number)?, Field::parse(year)?)
    else {
        return None;
    };
    if text.contains('Q') {
        return midnight(year, 3 * number - 2, 1);
    }
    // Week 1 holds 4 January, and 1970 began three days after a Monday.
    let fourth = midnight(year, 1, 4)?;
    let monday = fourth - (fourth + 3.0 * DAY).rem_euclid(7.0 * DAY);
    (1..=53).contains(&number).then_some(monday + (number - 1) as f64 * 7.0 * DAY)
}

/// The ISO text of a moment between the years 1 and 9999, to the second. Midnight has no time.
pub(crate) fn iso_text(seconds: f64) -> String {
    let start = |year, month| midnight(year, month, 1).unwrap_or(f64::NAN);
    let seconds = seconds.round().clamp(start(1, 1), start(10_000, 1) - 1.0);
    let latest = 1971 + (seconds / (365.2425 * DAY)) as i64;
    let year = (1..=latest).rfind(|&year| start(year, 1) <= seconds).unwrap_or(1);
    let month = (1..=12).rfind(|&month| start(year, month) <= seconds).unwrap_or(1);
    let rest = (seconds - start(year, month)) as i64;
    let day = format!("{year:04}-{month:02}-{:02}", rest / 86_400 + 1);
    match rest % 86_400 {
        0 => day,
        time => format!("{day}T{:02}:{:02}:{:02}", time / 3600, time / 60 % 60, time % 60),
    }
}

/// Which of the names a word is, in full or cut to three letters or more.
fn named(word: &str, names: &[&str]) -> Option<usize> {
    if word.len() < 3 || !word.as_bytes()[0].is_ascii_alphabetic() {
        return None;
    }
    names
        .iter()
        .position(|name| name.get(..word.len()).is_some_and(|n| n.eq_ignore_ascii_case(word)))
}

/// The fast path for `2024-01-31` and `2024-01-31 14:30:00`.
fn plain_iso(text: &[u8]) -> Option<f64> {
    let two = |at: usize| {
        let [tens, ones] = [text[at], text[at + 1]].map(|byte| byte.wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| i64::from(10 * tens + ones))
    };
    let seconds = match text {
        [_, _, _, _, b'-', _, _, b'-', _, _] => 0,
        [
            _,
            _,
            _,
            _,
            b'-',
            _,
            _,
            b'-',
            _,
            _,
            b' ' | b'T',
            _,
            _,
            b':',
            ..b'6',
            _,
            b':',
            ..b'6',
            _,
        ] => (two(11)? * 60 + two(14)?) * 60 + two(17)?,
        _ => return None,
    };
    Some(midnight(100 * two(0)? + two(2)?, two(5)?, two(8)?)? + seconds as f64)
}

/// Rewrites ISO's compact `20240131T120000`.
fn with_separators(text: &str) -> Option<String> {
    let (day, rest) = text.split_once('T').filter(|(day, _)| day.len() == 8 && is_digits(day))?;
    let (time, zone) = rest.split_at_checked(6).filter(|(time, _)| is_digits(time))?;
    let (year, month, day) = (&day[..4], &day[4..6], &day[6..]);
    Some(format!("{year}-{month}-{day}T{}:{}:{}{zone}", &time[..2], &time[2..4], &time[4..]))
}

/// The start of a day of the Gregorian calendar, if there is such a day.
fn midnight(year: i64, month: i64, day: i64) -> Option<f64> {
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let month = usize::try_from(month - 1).ok()?;
    let days_before =
        |year: i64| 365 * year + (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
    let length =
        DAYS_BEFORE.get(month + 1)? - DAYS_BEFORE[month] + i64::from(is_leap && month == 1);
    (1..=length).contains(&day).then(|| {
        let in_year = DAYS_BEFORE[month] + i64::from(is_leap && month > 1) + day - 1;
        ((days_before(year) - days_before(1970) + in_year) * 86_400) as f64
    })
}

/// Seconds from midnight in UTC of `H:MM`, with or without seconds, AM or PM, and an offset.
fn time(text: &str) -> Option<f64> {
    let rest =
        text.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ':' | '.' | ','));
    let mut parts = text[..text.len() - rest.len()].splitn(3, ':');
    let mut hours: u32 = parts.next()?.parse().ok()?;
    let minutes: u32 = parts.next().filter(|part| part.len() == 2)?.parse().ok()?;
    let seconds = parts.next().map_or(Some(0.0), any_number)?;
    let mut zone = rest.trim_start();
    if let Some((half, after)) = zone.split_at_checked(2)
        && let Some(half) = ["am", "pm"].iter().position(|word| half.eq_ignore_ascii_case(word))
    {
        (hours, zone) = (hours % 12 + 12 * half as u32, after.trim_start());
    }
    let clock = f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0 + seconds;
    (minutes < 60 && seconds < 61.0).then_some(clock - offset(zone)?)
}

/// The seconds by which a zone such as `Z`, `UTC` or `+05:30` is ahead of UTC.
fn offset(zone: &str) -> Option<f64> {
    let zone =
        ["Z", "z", "UTC", "GMT"].iter().find_map(|utc| zone.strip_prefix(utc)).unwrap_or(zone);
    let Some(size) = zone.strip_prefix(['+', '-']) else { return zone.is_empty().then_some(0.0) };
    let (hours, minutes) = size.split_once(':').or(size.split_at_checked(2)).unwrap_or((size, ""));
    let hours = hours.parse::<u8>().ok().filter(|&hours| hours < 24)?;
    let minutes =
        if minutes.is_empty() { 0 } else { minutes.parse::<u8>().ok().filter(|&m| m < 60)? };
    let seconds = f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0;
    Some(if zone.starts_with('-') { -seconds } else { seconds })
}
