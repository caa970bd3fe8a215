//! The readers and writers, through the public interface.

mod arff;
mod arrays;
mod columns;
mod damage;
mod headers;
mod images;
mod kinds;
mod libsvm;
mod limits;
mod pictures;
mod sides;
mod tables;
mod workbooks;
mod writers;

use kdict_io::{ColumnKind, Dataset, Input, LabelUse, Layout, ReadOptions, Result, read};
use proptest::test_runner::{Config, RngSeed};
use std::io::Write;
use std::path::{Path, PathBuf};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn parse(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Dataset> {
    read(Input::bytes("data", bytes.as_ref().to_vec()), options)
}

fn plain() -> ReadOptions {
    ReadOptions::default()
}

fn required() -> ReadOptions {
    ReadOptions { labels: LabelUse::Required, ..plain() }
}

/// Options for a later file, with the layout stored and loaded as a model does.
fn like(training: &Dataset) -> ReadOptions {
    let mut layout: Layout =
        serde_json::from_str(&serde_json::to_string(&training.layout).unwrap()).unwrap();
    layout.schema = training.layout.schema.clone();
    ReadOptions { layout: Some(layout), ..plain() }
}

fn rows(data: &Dataset) -> Vec<Vec<f64>> {
    data.samples.column_iter().map(|sample| sample.iter().copied().collect()).collect()
}

/// Compares rows in which NaN equals NaN.
#[track_caller]
fn assert_rows<const N: usize>(data: &Dataset, expected: &[[f64; N]]) {
    assert_eq!(format!("{:?}", rows(data)), format!("{expected:?}"));
}

/// Each feature's kind, or its categories.
fn kinds(data: &Dataset) -> Vec<String> {
    let describe = |kind: &ColumnKind| match kind {
        ColumnKind::Category(categories) => categories.names().join("|"),
        other => other.to_string(),
    };
    data.layout.schema.kinds().iter().map(describe).collect()
}

/// All that a model would be fitted to.
fn content(data: &Dataset) -> String {
    format!("{:?}", (rows(data), labels(data), kinds(data), data.layout.feature_names()))
}

fn list(items: &[&str]) -> Vec<String> {
    items.iter().map(|item| item.to_string()).collect()
}

fn labels(data: &Dataset) -> Vec<&str> {
    data.labels.as_ref().map_or(Vec::new(), |labels| labels.iter().collect())
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}

fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/io/fixtures").join(name)
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixture_path(name)).unwrap()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn bzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn idx(shape: &[u32], values: &[u8]) -> Vec<u8> {
    let sides = shape.iter().flat_map(|side| side.to_be_bytes());
    [0, 0, 8, shape.len() as u8].into_iter().chain(sides).chain(values.iter().copied()).collect()
}

fn npy(dtype: &str, shape: &str, payload: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), payload]
        .concat()
}
