//! Labels, targets, weights, groups and kept columns.

use crate::*;
use kdict_io::{CsvWriter, Reader, limits::MAX_CLASSES};

fn regress() -> ReadOptions {
    ReadOptions { regress: true, ..required() }
}

#[test]
fn a_row_without_a_label_is_left_out_and_counted() {
    for missing in ["NaN", "NA", "?", "", "#N/A"] {
        let text = format!("a,soil,label\n1,x,0\n,y,0\n3,gone,{missing}\n4,x,1\nNA,y,1\n");
        let data = parse(&text, &required()).unwrap();
        assert_eq!(
            (labels(&data), kinds(&data)),
            (vec!["0", "0", "1", "1"], list(&["number", "x|y"]))
        );
        assert_rows(&data, &[[1.0, 0.0], [f64::NAN, 1.0], [4.0, 0.0], [f64::NAN, 1.0]]);
        assert_eq!(data.report.notes(), ["left out 1 row with no label or target"]);
        assert_eq!(labels(&parse(&text, &plain()).unwrap())[2], "?");

        let mut reader = Reader::open(
            Input::bytes("data", text.into_bytes()),
            &ReadOptions { labels: LabelUse::Required, ..like(&data) },
        )
        .unwrap();
        assert_eq!(std::iter::from_fn(|| reader.next_batch(1).unwrap()).count(), 4);
        assert_eq!(reader.report().unlabelled_rows, 1);
    }
    refused(parse("a,label\n1,\n2,NA\n", &required()), "no row has a label");
}

#[test]
fn na_among_two_letter_classes_is_a_class() {
    let data = parse("a,label\n1,EU\n2,NA\n3,AS\n4,\n", &required()).unwrap();
    assert_eq!(labels(&data), ["EU", "NA", "AS"]);
    assert_eq!(labels(&parse("a,label\n2,NA\n", &like(&data)).unwrap()), ["NA"]);
}

#[test]
fn numpys_integers_and_booleans_are_one_class_each() {
    let text = "5.0e-01 1.000000000000000000e+00\n2.5e-01 1\n1.5e-01 -1.200000000000000000e+01\n";
    assert_eq!(labels(&parse(text, &ReadOptions::labelled("last")).unwrap()), ["1", "1", "-12"]);
    assert_eq!(
        kdict_io::Labels::new(["True", "TRUE", "1.0e+00", "2E5"]).unwrap().names(),
        ["1", "2E5", "TRUE"]
    );
}

#[test]
fn targets_are_numbers_in_any_spelling() {
    let data = parse("a;target\n1;1.234,5\n2;n/a\n3;−2\n", &regress()).unwrap();
    assert_eq!(
        (data.targets, data.labels, data.report.unlabelled_rows),
        (Some(vec![1234.5, -2.0]), None, 1)
    );
    refused(
        parse("a,target\n1,2\n2,12x\n3,4\n", &regress()),
        "line 3, column 2 (\"target\"): \"12x\"",
    );
    refused(parse("a,target\n1,2\n2,inf\n", &regress()), "not a finite number");
    assert_eq!(parse("0.25 1:1\n-3 2:1\n", &regress()).unwrap().targets.unwrap(), [0.25, -3.0]);

    let many: String = (0..=MAX_CLASSES).map(|row| format!("1,{row}.5\n")).collect();
    let last = ReadOptions::labelled("last");
    refused(parse(&many, &last), "--regress");
    assert_eq!(
        parse(many, &ReadOptions { regress: true, ..last }).unwrap().targets.unwrap().len(),
        MAX_CLASSES + 1
    );
}

#[test]
fn targets_come_from_a_file_of_their_own() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let with = |content: &[u8]| {
        std::fs::write(&file, content).unwrap();
        parse(
            "1.5\n2.5\n3.5\n",
            &ReadOptions { labels_file: Some(file.path().into()), ..regress() },
        )
    };
    let array = npy("<f8", "3,", [0.5, f64::NAN, 7.0].map(f64::to_le_bytes).as_flattened());
    for content in [&b"price\n0.5\n\"\"\n7\n"[..], b"id;target\n1;0,5\n2;\n3;7\n", &array] {
        let data = with(content).unwrap();
        assert_eq!(
            (rows(&data), data.targets.unwrap()),
            (vec![vec![1.5], vec![3.5]], vec![0.5, 7.0])
        );
    }
    refused(with(b"1\n\n2\nabout 3\n"), "line 4: \"about 3\" is not a number");
}

#[test]
fn weights_and_groups_are_no_features() {
    let text = "w,a,subject,label\n2,1.5,Bob,x\n0.5,2.5,Ada,y\n0,3.5,bob,x\n1,4.5,,y\n1,5.5,,y\n";
    let options =
        ReadOptions { weights: Some("w".into()), group: Some("subject".into()), ..required() };
    let data = parse(text, &options).unwrap();
    assert_eq!(data.layout.feature_names().unwrap(), ["a"]);
    assert_eq!(data.weights.as_deref().unwrap(), [2.0, 0.5, 0.0, 1.0, 1.0]);
    assert_eq!(data.groups.as_deref().unwrap(), [1, 0, 1, 2, 3]);
    assert_eq!(rows(&parse("a\n7\n", &like(&data)).unwrap()), [[7.0]]);
    for bad in ["-1", ""] {
        refused(
            parse(text.replace("0.5,2.5", &format!("{bad},2.5")), &options),
            "line 3, column 1 (\"w\")",
        );
    }
    refused(
        parse(text, &ReadOptions { label: Some("w".into()), ..options }),
        "--label and --weights",
    );
}

#[test]
fn kept_columns_come_back_as_written() {
    let training = parse("a,b,label\n1,2,x\n", &required()).unwrap();
    let text = ",id,a,b,label\n0,007,1.50,2,x\n1,\"=1,2\",3,,\n";
    let options = ReadOptions {
        keep: list(&["id", "a", "1", "label"]),
        labels: LabelUse::Unused,
        ..like(&training)
    };
    let mut reader = Reader::open(Input::bytes("data", text.as_bytes()), &options).unwrap();
    let batches: Vec<_> = std::iter::from_fn(|| reader.next_batch(1).unwrap()).collect();
    let mut csv = CsvWriter::new(
        Vec::new(),
        batches[0].kept.iter().map(|column| &*column.heading).chain(["a"]),
    )
    .unwrap();
    for batch in &batches {
        let texts: Vec<_> = batch.kept.iter().map(|column| &*column.cells[0]).collect();
        csv.write_row(&texts, [batch.samples[0]]).unwrap();
    }
    let written = String::from_utf8(csv.finish().unwrap()).unwrap();
    assert_eq!(written, "id,a,column1,label,a\n007,1.50,0,x,1.5\n\"'=1,2\",3,1,\"\",3.0\n");
}
