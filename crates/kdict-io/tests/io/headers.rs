//! Where a table starts, and which of its lines and columns are no data.

use crate::*;
use kdict_io::Reader;

fn lines(count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| row(index) + "\n").collect()
}

fn joined(count: usize, separator: &str, cell: impl Fn(usize) -> String) -> String {
    (0..count).map(cell).collect::<Vec<_>>().join(separator)
}

fn spectra(count: usize, separator: &str) -> String {
    lines(count, |row| joined(16, separator, |column| format!("0.{}", (row * 5 + column * 7) % 11)))
}

/// The number of samples and of features.
#[track_caller]
fn size(text: &str, options: &ReadOptions) -> (usize, usize) {
    let data = parse(text, options).unwrap_or_else(|error| panic!("{error} in {text:?}"));
    (data.samples.ncols(), data.samples.nrows())
}

#[test]
fn numbers_that_rise_or_fall_are_a_header() {
    for step in [-4, 4] {
        let header = joined(16, ",", |column| (1800 + step * column as i32).to_string());
        assert_eq!(size(&format!("{header}\n{}", spectra(20, ",")), &plain()), (20, 16));
    }
    assert_eq!(size(",0\n0,7\n1,7\n", &plain()), (2, 1));
    assert_eq!(size(&"0,oak\n3,elm\n".repeat(4), &plain()), (8, 2));
    assert_eq!(size(&format!("0,1,2\n{}", "4,oak,7\n5,elm,1\n".repeat(4)), &plain()), (8, 3));
}

#[test]
fn a_first_row_in_doubt_is_an_error_that_the_flag_settles() {
    let integers = lines(8, |row| format!("{},{},{}", row % 3, 7 - row % 4, row % 2));
    for text in [
        format!("0,1,2\n{integers}"),
        format!("0\n{}", lines(8, |row| (row % 3 + 2).to_string())),
        format!("id,1,2,3\n{}", lines(8, |row| format!("r{row},{row}.5,2.5,1"))),
        format!("900,700,500\n{integers}"),
        format!("land,2019,2020\n{}", lines(8, |row| format!("L{row},{},3000", 900 * row))),
        format!("u,v\n{}", lines(8, |row| format!("a{row},b{row}"))),
    ] {
        refused(
            parse(&text, &plain()),
            "line 1: this row could be a header or a sample; say which with --header",
        );
        for (header, count) in [(true, 8), (false, 9)] {
            assert_eq!(size(&text, &ReadOptions { header: Some(header), ..plain() }).0, count);
        }
    }
}

#[test]
fn a_table_of_text_alone_has_its_header_found() {
    let body = lines(12, |row| {
        format!(
            "{},{},{}",
            ["low", "high"][row % 2],
            ["red oak", "elm", "ash"][row % 3],
            ["p", "q"][row / 6]
        )
    });
    for separator in [",", ";", "\t", "|"] {
        for top in [
            "",
            "cost,wood,grade\n",
            "Timber in stock\n\ncost,wood,grade\n",
            "Timber,,\ncost,wood,class\n",
            "# cost,wood,grade\n",
        ] {
            let data = parse(
                format!("{top}{body}").replace(',', separator),
                &ReadOptions::labelled("last"),
            )
            .unwrap();
            assert_eq!(
                (data.samples.ncols(), kinds(&data)),
                (12, list(&["high|low", "ash|elm|red oak"])),
                "{top}"
            );
            assert_eq!(data.report.header_line.is_some(), !top.is_empty());
            assert_eq!(rows(&parse("low,elm", &like(&data)).unwrap()), [[1.0, 1.0]]);
        }
    }
}

#[test]
fn text_with_spaces_and_digits_does_not_hide_the_separator() {
    for separator in [",", ", ", ";", "\t"] {
        for header in ["", "when,place,size\n"] {
            let text =
                format!("{header}{}", "3 Jan 2024,Room 1,5\n2024-01-31 12:30,Room 2,6\n".repeat(3));
            let data = parse(text.replace(',', separator), &plain()).unwrap();
            assert_eq!(
                (data.samples.ncols(), kinds(&data)),
                (6, list(&["date", "Room 1|Room 2", "number"]))
            );
        }
    }
    assert_eq!(size("a,b\nx,2024-01-31 12:30\ny,2024-01-31 12:45\n", &plain()), (2, 2));
    for (text, expected) in [
        ("start end\n12:30 13:45\n14:00 15:10\n".to_owned(), (2, 2)),
        (format!("codes,kind\n{}", "1;2;3,x\n4;5;6,y\n".repeat(3)), (6, 2)),
        (format!("wood\n{}", "red oak\nelm\nsweet gum\n".repeat(3)), (9, 1)),
        (format!("oak,,\n{}", "oak,1,2\n".repeat(3)), (4, 3)),
    ] {
        assert_eq!(size(&text, &plain()), expected, "{text}");
    }
    let options = ReadOptions { separator: Some(';'), ..plain() };
    assert_eq!(rows(&parse("1,5\n2,5\n", &options).unwrap()), [[1.5], [2.5]]);
}

