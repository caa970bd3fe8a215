//! Things in training data that are allowed, but more often a slip than meant.

use std::collections::HashMap;

use kdict_io::Dataset;
use unicode_normalization::UnicodeNormalization;

pub fn doubts(data: &Dataset) -> impl Iterator<Item = String> {
    let classes = data.labels.as_ref().and_then(|labels| look_alikes(labels.names()));
    id_column(data).into_iter().chain(classes)
}

/// A feature that is named like an id and holds a different whole number in each row.
fn id_column(data: &Dataset) -> Option<String> {
    let is_id = |&(feature, name): &(usize, &str)| {
        let word = name.rsplit([' ', '_', '-', '.']).next().unwrap_or(name).to_lowercase();
        let named = ["id", "index", "idx"].contains(&word.as_str()) || name.ends_with("Id");
        named && {
            let mut values: Vec<f64> = data.samples.row(feature).iter().copied().collect();
            values.sort_by(f64::total_cmp);
            values.iter().all(|value| value.fract() == 0.0) && values.is_sorted_by(|a, b| a < b)
        }
    };
    let (_, name) = data.layout.feature_names()?.into_iter().enumerate().find(is_id)?;
    Some(format!(
        "a column that looks like an id is used as a feature; --ignore \"{name}\" leaves it out"
    ))
}

/// Two words that differ only in case, width or punctuation. `a` and `A` may well be two classes.
fn look_alikes(names: &[String]) -> Option<String> {
    let mut seen = HashMap::new();
    names.iter().find_map(|name| {
        let kept = name.nfkc().filter(|letter| letter.is_alphanumeric());
        let key: String = kept.flat_map(char::to_lowercase).collect();
        key.chars().filter(|letter| letter.is_alphabetic()).nth(1)?;
        let other = seen.insert(key, name)?;
        Some(format!(
            "\"{other}\" and \"{name}\" count as two classes; spell them alike if they are one"
        ))
    })
}
