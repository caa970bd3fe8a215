//! Class labels, kept as the user wrote them.

use crate::error::{Error, Result, error};
use crate::limits::{MAX_CLASSES, MAX_LABEL_BYTES};
use crate::texts::Texts;
use foldhash::HashMap;
use kdict_data::{DecimalMark, any_number, without_zero_fraction};
use std::borrow::Cow;
use unicode_normalization::UnicodeNormalization;

/// Up to this many numbers may be the steps of a scale, such as ratings.
const MOST_STEPS: usize = 20;
/// Up to this many whole numbers may be codes.
const MOST_CODES: usize = 100;
/// Fewer classes than this are not taken for measurements, even if no label repeats.
const FEWEST_TELLING: usize = 6;

/// The text by which labels are grouped into classes. An integer loses its trailing `.0`, or the
/// exponent that NumPy gives it. Accented letters, spaces and minus signs that look the same are
/// made the same, and `true` and `false` are put in lower case.
///
/// ```
/// use kdict_io::class_key;
/// assert_eq!(class_key("6.000"), class_key("6"));
/// assert_ne!(class_key("1.10"), class_key("1.1"));
/// assert_ne!(class_key("007"), class_key("7"));
/// ```
pub fn class_key(label: &str) -> Cow<'_, str> {
    if !label.is_ascii() {
        let plain = |c| match c {
            '\u{a0}' => ' ',
            '−' => '-',
            other => other,
        };
        let plain: String = label.nfc().map(plain).collect();
        return without_zero_fraction(&plain).to_owned().into();
    }
    let boolean = ["false", "true"].into_iter().find(|word| label.eq_ignore_ascii_case(word));
    without_exponent(label)
        .map_or(boolean.unwrap_or(without_zero_fraction(label)).into(), Cow::from)
}

/// The digits of an integer that is written like `1.000e+01`. A code such as `2E5` is not one.
fn without_exponent(label: &str) -> Option<String> {
    let (mantissa, exponent) = label.split_once(['e', 'E'])?;
    let value = DecimalMark::Point.number(label).filter(|v| v.fract() == 0.0 && v.abs() < 1e15)?;
    (mantissa.contains('.') && exponent.starts_with(['+', '-'])).then(|| (value + 0.0).to_string())
}

/// The same for labels that are numbers, so that `+1` is `1`.
fn value_key(label: &str) -> Cow<'_, str> {
    let value = DecimalMark::Point.number(label).filter(|value| value.abs() < 1e15);
    value.map_or_else(|| class_key(label), |value| (value + 0.0).to_string().into())
}

/// The class of each sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    names: Vec<String>,
    ids: Vec<usize>,
    /// Whether the format says that labels with one value are one class.
    by_value: bool,
}

impl Labels {
    /// Groups one text for each sample into classes, by [`class_key`].
    ///
    /// # Errors
    /// If a label is empty, or past a limit on its length or on the number of classes.
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        Self::from_texts(&texts.into_iter().collect(), false).map_err(|(_, error)| error)
    }

    /// An error comes with its row.
    pub(crate) fn from_texts(texts: &Texts, by_value: bool) -> Result<Self, (usize, Error)> {
        let key = if by_value { value_key } else { class_key };
        let (mut classes, mut names, mut ids) =
            (HashMap::default(), Vec::<String>::new(), Vec::new());
        for (code, text) in texts.distinct().enumerate() {
            let id = *classes.entry(key(text)).or_insert(names.len());
            check(text, id).map_err(|error| (texts.first_cell(code), error))?;
            let name = without_exponent(text).unwrap_or_else(|| text.to_owned());
            match names.get_mut(id) {
                // The shortest spelling names the class, so that the order of the rows does not.
                Some(known) if (name.len(), &name) < (known.len(), known) => *known = name,
                Some(_) => {}
                None => names.push(name),
            }
            ids.push(id);
        }
        let values: Option<Vec<f64>> = names.iter().map(|name| name.parse().ok()).collect();
        let mut order: Vec<usize> = (0..names.len()).collect();
        order.sort_by_key(|&id| &names[id]);
        if let Some(values) = values {
            order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        }
        let mut rank = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &id)| rank[id] = position);
        ids.iter_mut().for_each(|id| *id = rank[*id]);
        let names = order.into_iter().map(|id| names[id].clone()).collect();
        Ok(Self { names, ids: texts.spread(&ids), by_value })
    }

    /// The classes as they were written, sorted: by value if all are numbers, else as text.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each sample's class, as an index into [`names`](Self::names).
    pub fn ids(&self) -> &[usize] {
        &self.ids
    }

    /// Each sample's class name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.ids.iter().map(|&id| self.names[id].as_str())
    }

    /// Whether these look like measurements, and not classes: they are many different numbers, of
    /// which some are rare. Whole numbers that count up with hardly a gap are classes in any case.
    ///
    /// ```
    /// use kdict_io::Labels;
    /// let labels = |of: fn(u32) -> f64| Labels::new((0..500).map(|at| of(at).to_string()));
    /// assert!(labels(|at| f64::from(90_000 + at * at))?.look_like_measurements());
    /// assert!(!labels(|at| f64::from(at / 2))?.look_like_measurements());
    /// assert!(!labels(|at| f64::from(at % 50) / 4.0)?.look_like_measurements());
    /// # Ok::<(), kdict_io::Error>(())
    /// ```
    pub fn look_like_measurements(&self) -> bool {
        let (samples, classes) = (self.ids.len(), self.names.len());
        let is_padded = |name: &str| matches!(name.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let numbers = self.names.iter().filter(|name| !is_padded(name));
        let values: Vec<f64> = numbers.filter_map(|name| any_number(name)).collect();
        let mut sizes = vec![0; classes];
        self.ids.iter().for_each(|&id| sizes[id] += 1);
        let singles = sizes.iter().filter(|&&size| size == 1).count();
        let rarely_repeat = 2 * classes > samples;
        if 2 * values.len() <= classes {
            false
        } else if values.iter().any(|value| value.fract() != 0.0) {
            let is_uneven = singles > 0 || sizes.iter().any(|size| 4 * size * classes < samples);
            is_uneven && (classes > MOST_STEPS || (rarely_repeat && classes >= FEWEST_TELLING))
        } else {
            let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick));
            let span = high.zip(low).map_or(0.0, |(high, low)| high - low + 1.0);
            let are_many = classes > MOST_CODES || (rarely_repeat && classes > MOST_STEPS);
            are_many && 10 * singles >= classes && 0.9 * span > classes as f64
        }
    }

    /// Each sample's class as an index into another list of names, such as a model's.
    pub fn ids_in(&self, names: &[impl AsRef<str>]) -> Vec<Option<usize>> {
        let key = if self.by_value { value_key } else { class_key };
        let known: HashMap<_, _> = names.iter().map(|name| key(name.as_ref())).zip(0..).collect();
        let ids: Vec<_> = self.names.iter().map(|name| known.get(&key(name)).copied()).collect();
        self.ids.iter().map(|&id| ids[id]).collect()
    }
}

fn check(label: &str, id: usize) -> Result<()> {
    Err(match label.len() {
        0 => error!(Malformed, "the label is empty"),
        length if length > MAX_LABEL_BYTES => {
            error!(TooLarge, "a label is past the limit of {MAX_LABEL_BYTES} bytes")
        }
        _ if id >= MAX_CLASSES => error!(
            TooLarge,
            "the labels are past the limit of {MAX_CLASSES} classes; --regress reads them as measurements, and --ignore leaves the column out"
        ),
        _ => return Ok(()),
    })
}
