//! Time and memory on large data. These run only by name.

use std::time::Instant;

use anyhow::Result;
use kdict_pipeline::{Auto, Features};
use kernel_core::random::stream;
use kernel_core::{DMatrix, Gaussian};
use mkpca::KernelPca;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::beyond::automatic;
use crate::{Context, Entry, Experiment, Group, Protocol, Samples, Section, Source};

pub const SCALE: Experiment = Experiment {
    name: "scale",
    title: "The default classifier on Fashion-MNIST",
    group: Group::Beyond,
    needs: &[Source::FashionMnist],
    optional: &[],
    by_default: false,
    run: fashion,
};

pub const GROWTH: Experiment =
    Experiment { name: "growth", title: "Ten times the samples", needs: &[], run: growth, ..SCALE };

const FEATURES: usize = 50;
const COUNTS: [usize; 2] = [60_000, 600_000];
const BUDGET: u64 = 1 << 30;

fn fashion(context: &Context) -> Result<Section> {
    let protocol = Protocol::FASHION_MNIST;
    let (draws, mut rows, mut lines) = (protocol.draws(context)?, Vec::new(), Vec::new());
    for (name, features) in [("auto", None), ("auto-pixels", Some(Features::Pixels))] {
        let entry = Entry::new(name, automatic(protocol.source, features, Default::default()));
        let (row, added) = with_peak(|| context.measure(&draws, &entry));
        rows.push(row?);
        lines.push(vec![name.into(), added]);
    }
    let mut section = Section::default();
    section.text(format!("{} Seconds include all tuning and the prediction.", protocol.about));
    section.results(&rows);
    section.table(&["Method", "Peak memory beside the data, GiB"], lines);
    Ok(section)
}

fn growth(_: &Context) -> Result<Section> {
    let test = clusters(10_000, 1);
    let classify = |train: &Samples| {
        let tuned = Auto { memory: BUDGET, ..Auto::default() }.fit(&train.x, &train.labels)?;
        let accuracy = test.accuracy(&tuned.predictor.predict(&test.x)?);
        Ok(format!("{accuracy:.2}% right with {} atoms", tuned.choices.atoms))
    };
    let analyse = |train: &Samples| {
        KernelPca::new(Gaussian::default()).components(10).memory(BUDGET).fit(&train.x)?;
        Ok("10 components".into())
    };
    type Task<'a> = &'a dyn Fn(&Samples) -> Result<String>;
    let mut lines = Vec::new();
    for (name, task) in [("classification", &classify as Task), ("kernel PCA", &analyse)] {
        let mut first = None;
        for count in COUNTS {
            let (train, start) = (clusters(count, 0), Instant::now());
            let (outcome, added) = with_peak(|| task(&train));
            let seconds = start.elapsed().as_secs_f64();
            let ratio = seconds / *first.get_or_insert(seconds);
            let (seconds, ratio) = (format!("{seconds:.1}"), format!("{ratio:.1}"));
            lines.push(vec![name.into(), count.to_string(), seconds, ratio, added, outcome?]);
        }
    }
    let mut section = Section::default();
    section.text(format!(
        "Generated samples of {FEATURES} features, in five classes of eight overlapping clusters \
         each. The memory budget is {} GiB.",
        BUDGET >> 30
    ));
    let header =
        ["Task", "Samples", "Seconds", "Ratio", "Peak memory beside the data, GiB", "Result"];
    section.table(&header, lines);
    Ok(section)
}

fn clusters(count: usize, seed: u64) -> Samples {
    let normal = |columns, number| {
        let mut random = stream(0, number);
        DMatrix::<f64>::from_fn(FEATURES, columns, |_, _| random.sample(StandardNormal))
    };
    let (centres, mut x) = (0.6 * normal(40, 0), normal(count, seed + 1));
    for (index, mut sample) in x.column_iter_mut().enumerate() {
        sample += centres.column(index % centres.ncols());
    }
    Samples { x, labels: (0..count).map(|index| index % 5).collect() }
}

/// Runs `job`, and tells in GiB how far the process's memory rose meanwhile. Only Linux tells that,
/// and elsewhere the text is empty.
fn with_peak<R>(job: impl FnOnce() -> R) -> (R, String) {
    let kibibytes = |field: &str| -> Option<f64> {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix(field))?;
        line.split_whitespace().next()?.parse().ok()
    };
    // Writing 5 resets the high-water mark.
    let before =
        std::fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| kibibytes("VmRSS:"));
    let result = job();
    let added =
        before.zip(kibibytes("VmHWM:")).map(|(before, peak)| (peak - before) / f64::from(1 << 20));
    (result, added.map_or(String::new(), |added| format!("{added:.2}")))
}
