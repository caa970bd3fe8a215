//! Damaged files give an error or sound samples, and never a panic.

use crate::*;
use proptest::prelude::*;
use proptest::sample::{Index, select};

fn originals() -> Vec<Vec<u8>> {
    let table = "Title\n,a,\"b, c\",label\n0,1.5,2e3,é\n1,-3,\"4,000.5\",\"x\"\"y\"\n";
    let png = kdict_io::image_grid_png(
        &nalgebra::DMatrix::identity(4225, 1),
        "65x65".parse().unwrap(),
        Default::default(),
        1,
    );
    let files = [
        "c.npy",
        "stack-fortran.npy",
        "names.npy",
        "named.npz",
        "unnamed.npz",
        "v6.mat",
        "v7.mat",
        "turned.jpg",
    ];
    let texts = [
        table,
        "a;b\n1,5;2\n3;4\n",
        "# u v\n1 2\n3 4\n",
        "1 1:2 3:4\n-1 2:5 # c\n",
        "P2\n2 1\n9\n1 2\n",
    ];
    let others = [gzip(table), bzip(table), idx(&[2, 2, 2], &[7; 8]), png.unwrap()];
    files.map(fixture).into_iter().chain(texts.map(Vec::from)).chain(others).collect()
}

fn check(bytes: &[u8]) {
    let pair = |samples: &str, label| ReadOptions {
        variable: Some(samples.into()),
        ..ReadOptions::labelled(label)
    };
    let choices = [
        plain(),
        ReadOptions::labelled("last"),
        ReadOptions { header: Some(true), ..plain() },
        ReadOptions { header: Some(false), ..plain() },
        ReadOptions { layout: Some(Layout::named(vec!["a".into(), "b".into()])), ..plain() },
        pair("thin", "cells"),
        pair("stack", "chars"),
    ];
    for options in choices {
        if let Ok(data) = parse(bytes, &ReadOptions { max_values: Some(1 << 16), ..options }) {
            assert!(
                !data.samples.is_empty() && data.samples.iter().all(|value| !value.is_infinite())
            );
            assert_eq!(data.samples.nrows(), data.layout.features);
            assert!(data.labels.is_none_or(|labels| labels.ids().len() == data.samples.ncols()));
        }
    }
}

#[test]
fn every_truncation_of_a_binary_file_is_noticed() {
    let compressed = [gzip("1,2\n3,4\n"), bzip("1,2\n3,4\n"), gzip(idx(&[2, 2], &[1; 4]))];
    for file in ["c.npy", "fortran.npy", "named.npz"].map(fixture).into_iter().chain(compressed) {
        for length in 0..file.len() {
            assert!(parse(&file[..length], &plain()).is_err(), "{length} of {file:?}");
        }
    }
}

#[test]
fn a_flipped_bit_under_a_checksum_never_changes_the_samples() {
    for file in [fixture("v7.mat"), fixture("unnamed.npz"), gzip(fixture("c.npy"))] {
        let options =
            ReadOptions { variable: file.starts_with(b"MAT").then(|| "fea".into()), ..plain() };
        let sound = parse(&file, &options).unwrap().samples;
        for position in 0..file.len() {
            let mut flipped = file.clone();
            flipped[position] ^= 4;
            assert!(
                parse(flipped, &options).ok().is_none_or(|data| data.samples == sound),
                "{position}"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn altered_files(
        mut bytes in select(originals()),
        edits in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), select(&b"\0\x01\x7f\xff\n\",; 9"[..])], 0..8), 1..5),
    ) {
        for (index, byte, action) in edits {
            let at = index.index(bytes.len());
            match action {
                0 => bytes.truncate(at + 1),
                1 => bytes.insert(at, byte),
                _ => bytes[at] = byte,
            }
        }
        check(&bytes);
    }

    #[test]
    fn jumbled_text(text in "([01]|[,;\t ]|\n|\r|\"|# |label|y|a|\\.|-|:|−|\u{a0}){0,24}") {
        check(text.as_bytes());
    }
}