#[test]
fn a_hash_in_the_data_is_data() {
    for (text, expected) in [
        ("label,a\n# 1,0.5\n# 2,0.7\n# 1,0.9\n", ["# 1", "# 2", "# 1"]),
        ("label,a\n# 1,0.5\n# a note\nother,0.7\n# other,0.8\n# 2,0.9\n", ["# 1", "other", "# 2"]),
        ("#f00,0.5\n#0f0,0.7\nnone,0.9\n", ["#f00", "#0f0", "none"]),
    ] {
        assert_eq!(labels(&parse(text, &ReadOptions::labelled("first")).unwrap()), expected);
    }
    let data =
        parse("# of rooms,area,label\n#N/A,50,x\n# 9,9,x\n3,70,y\n4,90,y\n", &required()).unwrap();
    assert_eq!(
        (data.layout.feature_names().unwrap(), labels(&data)),
        (vec!["# of rooms", "area"], vec!["x", "y", "y"])
    );
    let numpy = parse("# label,a\n1,2\n# 3,4\n# 5,6\n", &required()).unwrap();
    assert_eq!((rows(&numpy), labels(&numpy)), (vec![vec![2.0]], vec!["1"]));
}

#[test]
fn a_preamble_may_be_longer_than_the_table() {
    for count in [10, 3000] {
        for (start, end) in
            [("#key", "=\tvalue"), ("#key", "=\t7"), ("key", ": on"), ("key", "\t7")]
        {
            let text = lines(count, |line| format!("{start}{line}{end}")) + &spectra(3, "\t");
            let data = parse(&text, &plain()).unwrap();
            assert_eq!(data.samples.shape(), (16, 3), "{start}{end}");
            assert_eq!(
                data.report.outline().unwrap(),
                format!("passed over {count} lines above the table (lines 1-{count})")
            );
        }
    }
    let text = lines(200_000, |line| format!("#key{line}=\t{line}")) + "1\t2\n3\t4\n";
    assert_eq!(size(&text, &plain()), (2, 2));
    assert_eq!(size("150,4,9\n1,2\n3,4\n", &ReadOptions { skip: 1, ..plain() }), (2, 2));
}

#[test]
fn row_names_and_indices_are_no_features() {
    let data =
        parse("a b kind\n17 1.5 2.0 x\n4 1.1 2.2 y", &ReadOptions::labelled("kind")).unwrap();
    assert_eq!(rows(&data), [[1.5, 2.0], [1.1, 2.2]]);
    for corner in [",", "Unnamed: 0,Unnamed: 1"] {
        assert_eq!(
            rows(&parse(format!("{corner},a,b\n0,0,1,2\n0,1,3,4"), &plain()).unwrap()),
            [[1.0, 2.0], [3.0, 4.0]]
        );
    }
    refused(
        parse("a,b\n1,2,3\n1,5,6\n", &plain()),
        "line 2: this row has 3 cells, but the header has 2",
    );
}

#[test]
fn column_numbers_are_the_files_own() {
    let text = ",id,a,b\n0,7,1,2\n1,8,3,4\n";
    let features = |options: ReadOptions| {
        parse(text, &options).unwrap().layout.feature_names().unwrap().join(" ")
    };
    assert_eq!(features(ReadOptions { ignore: list(&["2"]), ..plain() }), "a b");
    assert_eq!(features(ReadOptions::labelled("3")), "id b");
    assert_eq!(features(ReadOptions::labelled("first")), "a b");
    refused(parse(text.replace('4', "4x"), &plain()), "line 3, column 4 (\"b\")");

    let indexed = parse(text, &ReadOptions { include: list(&["1"]), ..plain() }).unwrap();
    assert_eq!(rows(&parse(text, &like(&indexed)).unwrap())[1], [1.0, 8.0, 3.0, 4.0]);
}

#[test]
fn results_stay_in_step_with_rows_that_are_empty() {
    let text = "a,b\n,\n1,2\n,\n,\n\n3,4\n,\n,\n";
    let training = parse(text, &plain()).unwrap();
    assert_eq!(rows(&training), [[1.0, 2.0], [3.0, 4.0]]);
    assert_eq!(
        training.report.outline().unwrap(),
        "header on line 1; passed over 5 empty rows (lines 2, 4-5, 8-9)"
    );
    let empty = [f64::NAN; 2];
    assert_rows(
        &parse(text, &like(&training)).unwrap(),
        &[empty, [1.0, 2.0], empty, empty, [3.0, 4.0]],
    );
    let mut reader = Reader::open(Input::bytes("data", text.as_bytes()), &like(&training)).unwrap();
    assert_eq!(std::iter::from_fn(|| reader.next_batch(1).unwrap()).count(), 5);
    assert_rows(&parse("1,\n2,\n", &like(&training)).unwrap(), &[[1.0, f64::NAN], [2.0, f64::NAN]]);
}

#[test]
fn another_encoding_is_named_and_never_guessed() {
    let text = b"\xb0C,label\n1,caf\xe9\n";
    refused(
        parse(text, &required()),
        "line 1: this is not UTF-8 text; name its encoding with --encoding",
    );
    let named = |name: &str| ReadOptions { encoding: Some(name.into()), ..required() };
    let data = parse(text, &named("windows-1252")).unwrap();
    assert_eq!((data.layout.feature_names().unwrap(), labels(&data)), (vec!["°C"], vec!["café"]));
    refused(parse(text, &named("utf-8")), "not UTF-8");
    refused(parse(text, &named("klingon")), "--encoding \"klingon\" is not known");
}
