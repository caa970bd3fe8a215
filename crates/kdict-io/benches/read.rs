//! Reads CSV files of 100 MB. They stay in `target/tmp`, so that other readers can be timed on them.

use criterion::{Criterion, SamplingMode, Throughput};
use kdict_io::{Input, ReadOptions, read};
use std::{fmt::Write, path::Path, time::Duration};

const BYTES: usize = 100_000_000;

/// A labelled table whose cells are spelled from their column and an evenly spread value
/// between 0 and 1.
fn table(width: usize, spell: Spelling) -> String {
    let mut text: String = (0..width).map(|column| format!("x{column},")).collect();
    text += "label\n";
    let mut state = 0u64;
    while text.len() < BYTES {
        for column in 0..width {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            text += &spell(column, state as f64 / u64::MAX as f64);
            text.push(',');
        }
        writeln!(text, "class{}", state >> 61).unwrap();
    }
    text
}

type Spelling = fn(usize, f64) -> String;

fn word(x: f64) -> String {
    let words = ["Private", "Self-employed", "no", "United Kingdom", "red", "Never married"];
    format!("{}{}", words[(60.0 * x) as usize % 6], ["", " A", " B"][(3.0 * x) as usize % 3])
}

/// Words, integers and decimals in turn, with one cell in twenty empty.
fn mixed(column: usize, x: f64) -> String {
    match column % 3 {
        _ if x < 0.05 => String::new(),
        0 => word(x),
        1 => ((1000.0 * x) as u32).to_string(),
        _ => format!("{:.3}", 100.0 * x),
    }
}

fn date_and_time(x: f64) -> String {
    let mut rest = (1e9 * x) as u64;
    let [second, minute, hour, day, month, year] = [60, 60, 24, 28, 12, 40].map(|count| {
        let field = rest % count;
        rest /= count;
        field
    });
    format!("{}-{:02}-{:02} {hour:02}:{minute:02}:{second:02}", 1990 + year, month + 1, day + 1)
}

fn main() {
    let tables: [(&str, usize, Spelling); 7] = [
        ("six-decimals", 50, |_, x| format!("{:.6}", 8.0 * x - 4.0)),
        ("full-precision", 50, |_, x| (8.0 * x - 4.0).to_string()),
        ("pixels", 784, |_, x| ((512.0 * x - 256.0) as u8).to_string()),
        ("narrow", 4, |_, x| format!("{:.4}", 100.0 * x)),
        ("categories", 20, |_, x| word(x)),
        ("mixed", 15, mixed),
        ("ids-and-dates", 8, |column, x| match column {
            0 => format!("customer-{:012}", (1e12 * x) as u64),
            1 => date_and_time(x),
            _ => mixed(column, x),
        }),
    ];
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("csv");
    group
        .sample_size(10)
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Bytes(BYTES as u64));
    group.warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(3));
    for (name, width, spell) in tables {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.csv"));
        group.bench_function(name, |bencher| {
            if !path.exists() {
                kdict_io::write_atomic(&path, table(width, spell)).unwrap();
            }
            bencher.iter(|| read(Input::path(&path), &ReadOptions::default()).unwrap());
        });
    }
    group.finish();
}
