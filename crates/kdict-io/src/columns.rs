//! Decides which columns are features, which is the label, and in what order a model wants them.

use crate::error::{Result, bail, listed, quoted};
use crate::layout::{Layout, Role};
use crate::options::ReadOptions;
use std::collections::{HashMap, VecDeque};
use unicode_normalization::UnicodeNormalization;

/// Names that mark a label column, in any case. `y` yields to the others.
pub(crate) const LABEL_NAMES: [&str; 4] = ["label", "class", "target", "y"];

/// A name without its case, spaces and word separators.
pub(crate) fn folded(name: &str) -> String {
    let letters = name.nfkc().filter(|&c| !c.is_whitespace() && c != '_');
    letters.flat_map(char::to_lowercase).collect()
}

/// Where a column's cells go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Feature(usize),
    Label,
    Skip,
}

/// A file's columns.
pub(crate) struct Columns<'a> {
    pub count: usize,
    pub names: Option<&'a [String]>,
    /// Whether a column called `y` is a coordinate, to be kept unless labels are required.
    pub y_is_coordinate: bool,
}

impl Columns<'_> {
    /// Each column's target, and the layout that records the choice.
    pub fn assign(&self, options: &ReadOptions) -> Result<(Vec<Target>, Layout)> {
        let mut roles = vec![Role::Feature; self.count];
        for column in &options.ignore {
            roles[self.find(column, "--ignore")?] = Role::Ignored;
        }
        if let Some(label) = self.label(&roles, options)? {
            if roles[label] == Role::Ignored {
                bail!(Options, "--label and --ignore name the same column");
            }
            roles[label] = Role::Label;
        }
        let (targets, layout) = match &options.layout {
            None => (in_order(&roles), self.layout(&roles)),
            Some(layout) => match (self.names, layout.feature_names()) {
                (Some(names), Some(wanted)) => (by_name(names, &roles, &wanted)?, layout.clone()),
                _ => (by_position(roles, layout, options)?, layout.clone()),
            },
        };
        if options.needs_own_labels() && !targets.contains(&Target::Label) {
            bail!(
                Options,
                "found no label column; choose one with --label, or give --labels FILE. {}",
                self.choices()
            );
        }
        if layout.features == 0 {
            bail!(Malformed, "there is no column left to be a feature");
        }
        Ok((targets, layout))
    }

    fn layout(&self, roles: &[Role]) -> Layout {
        let with = |role| (0..roles.len()).filter(move |&column| roles[column] == role);
        Layout {
            names: self.names.map(<[_]>::to_vec),
            label: with(Role::Label).next(),
            ignored: with(Role::Ignored).collect(),
            ..Layout::plain(with(Role::Feature).count())
        }
    }

    fn label(&self, roles: &[Role], options: &ReadOptions) -> Result<Option<usize>> {
        match options.label.as_deref() {
            Some("none") if self.called("none").is_empty() => return Ok(None),
            Some(column) => return self.find(column, "--label").map(Some),
            None => {}
        }
        let layout = options.layout.as_ref();
        let features = layout.and_then(Layout::feature_names).unwrap_or_default();
        let free = |name: &str| {
            let mut columns = self.called(name);
            columns.retain(|&column| roles[column] == Role::Feature);
            if !columns.is_empty() && features.iter().any(|other| folded(other) == folded(name)) {
                columns.clear();
            }
            columns
        };
        let mut found = layout.and_then(Layout::label_name).map(free).unwrap_or_default();
        if found.is_empty() {
            found = LABEL_NAMES[..3].iter().flat_map(|name| free(name)).collect();
        }
        if found.is_empty() && (options.needs_own_labels() || !self.y_is_coordinate) {
            found = free("y");
        }
        if let (Some(names), [_, _, ..]) = (self.names, &found[..]) {
            let names = listed(found.iter().map(|&column| quoted(&names[column])));
            bail!(Options, "any of {names} could be the label column; choose one with --label");
        }
        Ok(found.pop())
    }

    /// The columns with exactly this name or, failing that, nearly.
    fn called(&self, name: &str) -> Vec<usize> {
        let names = self.names.unwrap_or_default();
        let exact: Vec<_> = (0..names.len()).filter(|&column| names[column] == name).collect();
        if !exact.is_empty() {
            return exact;
        }
        let name = folded(name);
        (0..names.len()).filter(|&column| folded(&names[column]) == name).collect()
    }

    fn find(&self, column: &str, flag: &str) -> Result<usize> {
        let position = match column {
            "first" => Some(1),
            "last" => Some(self.count),
            number => number.parse().ok(),
        };
        match (&self.called(column)[..], position) {
            ([found], _) => Ok(*found),
            ([], Some(position)) if (1..=self.count).contains(&position) => Ok(position - 1),
            ([], _) => {
                bail!(Options, "{flag}: there is no column {}. {}", quoted(column), self.choices())
            }
            _ => bail!(
                Options,
                "{flag}: several columns are called {}; give its number",
                quoted(column)
            ),
        }
    }

    fn choices(&self) -> String {
        match self.names {
            Some(names) => {
                format!("The choices are first, last, {}", listed(names.iter().map(|n| quoted(n))))
            }
            None => format!(
                "The columns have no names, so the choices are first, last, or a number from 1 to {}",
                self.count
            ),
        }
    }
}

