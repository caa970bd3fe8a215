//! Picks the samples and the labels from a file of named arrays.

use super::value::{Archive, Array, Holds, Value, Variable, is_vector};
use crate::columns::LABEL_NAMES;
use crate::error::{Error, Result, bail, error, listed, quoted};
use crate::limits::{Budget, product, shape_text};
use crate::options::{Has, LabelUse, ReadOptions};
use crate::texts::Texts;
use kdict_data::is_digits;

const SAMPLE_NAMES: [&str; 6] = ["x", "fea", "data", "features", "samples", "images"];
/// Beside the names of label columns. `numpy.savez(file, x, y)` calls the labels `arr_1`.
const MORE_LABEL_NAMES: [&str; 4] = ["labels", "targets", "gnd", "arr_1"];

pub(super) struct Chosen {
    pub samples: Array,
    /// With the name of their variable.
    pub labels: Option<(String, Texts)>,
}

pub(super) fn samples_and_labels(
    archive: &mut dyn Archive,
    options: &ReadOptions,
) -> Result<Chosen> {
    options.allow_only(&[Has::Columns, Has::Variables, Has::Colour], "a file of named arrays")?;
    let (variables, budget) = (archive.variables()?, options.budget());
    let samples = match &options.variable {
        Some(name) => named(&variables, name)?,
        None => usual_samples(&variables, options.label.as_deref())?,
    };
    let labels = match options.label.as_deref() {
        Some(name) if is_column(name) && named(&variables, name).is_err() => None,
        Some(name) => Some(named(&variables, name)?),
        None if options.labels_file.is_some() => None,
        None => usual_labels(&variables, samples, options),
    };
    if labels.is_none() && options.needs_own_labels() && options.label.is_none() {
        // A model fitted with `--label last` finds its labels in that column again.
        if options.layout.as_ref().is_none_or(|layout| layout.label.is_none()) {
            bail!(
                Options,
                "found no labels; name their variable with --label, or give --labels FILE. {}",
                choices(&variables)
            );
        }
    }
    let labels = labels.filter(|_| options.labels != LabelUse::Unused || options.label.is_some());
    let labels = match labels {
        Some(labels) => {
            Some((labels.name.clone(), load(archive, labels, budget)?.into_labels(budget)?))
        }
        None => None,
    };
    Ok(Chosen { samples: load(archive, samples, budget)?.into_samples()?, labels })
}

pub(super) fn labels_alone(archive: &mut dyn Archive, budget: Budget) -> Result<Texts> {
    let variables = archive.variables()?;
    let vectors = || variables.iter().filter(|v| v.holds != Holds::Other && is_vector(&v.shape));
    let Some(labels) = only(vectors().filter(|v| has_label_name(v))).or_else(|| only(vectors()))
    else {
        bail!(Options, "cannot tell which variable holds the labels. {}", choices(&variables));
    };
    load(archive, labels, budget)?.into_labels(budget)
}

fn load(archive: &mut dyn Archive, variable: &Variable, budget: Budget) -> Result<Value> {
    let about = |error: Error| {
        Error::new(error.kind(), format!("variable {}: {error}", quoted(&variable.name)))
    };
    archive.load(variable, budget).map_err(about)
}

fn is_column(name: &str) -> bool {
    ["first", "last", "none"].contains(&name) || is_digits(name)
}

fn has_label_name(variable: &Variable) -> bool {
    LABEL_NAMES.iter().chain(&MORE_LABEL_NAMES).any(|name| variable.name.eq_ignore_ascii_case(name))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn named<'a>(variables: &'a [Variable], name: &str) -> Result<&'a Variable> {
    let exact = variables.iter().find(|variable| variable.name == name);
    exact
        .or_else(|| {
            only(variables.iter().filter(|variable| variable.name.eq_ignore_ascii_case(name)))
        })
        .ok_or_else(|| {
            error!(Options, "there is no variable {}. {}", quoted(name), choices(variables))
        })
}

fn usual_samples<'a>(variables: &'a [Variable], label: Option<&str>) -> Result<&'a Variable> {
    let numeric =
        || variables.iter().filter(|v| v.holds == Holds::Numbers && Some(v.name.as_str()) != label);
    only(numeric().filter(|v| SAMPLE_NAMES.iter().any(|name| v.name.eq_ignore_ascii_case(name))))
        .or_else(|| only(numeric().filter(|v| !is_vector(&v.shape))))
        .or_else(|| only(numeric().filter(|v| !has_label_name(v))))
        .ok_or_else(|| {
            error!(
                Options,
                "name the variable that holds the samples with --variable. {}",
                choices(variables)
            )
        })
}

fn usual_labels<'a>(
    variables: &'a [Variable],
    samples: &Variable,
    options: &ReadOptions,
) -> Option<&'a Variable> {
    // The name that the model remembers may be the training labels, in a file that holds both.
    let remembered = options.layout.as_ref().and_then(|layout| layout.label_name());
    let remembered = remembered.filter(|_| options.variable.is_none());
    let fits = |v: &Variable| is_vector(&v.shape) && samples.shape.contains(&product(&v.shape));
    // When labels are required, a misfit is chosen all the same, so that its fault is reported.
    let others = || {
        let others = variables.iter().filter(|variable| variable.position != samples.position);
        others.filter(|v| options.needs_own_labels() || (v.holds != Holds::Other && fits(v)))
    };
    others()
        .find(|v| Some(v.name.as_str()) == remembered)
        .or_else(|| only(others().filter(|v| has_label_name(v))))
}

fn choices(variables: &[Variable]) -> String {
    if variables.is_empty() {
        return "The file holds no variables".to_owned();
    }
    let describe = |variable: &Variable| match variable.holds {
        Holds::Numbers => format!("{} ({})", quoted(&variable.name), shape_text(&variable.shape)),
        Holds::Texts => format!("{} (text)", quoted(&variable.name)),
        Holds::Other => format!("{} (not a plain array)", quoted(&variable.name)),
    };
    format!("The file holds {}", listed(variables.iter().map(describe)))
}
