//! Class labels, kept as the user wrote them.

use crate::error::{Result, bail};
use crate::limits::{MAX_CLASSES, MAX_LABEL_BYTES};
use foldhash::HashMap;
use std::{borrow::Cow, ops::Range};
use unicode_normalization::UnicodeNormalization;

/// What decides a label's class: its text, less an integer's trailing `.0`.
/// Spellings that look the same are the same: of an accented letter, a space or a minus sign.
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
        return without_zeros(&plain).to_owned().into();
    }
    without_zeros(label).into()
}

fn without_zeros(label: &str) -> &str {
    match label.split_once(['.', ',']) {
        // `1,000` may be a thousand.
        Some((_, "000")) if label.contains(',') => label,
        Some((whole, zeros))
            if is_digits(whole.strip_prefix(['+', '-']).unwrap_or(whole))
                && !zeros.is_empty()
                && zeros.bytes().all(|byte| byte == b'0') =>
        {
            whole
        }
        _ => label,
    }
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The class of each sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    names: Vec<String>,
    ids: Vec<usize>,
}

impl Labels {
    /// Groups one text for each sample into classes, by [`class_key`].
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut builder = LabelsBuilder::default();
        texts.into_iter().try_for_each(|text| builder.push(text.as_ref()))?;
        Ok(builder.finish())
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

    /// Each sample's class as an index into another list of names, such as a model's.
    pub fn ids_in(&self, names: &[impl AsRef<str>]) -> Vec<Option<usize>> {
        let known: HashMap<_, _> = names.iter().map(|n| class_key(n.as_ref())).zip(0..).collect();
        let ids: Vec<_> = self.names.iter().map(|n| known.get(&class_key(n)).copied()).collect();
        self.ids.iter().map(|&id| ids[id]).collect()
    }
}

#[derive(Default)]
pub(crate) struct LabelsBuilder {
    classes: HashMap<String, usize>,
    names: Vec<String>,
    ids: Vec<usize>,
}

impl LabelsBuilder {
    #[inline]
    pub fn push(&mut self, text: &str) -> Result<()> {
        let id = match self.classes.get(text) {
            Some(&id) if self.names[id].len() == text.len() => id,
            _ => self.class(text)?,
        };
        self.ids.push(id);
        Ok(())
    }

    /// Appends the labels that another thread has gathered.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        let ids: Vec<_> = other.names.iter().map(|name| self.class(name)).collect::<Result<_>>()?;
        self.ids.extend(other.ids.iter().map(|&id| ids[id]));
        Ok(())
    }

    fn class(&mut self, text: &str) -> Result<usize> {
        if text.is_empty() {
            bail!(Malformed, "the label is empty");
        }
        if text.len() > MAX_LABEL_BYTES {
            bail!(TooLarge, "a label is past the limit of {MAX_LABEL_BYTES} bytes");
        }
        let key = class_key(text);
        let id = self.classes.get(key.as_ref()).copied().unwrap_or(self.names.len());
        if id == MAX_CLASSES {
            bail!(
                TooLarge,
                "the labels are past the limit of {MAX_CLASSES} classes; --ignore leaves out a column that does not hold classes"
            );
        } else if id == self.names.len() {
            self.classes.insert(key.into_owned(), id);
            self.names.push(text.to_owned());
        } else if text.len() < self.names[id].len() {
            // The shortest spelling names the class, so that the order of the rows does not.
            self.names[id] = text.to_owned();
        }
        Ok(id)
    }

    pub fn extend(&mut self, labels: &Labels, samples: Range<usize>) -> Result<()> {
        labels.ids[samples].iter().try_for_each(|&id| self.push(&labels.names[id]))
    }

    pub fn finish(self) -> Labels {
        let Self { names, mut ids, .. } = self;
        let values: Option<Vec<f64>> = names.iter().map(|name| name.parse().ok()).collect();
        let mut order: Vec<usize> = (0..names.len()).collect();
        order.sort_by_key(|&id| &names[id]);
        if let Some(values) = values {
            order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        }
        let mut rank = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &id)| rank[id] = position);
        ids.iter_mut().for_each(|id| *id = rank[*id]);
        Labels { names: order.into_iter().map(|id| names[id].clone()).collect(), ids }
    }
}