fn in_order(roles: &[Role]) -> Vec<Target> {
    let mut features = 0;
    let target = |role: &Role| match role {
        Role::Feature => {
            features += 1;
            Target::Feature(features - 1)
        }
        Role::Label => Target::Label,
        Role::Ignored => Target::Skip,
    };
    roles.iter().map(target).collect()
}

/// Finds each wanted feature by its exact name, then nearly. Other columns are skipped.
fn by_name(names: &[String], roles: &[Role], wanted: &[&str]) -> Result<Vec<Target>> {
    let unmatched = |role: &Role| if *role == Role::Label { Target::Label } else { Target::Skip };
    let mut targets: Vec<_> = roles.iter().map(unmatched).collect();
    let mut missing: Vec<usize> = (0..wanted.len()).collect();
    for key in [str::to_owned, folded] {
        let mut free: HashMap<String, VecDeque<usize>> = HashMap::new();
        for (column, name) in names.iter().enumerate() {
            if roles[column] == Role::Feature && targets[column] == Target::Skip {
                free.entry(key(name)).or_default().push_back(column);
            }
        }
        missing.retain(|&feature| {
            let column = free.get_mut(&key(wanted[feature])).and_then(VecDeque::pop_front);
            column.inspect(|&column| targets[column] = Target::Feature(feature)).is_none()
        });
    }
    if !missing.is_empty() {
        bail!(
            Mismatch,
            "the model needs columns that are missing here: {}. The header has {}",
            listed(missing.iter().map(|&feature| quoted(wanted[feature]))),
            listed(names.iter().map(|name| quoted(name)))
        );
    }
    Ok(targets)
}

/// Without names on both sides, the width tells which of the training file's columns are here.
fn by_position(
    mut roles: Vec<Role>,
    layout: &Layout,
    options: &ReadOptions,
) -> Result<Vec<Target>> {
    let has_label = roles.contains(&Role::Label);
    let open: Vec<_> = roles.iter_mut().filter(|role| **role == Role::Feature).collect();
    let keeping = |label: bool, ignored: bool| -> Vec<Role> {
        let kept = |role: &Role| match role {
            Role::Feature => true,
            Role::Label => label && !has_label,
            Role::Ignored => ignored,
        };
        layout.roles().filter(kept).collect()
    };
    let needs_label = options.needs_own_labels();
    let forms = [(true, true), (needs_label, true), (needs_label, false), (!needs_label, false)];
    let mut forms = forms.into_iter().map(|(label, ignored)| keeping(label, ignored));
    let Some(form) = forms.find(|form| form.len() == open.len()) else {
        let hint = if open.len() > layout.features {
            "; --label or --ignore names the others"
        } else {
            ""
        };
        bail!(
            Mismatch,
            "the model needs {} features, but there are {} columns{hint}",
            layout.features,
            open.len()
        );
    };
    open.into_iter().zip(form).for_each(|(role, known)| *role = known);
    Ok(in_order(&roles))
}
