//! The categories of a column, and which of them a later text means.

use crate::cell::{folded, is_missing, is_no_quantity, tidy, truth, without_zero_fraction};
use crate::number::any_number;
use foldhash::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

/// The value, in a matrix of samples, of a category that training did not see.
pub const UNSEEN: f64 = -1.0;

/// The names of a column's categories. In a matrix of samples, a category is its index here.
#[derive(Clone)]
pub struct Categories(Arc<Inner>);

struct Inner {
    names: Vec<String>,
    /// Each key's category, or `None` if several share it. It is built on first use, since only
    /// later files need it.
    keys: OnceLock<HashMap<Key, Option<usize>>>,
}

/// Names that cannot be a column's categories.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CategoriesError {
    /// There are no names.
    #[error("a column of categories has none")]
    NoNames,
    /// A name is empty, or only spaces.
    #[error("a category has no name")]
    Blank,
    /// A name stands twice.
    #[error("the category {0:?} stands twice")]
    Repeated(String),
}

/// Something that a later text can have in common with a name.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Exact(String),
    Letters(String),
    Value(u64),
    Truth(bool),
}

/// A text's keys, from the strictest.
fn keys(text: &str) -> impl Iterator<Item = Key> {
    let text = tidy(text);
    let letters = folded(without_zero_fraction(&text)).replace(' ', "");
    // Longer codes could differ in digits that a double does not hold.
    let value = any_number(&text).filter(|value| value.abs() < 1e15);
    let value = value.map(|value| Key::Value((value + 0.0).to_bits()));
    [Key::Exact(text), Key::Letters(letters)].into_iter().chain(value)
}

/// Like [`truth`], but also takes `t`, `f`, `y` and `n`. That is safe only in a column whose
/// categories are all truth values.
fn loose_truth(text: &str) -> Option<bool> {
    match text.trim() {
        "t" | "T" | "y" | "Y" => Some(true),
        "f" | "F" | "n" | "N" => Some(false),
        word => truth(word),
    }
}

impl Categories {
    /// Rebuilds the categories that [`names`](Self::names) gave, in the same order.
    ///
    /// # Errors
    /// If there are no names, or one is blank or repeated.
    pub fn new(
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, CategoriesError> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        let mut seen = HashSet::default();
        if names.is_empty() {
            return Err(CategoriesError::NoNames);
        }
        if names.iter().any(|name| name.trim().is_empty()) {
            return Err(CategoriesError::Blank);
        }
        if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
            return Err(CategoriesError::Repeated(name.clone()));
        }
        Ok(Self::unchecked(names))
    }

    pub(crate) fn unchecked(names: Vec<String>) -> Self {
        Self(Arc::new(Inner { names, keys: OnceLock::new() }))
    }

    /// The names. Training sorts them without regard to case, so they do not depend on the order
    /// of its rows.
    pub fn names(&self) -> &[String] {
        &self.0.names
    }

    /// A later text's value: its category's index, NaN if it is missing, or [`UNSEEN`].
    ///
    /// A text that is no name matches the only one that differs from it in case and spaces, or has
    /// its numeric value or, in a column of two truth values, its truth.
    pub fn value(&self, text: &str) -> f64 {
        let known = self.0.keys.get_or_init(|| self.index());
        // A missing cell matches only a category of exactly that name, such as `NA`.
        let tries = if is_missing(text) { 1 } else { usize::MAX };
        let mut keys = keys(text).chain(loose_truth(text).map(Key::Truth)).take(tries);
        match keys.find_map(|key| *known.get(&key)?) {
            Some(index) => index as f64,
            None if is_no_quantity(text) => f64::NAN,
            None => UNSEEN,
        }
    }

    fn index(&self) -> HashMap<Key, Option<usize>> {
        let is_boolean = self.names().iter().all(|name| loose_truth(name).is_some());
        let mut known = HashMap::default();
        for (index, name) in self.names().iter().enumerate() {
            for key in keys(name).chain(loose_truth(name).filter(|_| is_boolean).map(Key::Truth)) {
                known.entry(key).and_modify(|shared| *shared = None).or_insert(Some(index));
            }
        }
        known
    }
}

impl PartialEq for Categories {
    fn eq(&self, other: &Self) -> bool {
        self.names() == other.names()
    }
}

impl Eq for Categories {}

impl std::fmt::Debug for Categories {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.names().fmt(f)
    }
}
