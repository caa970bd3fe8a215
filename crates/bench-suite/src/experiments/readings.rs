//! Where the paper is silent: how much its tables change under the other reading.

use anyhow::Result;
use kdict::Pool;
use kernel_core::preprocess::Step;

use super::lineup;
use super::tables::{DIGIT_METHODS, FACE_METHODS};
use crate::methods::Discriminative;
use crate::{Context, Entry, Experiment, Group, Protocol, Row, Samples, Section, Source};

pub const USPS_TEST_SET: Experiment = Experiment {
    name: "usps-test-set",
    title: "Table 1 on the official test set",
    group: Group::Checks,
    needs: &[Source::Usps],
    optional: &[],
    by_default: true,
    run: usps_test_set,
};

pub const WHITENING: Experiment = Experiment {
    name: "whitening",
    title: "Table 2 without whitening",
    needs: &[Source::YaleB],
    run: whitening,
    ..USPS_TEST_SET
};

fn usps_test_set(context: &Context) -> Result<Section> {
    let (setup, images) = (lineup::USPS, context.data.load(Source::Usps)?);
    let draws = setup.protocol.draws(context)?;
    let tests = draws.iter().map(|draw| draw.prepare(&images.test.draw(100, 0, draw.seed).train));
    let tests = tests.collect::<Result<Vec<Samples>>>()?;
    let pair = |name| {
        let entry = setup.entry(name);
        Ok((context.measure(&draws, &entry)?, context.measure_on(&draws, &tests, &entry)?))
    };
    Ok(contrast(
        "The models of Table 1, tested on 100 images of each digit from the 2,007 of the official \
         test set.",
        ["Table 1, %", "Official test set, %"],
        DIGIT_METHODS.into_iter().map(pair).collect::<Result<_>>()?,
    ))
}

fn whitening(context: &Context) -> Result<Section> {
    const STEPS: &[Step] = &[
        Step::UnitLength,
        Step::Pca { components: 300, whiten: false, centre: true },
        Step::UnitLength,
    ];
    let (setup, protocol) = (lineup::YALE_B, Protocol { steps: STEPS, ..Protocol::YALE_B });
    let (whitened, plain) = (setup.protocol.draws(context)?, protocol.draws(context)?);
    let shared = Discriminative { pool: Pool::Shared, ..setup.nldd() };
    let pair = |entry: Entry| {
        // Here the l1 methods are slow, and the changes are large enough for a few draws.
        let entry = entry.at_most(3);
        Ok((context.measure(&whitened, &entry)?, context.measure(&plain, &entry)?))
    };
    let entries = FACE_METHODS.map(|name| setup.entry(name)).into_iter();
    let pairs = entries.chain([Entry::new("nldd-shared-pool", shared)]).map(pair);
    Ok(contrast(
        &format!("Data set {}. {}", protocol.name, protocol.describe()),
        ["Whitened, as in Table 2, %", "Not whitened, %"],
        pairs.collect::<Result<_>>()?,
    ))
}

/// Shows each method's usual row beside its other one, and records the other.
fn contrast(about: &str, [usual, other]: [&str; 2], pairs: Vec<(Row, Row)>) -> Section {
    let line = |(usual, other): &(Row, Row)| {
        let change = other.lead_over(usual).map(|it| it.to_string()).unwrap_or_default();
        let draws = other.trials.len().to_string();
        vec![other.method.clone(), usual.summary(), other.summary(), draws, change]
    };
    let mut section = Section::default();
    section.text(about);
    let header = ["Method", usual, other, "Draws", "Change (95% interval)"];
    section.table(&header, pairs.iter().map(line));
    section.rows = pairs.into_iter().map(|(_, other)| other).collect();
    section
}
