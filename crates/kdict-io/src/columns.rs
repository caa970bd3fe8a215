//! Decides what each column is used for, and in what order a model wants the features.

use crate::batch::LABELS;
use crate::error::{Error, Result, bail, listed, quoted};
use crate::layout::{Layout, Role};
use crate::options::ReadOptions;
use crate::plan::Plan;
use crate::report::{Column, Usage};
use kdict_data::Declared;
use std::collections::{HashMap, VecDeque};
use unicode_normalization::UnicodeNormalization;

/// Names that mark a label column, in any case. `y` counts only if none of the others is there.
pub(crate) const LABEL_NAMES: [&str; 4] = ["label", "class", "target", "y"];
/// A column that nothing has claimed yet.
const OPEN: Usage = Usage::Feature(usize::MAX);

/// A name without its case, spaces and word separators, or the `#` that NumPy starts a header with.
pub(crate) fn folded(name: &str) -> String {
    let name = name.strip_prefix('#').filter(|rest| !rest.is_empty()).unwrap_or(name);
    let letters = name.nfkc().filter(|&c| !c.is_whitespace() && c != '_');
    letters.flat_map(char::to_lowercase).collect()
}

/// The label column of a file in which none is called `label`, `class` or `target`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Fallback {
    #[default]
    Y,
    /// `y` looks like a coordinate, so it is the label only if one is required.
    YIfRequired,
    Last,
}

/// A file's columns.
#[derive(Default)]
pub(crate) struct Columns<'a> {
    pub count: usize,
    pub names: Option<&'a [String]>,
    /// The columns that are used only if an option names them, such as a row index.
    pub margins: &'a [usize],
    pub fallback: Fallback,
}

impl Columns<'_> {
    pub fn plan(&self, options: &ReadOptions) -> Result<Plan> {
        let mut usages = self.claim(options)?;
        let mut declared = vec![Declared::Nothing; self.count];
        if let Some(layout) = &options.layout {
            match (self.names, layout.feature_names()) {
                (Some(names), Some(wanted)) => by_name(names, &mut usages, &wanted)?,
                _ => by_position(&mut usages, layout, options)?,
            }
        } else {
            let every = options.include == ["all"] && self.called("all").is_empty();
            declared.fill(if every { Declared::Feature } else { Declared::Nothing });
            for (flag, names, what) in [
                ("--include", if every { &[][..] } else { &options.include }, Declared::Feature),
                ("--categorical", &options.categorical, Declared::Categories),
            ] {
                for column in self.find_all(names, flag)? {
                    declared[column] = what;
                    if ![Usage::Margin, OPEN].contains(&usages[column]) {
                        let subject = format!("column {}, which is no feature", column + 1);
                        return Err(Error::no_effect(flag, &subject));
                    }
                    usages[column] = OPEN;
                }
            }
        }
        if options.needs_own_labels() && !usages.contains(&Usage::Label) {
            bail!(
                Options,
                "found no label column; choose one with --label, or give --labels FILE. {}",
                self.choices()
            );
        }

        let keep = self.find_all(&options.keep, "--keep")?;
        let mut further = LABELS + 1..;
        let side = |(column, usage): (usize, &Usage)| match usage {
            Usage::Label if options.wants_own_labels() => Some(LABELS),
            Usage::Weights | Usage::Group => further.next(),
            _ => keep.contains(&column).then(|| further.next())?,
        };
        let sides = usages.iter().enumerate().map(side).collect();
        let mut plan = Plan { declared, sides, keep, ..Plan::default() };
        let column =
            |(at, usage)| Column::new(at, self.names.map(|names| names[at].clone()), usage);
        plan.report.columns = usages.into_iter().enumerate().map(column).collect();
        match &options.layout {
            Some(layout) => plan.layout = layout.clone(),
            None => plan.record_columns(),
        }
        if plan.layout.features == 0 {
            bail!(Malformed, "there is no column left to be a feature");
        }
        Ok(plan)
    }

    /// Sets aside the columns that are not features.
    fn claim(&self, options: &ReadOptions) -> Result<Vec<Usage>> {
        let mut usages = vec![OPEN; self.count];
        self.margins.iter().for_each(|&column| usages[column] = Usage::Margin);
        let mut claimed = HashMap::new();
        for (flag, names, usage) in [
            ("--ignore", &options.ignore[..], Usage::Ignored),
            ("--weights", options.weights.as_slice(), Usage::Weights),
            ("--group", options.group.as_slice(), Usage::Group),
        ] {
            for column in self.find_all(names, flag)? {
                if let Some(other) =
                    claimed.insert(column, flag).filter(|&other| other != "--ignore")
                {
                    bail!(Options, "{flag} and {other} name the same column");
                }
                if (usage, usages[column]) != (Usage::Ignored, Usage::Margin) {
                    usages[column] = usage;
                }
            }
        }
        if let Some(label) = self.label(&usages, options)? {
            if let Some(other) = claimed.get(&label) {
                bail!(Options, "--label and {other} name the same column");
            }
            usages[label] = Usage::Label;
        }
        Ok(usages)
    }

    fn label(&self, usages: &[Usage], options: &ReadOptions) -> Result<Option<usize>> {
        match options.label.as_deref() {
            Some("none") if self.called("none").is_empty() => return Ok(None),
            Some(column) => return self.find(column, "--label").map(Some),
            None => {}
        }
        let layout = options.layout.as_ref();
        let features = layout.and_then(Layout::feature_names).unwrap_or_default();
        let free = |name: &str| {
            let mut columns = self.called(name);
            columns.retain(|&column| usages[column] == OPEN);
            if !columns.is_empty() && features.iter().any(|other| folded(other) == folded(name)) {
                columns.clear();
            }
            columns
        };
        let mut found = layout.and_then(Layout::label_name).map(free).unwrap_or_default();
        if found.is_empty() {
            found = LABEL_NAMES[..3].iter().flat_map(|name| free(name)).collect();
        }
        if found.is_empty() {
            found = match self.fallback {
                Fallback::Last if options.labels_file.is_some() => found,
                Fallback::Last if layout.is_some() && features.is_empty() => found,
                Fallback::Last => self.names.and_then(<[_]>::last).map_or(found, |last| free(last)),
                Fallback::YIfRequired if !options.looks_for_own_labels() => found,
                Fallback::Y | Fallback::YIfRequired => free("y"),
            };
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

    fn find_all(&self, columns: &[String], flag: &str) -> Result<Vec<usize>> {
        columns.iter().map(|column| self.find(column, flag)).collect()
    }

    fn find(&self, column: &str, flag: &str) -> Result<usize> {
        let mut inner =
            (0..self.count).filter(|column| self.margins.binary_search(column).is_err());
        let position = match column {
            "first" => inner.next(),
            "last" => inner.next_back(),
            number => number.parse().ok().and_then(|number: usize| number.checked_sub(1)),
        };
        match (&self.called(column)[..], position) {
            ([found], _) => Ok(*found),
            ([], Some(position)) if position < self.count => Ok(position),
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
                let names = names.iter().filter(|name| !name.is_empty());
                format!("The choices are first, last, {}", listed(names.map(|name| quoted(name))))
            }
            None => format!(
                "The columns have no names, so the choices are first, last, or a number from 1 to {}",
                self.count
            ),
        }
    }
}

