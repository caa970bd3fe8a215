//! Reads CSV files of 100 MB. They stay in `target/tmp`, so that other readers can be timed on them.

use criterion::{Criterion, SamplingMode, Throughput};
use kdict_io::{Input, ReadOptions, read};
use std::{fmt::Write, path::Path, time::Duration};

const BYTES: usize = 100_000_000;

/// A labelled table whose cells are spelled from evenly spread values between 0 and 1.
fn table(width: usize, spell: Spelling) -> String {
    let mut text: String = (0..width).map(|column| format!("x{column},")).collect();
    text += "label\n";
    let mut state = 0u64;
    while text.len() < BYTES {
        for _ in 0..width {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            text += &spell(state as f64 / u64::MAX as f64);
            text.push(',');
        }
        writeln!(text, "class{}", state >> 61).unwrap();
    }
    text
}

type Spelling = fn(f64) -> String;

fn main() {
    let tables: [(&str, usize, Spelling); 4] = [
        ("six-decimals", 50, |x| format!("{:.6}", 8.0 * x - 4.0)),
        ("full-precision", 50, |x| (8.0 * x - 4.0).to_string()),
        ("pixels", 784, |x| ((512.0 * x - 256.0) as u8).to_string()),
        ("narrow", 4, |x| format!("{:.4}", 100.0 * x)),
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
