//! The NLDD paper's three tables, and their like on the embedded digits.

use anyhow::Result;
use kernel_core::{Gaussian, Kernel};
use serde::Deserialize;

use super::lineup::{self, Setup};
use crate::{Context, Experiment, Group, Row, Section, Source};

/// The methods of Table 1.
pub const DIGIT_METHODS: [&str; 6] = ["ksvd", "fddl", "kpca", "klda", "kernel-ksvd", "nldd"];
/// The methods of Tables 2 and 3.
pub const FACE_METHODS: [&str; 8] =
    ["src", "svm", "dksvd", "fddl", "kpca", "klda", "kernel-ksvd", "nldd"];

const PAPER_USPS: [f64; 6] = [96.10, 97.00, 96.30, 96.90, 96.90, 97.50];
const PAPER_YALE_B: [f64; 8] = [90.0, 88.8, 75.3, 91.9, 88.09, 92.02, 91.84, 94.62];
const PAPER_AR: [f64; 8] = [88.8, 87.1, 85.4, 92.0, 83.86, 92.14, 92.57, 93.71];
const PAPER_GENDER: [f64; 8] = [93.0, 92.4, 86.1, 95.4, 94.57, 94.57, 95.07, 95.71];

pub const TABLE1: Experiment = Experiment {
    name: "table1",
    title: "Table 1: USPS digits",
    group: Group::Nldd,
    needs: &[Source::Usps],
    optional: &[],
    by_default: true,
    run: |context| table(context, &lineup::USPS, &DIGIT_METHODS, &PAPER_USPS),
};

pub const TABLE2: Experiment = Experiment {
    name: "table2",
    title: "Table 2: Extended Yale B and AR faces",
    needs: &[Source::YaleB],
    optional: &[Source::Ar],
    run: |context| {
        let mut section = table(context, &lineup::YALE_B, &FACE_METHODS, &PAPER_YALE_B)?;
        section.append(on_ar(context, "table2", &lineup::AR, &PAPER_AR)?);
        Ok(section)
    },
    ..TABLE1
};

pub const TABLE3: Experiment = Experiment {
    name: "table3",
    title: "Table 3: gender on AR",
    needs: &[],
    optional: &[Source::Ar],
    run: |context| on_ar(context, "table3", &lineup::AR_GENDER, &PAPER_GENDER),
    ..TABLE1
};

pub const DIGITS: Experiment = Experiment {
    name: "digits",
    title: "Every method on the embedded digits",
    group: Group::Embedded,
    needs: &[],
    run: |context| table(context, &lineup::DIGITS, &[&["ksvd"], &FACE_METHODS[..]].concat(), &[]),
    ..TABLE1
};

/// A row that an earlier run measured on AR.
#[derive(Deserialize)]
struct Recorded {
    experiment: String,
    method: String,
    mean: f64,
    settings: String,
}

/// The [`table`] on AR. Without a copy of AR, it shows the figures of an earlier run, and says so.
fn on_ar(
    context: &Context,
    experiment: &str,
    setup: &Setup<Gaussian>,
    paper: &[f64],
) -> Result<Section> {
    let mut section = table(context, setup, &FACE_METHODS, paper)?;
    if context.data.has(Source::Ar) {
        return Ok(section);
    }
    section.blocks.truncate(1);
    section.text(format!(
        "Not measured in this run: {}. These figures are from `cargo xtask reproduce table2 table3 \
         --ar FILE` in version 0.1.0, on a third party's copy with 699 test images.",
        Source::Ar.missing()
    ));
    let mut recorded: Vec<Recorded> = serde_json::from_str(include_str!("ar.json"))?;
    recorded.retain(|row| row.experiment == experiment);
    let line = |(Recorded { method, mean, settings, .. }, paper): (_, &f64)| {
        vec![method, format!("{paper:.2}"), format!("{mean:.2}"), settings]
    };
    let header = ["Method", "Paper, %", "Recorded, %", "Settings"];
    section.table(&header, recorded.into_iter().zip(paper).map(line));
    Ok(section)
}

/// Measures `methods`, beside the `paper`'s figures if it has any, and tests the paper's claims.
fn table<K: Kernel<f64> + Copy>(
    context: &Context,
    setup: &Setup<K>,
    methods: &[&str],
    paper: &[f64],
) -> Result<Section> {
    let Setup { protocol, .. } = setup;
    let mut section = Section::default();
    section.text(format!("Data set {}. {}", protocol.name, setup.describe()));
    let mut rows: Vec<Row> = if context.data.has(protocol.source) {
        let entries: Vec<_> = methods.iter().map(|name| setup.entry(name)).collect();
        context.measure_all(&protocol.draws(context)?, &entries)?
    } else {
        section.text(format!("Only the paper's figures are shown: {}.", protocol.source.missing()));
        methods.iter().map(|name| Row::new(protocol.name, name, None)).collect()
    };
    rows.iter_mut().zip(paper).for_each(|(row, &accuracy)| row.paper = Some(accuracy));
    section.results(&rows);
    if let Some((nldd, rivals)) = rows.split_last() {
        section.claims(rivals.iter().rev().map(|rival| (nldd, rival)));
    }
    Ok(section)
}
