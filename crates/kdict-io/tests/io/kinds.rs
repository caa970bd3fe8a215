//! Columns of categories, dates and missing cells, and the columns that are left out.

use crate::*;
use kdict_io::{LeftOut, Reader, UNSEEN, Usage};

const NAN: f64 = f64::NAN;
const TREES: &str = "height,soil,planted,staked,label
1.5,sand,1970-01-02,True,oak
NA,Clay,1970-01-01T01:00+01:00,FALSE,elm
3,,,true,oak
4,clay ,1970-01-03,,elm
";

/// Twenty rows with a running number, a name, an empty column and two true features.
fn people() -> String {
    let row = |i: usize| {
        format!(
            "{},Person {i},,{}.5,{},{}\n",
            i + 1,
            i * 7 % 20,
            ["x", "y"][i % 2],
            ["cat", "dog"][i / 10]
        )
    };
    "number,who,spare,size,side,label\n".to_owned() + &(0..20).map(row).collect::<String>()
}

#[test]
fn each_kind_becomes_numbers() {
    let mut data = parse(TREES, &required()).unwrap();
    assert_eq!(kinds(&data), ["number", "clay|sand", "date", "false|true"]);
    assert_rows(
        &data,
        &[
            [1.5, 1.0, 86_400.0, 1.0],
            [NAN, 0.0, 0.0, 0.0],
            [3.0, NAN, NAN, 1.0],
            [4.0, 0.0, 172_800.0, NAN],
        ],
    );
    data.count_distinct();
    let counts: Vec<_> =
        data.report.columns.iter().map(|c| (c.missing, c.distinct.unwrap())).collect();
    assert_eq!(counts, [(1, 3), (1, 2), (1, 3), (1, 2), (0, 2)]);
    assert_eq!(data.report.notes(), ["in \"soil\", \"Clay\" and \"clay\" count as one category"]);
}

#[test]
fn later_batches_follow_the_schema_and_are_counted() {
    let training = parse(TREES, &required()).unwrap();
    let text = "staked,planted,soil,height\n1,13/01/1970,SAND,?\nno,02/01/1970,peat,2\n,,7,None\n";
    let mut reader = Reader::open(Input::bytes("data", text.as_bytes()), &like(&training)).unwrap();
    for row in
        [[NAN, 1.0, 12.0 * 86_400.0, 1.0], [2.0, UNSEEN, 86_400.0, 0.0], [NAN, UNSEEN, NAN, NAN]]
    {
        assert_rows(&reader.next_batch(1).unwrap().unwrap(), &[row]);
    }
    let counts: Vec<_> = reader.report().columns.iter().map(|c| (c.missing, c.unseen)).collect();
    assert_eq!(counts, [(1, 0), (1, 0), (0, 2), (2, 0)]);
    assert!(reader.report().notes()[0].ends_with("did not see: 2 in \"soil\""));
    refused(
        parse("1,sand,1970-01-02,1\n2,sand,soon,1\n3,,1970-01-02,", &like(&training)),
        "line 2, column 3: \"soon\" is not a date",
    );
}

#[test]
fn a_model_of_plain_numbers_takes_no_text() {
    let options = ReadOptions { layout: Some(Layout::named(vec!["a".into()])), ..plain() };
    refused(parse("a\nred\nblue\n", &options), "line 2, column 1 (\"a\"): \"red\" is not a number");
}

#[test]
fn one_error_names_every_column_at_fault() {
    let text =
        "a,b,c,d,e\n1,5 kg,01/02/2024,1,1\n2,6 kg,03/04/2024,2,2\n12x,7 kg,05/06/2024,3,inf\n";
    let message = parse(text, &plain()).unwrap_err().to_string();
    let lines: Vec<_> = message.lines().collect();
    assert_eq!(lines.len(), 4, "{message}");
    for (line, cause) in lines.iter().zip([
        "line 4, column 1 (\"a\"): \"12x\"",
        "--categorical",
        "--day-first",
        "line 4, column 5",
    ]) {
        assert!(line.contains(cause), "{line}");
    }
    let options = ReadOptions {
        categorical: list(&["a", "b"]),
        ignore: list(&["e"]),
        day_first: Some(false),
        ..plain()
    };
    let data = parse(text, &options).unwrap();
    assert_eq!(kinds(&data), ["1|12x|2", "5 kg|6 kg|7 kg", "date", "number"]);
    assert_eq!(data.samples[(2, 0)], 1_704_153_600.0);
}

#[test]
fn text_may_start_anywhere_in_a_column() {
    let text: String =
        (0..300_000).map(|row| format!("{},0.5\n", ["2", "3.0", "more"][row / 100_000])).collect();
    let data = parse(&text, &plain()).unwrap();
    assert_eq!(kinds(&data), ["2|3|more", "number"]);
    assert!(
        data.samples.row(0).iter().enumerate().all(|(row, &code)| code == (row / 100_000) as f64)
    );
}

#[test]
fn ids_names_and_empty_columns_are_left_out() {
    let data = parse(people(), &required()).unwrap();
    assert_eq!(data.layout.feature_names().unwrap(), ["size", "side"]);
    assert_eq!(rows(&data)[1], [7.5, 1.0]);
    let usages: Vec<_> = data.report.columns.iter().map(|column| column.usage).collect();
    assert_eq!(
        usages[..3],
        [LeftOut::RowNumbers, LeftOut::Names, LeftOut::Empty].map(Usage::LeftOut)
    );
    assert!(data.report.notes()[0].contains("\"who\" (names or ids)"));
    for later in ["side,size\ny,2.5", "2.5,y", "21,Ada,,2.5,y", "21,Ada,,2.5,y,cat"] {
        assert_eq!(rows(&parse(later, &like(&data)).unwrap()), [[2.5, 1.0]], "{later}");
    }
    let partly = ReadOptions { ignore: list(&["2"]), ..like(&data) };
    assert_eq!(rows(&parse("21,Ada,,2.5,y", &partly).unwrap()), [[2.5, 1.0]]);

    let features = |options: ReadOptions| {
        parse(people(), &options).unwrap().layout.feature_names().unwrap().join(" ")
    };
    assert_eq!(
        features(ReadOptions { include: list(&["who", "1"]), ..plain() }),
        "number who size side"
    );
    assert_eq!(
        features(ReadOptions { include: list(&["all"]), ..plain() }),
        "number who spare size side"
    );
    assert_eq!(features(ReadOptions { ignore: list(&["size", "side"]), ..plain() }), "number");
    refused(parse("a,label\n,x\nNA,y\n", &plain()), "none has any values");
}

#[test]
fn arrays_have_missing_cells_and_codes_too() {
    let values = [1.0, 30.0, 0.0, NAN, 10.0, NAN, 3.0, 30.0, 1.0, NAN, 20.0, 1.0f64];
    let file = npy("<f8", "4, 3", values.map(f64::to_le_bytes).as_flattened());
    let data =
        parse(&file, &ReadOptions { categorical: list(&["2"]), ..ReadOptions::labelled("last") })
            .unwrap();
    assert_eq!((kinds(&data), labels(&data)), (list(&["number", "20|30"]), vec!["0", "1", "1"]));
    assert_rows(&data, &[[1.0, 1.0], [3.0, 1.0], [NAN, 0.0]]);
    assert_rows(
        &parse(&file, &like(&data)).unwrap(),
        &[[1.0, 1.0], [NAN, UNSEEN], [3.0, 1.0], [NAN, 0.0]],
    );
}