/// Finds each wanted feature by its exact name, then nearly. Other columns are ignored.
fn by_name(names: &[String], usages: &mut [Usage], wanted: &[&str]) -> Result<()> {
    let mut missing: Vec<usize> = (0..wanted.len()).collect();
    let (exact, near): (fn(&str) -> String, _) = (str::to_owned, folded);
    for (key, among) in [(exact, OPEN), (near, OPEN), (exact, Usage::Margin)] {
        let mut free: HashMap<String, VecDeque<usize>> = HashMap::new();
        for column in (0..names.len()).filter(|&column| usages[column] == among) {
            free.entry(key(&names[column])).or_default().push_back(column);
        }
        missing.retain(|&feature| {
            let column = free.get_mut(&key(wanted[feature])).and_then(VecDeque::pop_front);
            column.inspect(|&column| usages[column] = Usage::Feature(feature)).is_none()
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
    usages.iter_mut().filter(|usage| **usage == OPEN).for_each(|usage| *usage = Usage::Ignored);
    Ok(())
}

/// Matches columns by position, when the file or the model has no names. The file's width tells
/// whether it still has the training file's label and ignored columns.
fn by_position(usages: &mut [Usage], layout: &Layout, options: &ReadOptions) -> Result<()> {
    let has_label = usages.contains(&Usage::Label);
    let keeping = |(label, ignored): (bool, bool)| -> Vec<Role> {
        let kept = |role: &Role| match role {
            Role::Feature => true,
            Role::Label => label && !has_label,
            Role::Ignored => ignored,
        };
        layout.roles().filter(kept).collect()
    };
    let needs_label = options.needs_own_labels();
    // Whether the label is present and whether the ignored columns are, in the order to try.
    let forms = [(true, true), (needs_label, true), (needs_label, false), (!needs_label, false)];
    // The options may also name some of the columns that training left out, and not the rest.
    let inner = || usages.iter().filter(|usage| **usage != Usage::Margin);
    let partly_named = forms[..2].iter().filter_map(|&(label, _)| {
        let roles: Vec<_> =
            layout.roles().filter(|&role| role != Role::Label || label || has_label).collect();
        let open = inner().zip(&roles).filter(|(usage, _)| **usage == OPEN).map(|(_, role)| *role);
        (roles.len() == inner().count()).then(|| open.collect::<Vec<_>>())
    });
    let count = inner().filter(|usage| **usage == OPEN).count();
    let fits = |form: &Vec<Role>| {
        form.len() == count
            && form.iter().filter(|role| **role == Role::Feature).count() == layout.features
    };
    let Some(form) = forms.into_iter().map(keeping).chain(partly_named).find(fits) else {
        let hint =
            if count > layout.features { "; --label or --ignore names the others" } else { "" };
        bail!(
            Mismatch,
            "the model needs {} features, but there are {count} columns{hint}",
            layout.features
        );
    };
    let mut features = 0..;
    for (usage, role) in usages.iter_mut().filter(|usage| **usage == OPEN).zip(form) {
        *usage = match role {
            Role::Feature => Usage::Feature(features.next().unwrap_or(0)),
            Role::Label if !has_label => Usage::Label,
            Role::Label | Role::Ignored => Usage::Ignored,
        };
    }
    Ok(())
}
