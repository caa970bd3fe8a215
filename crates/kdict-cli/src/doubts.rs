//! Things in training data and in fits that are allowed, but that a user may not expect.

use std::collections::HashMap;

use kdict_io::{ColumnKind, Dataset};
use kdict_pipeline::{Pipeline, Precision};
use unicode_normalization::UnicodeNormalization;

use crate::terminal::some_of;

pub fn doubts(data: &Dataset) -> impl Iterator<Item = String> {
    let classes = data.labels.as_ref().and_then(|labels| look_alikes(labels.names()));
    id_column(data).into_iter().chain(classes)
}

/// Says where the model has fewer atoms than were `asked` for.
pub fn fewer_atoms<T: Precision>(pipeline: &Pipeline<T>, asked: Option<usize>) -> Option<String> {
    const WHY: &str = "there are too few different samples for more";
    let (model, asked) = (pipeline.model(), asked?);
    let Some(classes) = model.class_atoms().filter(|_| model.kind().is_classifier()) else {
        let (learned, asked) =
            (model.outputs(), asked.saturating_mul(pipeline.classes().len().max(1)));
        return (learned < asked).then(|| format!("learned {learned} of the {asked} atoms; {WHY}"));
    };
    let short = classes.iter().zip(pipeline.classes()).filter(|&(&atoms, _)| atoms < asked);
    let each: Vec<_> = short.map(|(atoms, name)| format!("{atoms} for \"{name}\"")).collect();
    (!each.is_empty())
        .then(|| format!("learned fewer than {asked} atoms: {}; {WHY}", some_of(&each)))
}

/// A feature that is named like an id and holds a different whole number in each row.
fn id_column(data: &Dataset) -> Option<String> {
    let is_id = |&(feature, name): &(usize, &str)| {
        let word = name.rsplit([' ', '_', '-', '.']).next().unwrap_or(name).to_lowercase();
        let named = ["id", "index", "idx"].contains(&word.as_str()) || name.ends_with("Id");
        named && data.layout.schema.kinds()[feature] == ColumnKind::Number && {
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
