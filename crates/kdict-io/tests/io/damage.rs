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
        "colour.mat",
    ];
    let texts = [
        table,
        arff::WEATHER,
        "id;when;soil;ok;w;y\n1;31/01/2024 2:30 PM;clay;True;1;0,5\n;;;;;\n2;3 Jan 2024;;no;2;NA\n3;;Clay;?;0;7\n",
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
        ReadOptions {
            regress: true,
            keep: list(&["1", "last"]),
            group: Some("2".into()),
            ..ReadOptions::labelled("last")
        },
        ReadOptions { categorical: list(&["1"]), weights: Some("last".into()), ..plain() },
        ReadOptions { grey: true, ..pair("stack", "last") },
        pair("thin", "cells"),
        pair("stack", "chars"),
    ];
    for options in choices {
        let max_values = Some(1 << 16);
        let Ok(data) = parse(bytes, &ReadOptions { max_values, ..options }) else { continue };
        let later = parse(bytes, &ReadOptions { max_values, ..like(&data) });
        std::iter::once(data).chain(later).for_each(assert_sound);
    }
}

fn assert_sound(data: Dataset) {
    assert!(!data.samples.is_empty() && data.samples.iter().all(|value| !value.is_infinite()));
    assert_eq!([data.layout.features, data.layout.schema.kinds().len()], [data.samples.nrows(); 2]);
    for (values, kind) in data.samples.row_iter().zip(data.layout.schema.kinds()) {
        if let ColumnKind::Category(categories) = kind {
            assert!(values.iter().all(|code| code.is_nan()
                || (code.fract() == 0.0 && *code < categories.names().len() as f64)));
        }
    }
    let lengths = [
        data.labels.map(|labels| labels.ids().len()),
        data.targets.map(|targets| targets.len()),
        data.weights.map(|weights| weights.len()),
        data.groups.map(|groups| groups.len()),
    ];
    let kept = data.kept.iter().map(|column| column.cells.len());
    assert!(lengths.into_iter().flatten().chain(kept).all(|length| length == data.samples.ncols()));
}

type Edit = (Index, u8, u8);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let byte = prop_oneof![any::<u8>(), select(&b"\0\x01\x7f\xff\n\",; 9{}'%#:"[..])];
    prop::collection::vec((any::<Index>(), byte, 0..8u8), 1..5)
}

fn altered(mut bytes: Vec<u8>, edits: &[Edit]) -> Vec<u8> {
    for &(index, byte, action) in edits {
        let at = index.index(bytes.len());
        match action {
            0 => bytes.truncate(at + 1),
            1 => bytes.insert(at, byte),
            _ => bytes[at] = byte,
        }
    }
    bytes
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
    fn altered_files(bytes in select(originals()), edits in edits()) {
        check(&altered(bytes, &edits));
    }

    #[test]
    fn jumbled_text(text in "([01]|[,;\t ]|\n|\r|\"|# |label|y|a|NA|True|2024|Jan|T|/|%|é|\\.|-|:|−|\u{a0}){0,24}") {
        check(text.as_bytes());
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    /// The parts of an archive are altered before it is packed, or its checksums would catch all.
    #[test]
    fn altered_workbooks(
        (name, part) in select(vec![
            ("trees.xls", ""), ("trees.xlsx", ""), ("trees.ods", "content"),
            ("trees.xlsx", "sheet2"), ("trees.xlsx", "styles"), ("trees.xlsx", "workbook"),
        ]),
        edits in edits(),
    ) {
        let file = match part {
            "" => altered(fixture(name), &edits),
            _ => workbooks::repacked(&fixture(name), |name, bytes| {
                if name.contains(part) { altered(bytes, &edits) } else { bytes }
            }),
        };
        parse(file, &plain()).into_iter().for_each(assert_sound);
    }
}
