use crate::*;
use kdict_io::Reader;
use proptest::prelude::*;

const CLEAN: &str = "a,b,label\n1.5,-2,red oak\n3,4250.25,pine\n5,0.125,red oak\n";

#[test]
fn resavings_give_the_clean_result() {
    let clean = parse(CLEAN, &required()).unwrap();
    assert_eq!(rows(&clean), [[1.5, -2.0], [3.0, 4250.25], [5.0, 0.125]]);
    assert_eq!(labels(&clean), ["red oak", "pine", "red oak"]);
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let indexed = |corner: &str| {
        let firsts = [corner, "1,", "2,", "3,"];
        CLEAN
            .lines()
            .zip(firsts)
            .map(|(line, first)| format!("{first}{line}\n"))
            .collect::<String>()
    };
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n# a 5\" note\n"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace("red oak", "\"red oak\"").replace(',', "  \t"),
        CLEAN.replace("1.5", "+.15E1").replace("-2", "−2.0"),
        CLEAN.replace("4250.25", "\"4,250.25\""),
        CLEAN.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect(),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("# {CLEAN}"),
        "# licence\n".repeat(300) + CLEAN,
        format!("Trees of 2024\n\n{CLEAN}"),
        format!("Trees, measured\nRows,3\n{CLEAN}"),
        format!("Trees,,\nRows,3,\n,,\n{CLEAN}"),
        format!("Size,,Kind\n{CLEAN}"),
        format!("sep=;\n{german}"),
        german.replace("4250", "4.250"),
        german.replace("4250", "4\u{a0}250"),
        german.replace(';', "\t"),
        indexed(","),
        indexed("Unnamed: 0,"),
        indexed(""),
"\"a\" \"b\" \"label\"\n\"9\" 1.5 -2 \"red oak\"\n\"4\" 3 4250.25 pine\n\"7\" 5 .125 \"red oak\"".into(),
    ];
    for text in texts {
        assert_eq!(
            parse(&text, &required())
                .map(|data| content(&data).replace("# a", "a"))
                .map_err(|e| e.to_string()),
            Ok(content(&clean)),
            "{text:?}"
        );
    }
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(order).collect()
    };
    let (start, end) = CLEAN.split_at(13);
    for bytes in [
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        bzip(CLEAN),
        [gzip(start), gzip(end)].concat(),
    ] {
        assert_eq!(parse(bytes, &required()).unwrap(), clean);
    }
}

#[test]
fn a_table_without_a_header_keeps_its_first_row() {
    for text in [
        "\u{feff}7,8\n9,10\n",
        " 7  8 \n9\t10",
        "My title\n7,8\n9,10",
        "A b c\n7 8\n9 10",
        "7;8;\n9;10;",
    ] {
        assert_eq!(rows(&parse(text, &plain()).unwrap()), [[7.0, 8.0], [9.0, 10.0]], "{text:?}");
    }
    for text in ["1,5;2,5", "1,5\t2,5", "1,5 2,5", "\"1,5\",\"2,5\""] {
        assert_eq!(rows(&parse(text, &plain()).unwrap()), [[1.5, 2.5]], "{text:?}");
    }
    assert_eq!(rows(&parse("0,1,2\n3,4,5\n", &plain()).unwrap()).len(), 2);
    assert_eq!(rows(&parse("7\n8\n", &plain()).unwrap()), [[7.0], [8.0]]);
    assert_eq!(
        labels(&parse("1,2,y\n3,4,n\n", &ReadOptions::labelled("last")).unwrap()),
        ["y", "n"]
    );
}

#[test]
fn a_header_of_numbers_is_not_a_sample() {
    let body = "0.5,0.1,0.7,1\n".repeat(5);
    for header in ["0,1,2,3", "0,1,2,label", "400,410.5,420,Class"] {
        let data = parse(format!("{header}\n{body}"), &ReadOptions::labelled("last")).unwrap();
        assert_eq!(labels(&data), ["1"; 5], "{header}");
    }
    let doubtful = "0,1,2,3\n9,2,7,1\n5,5,0,2\n";
    refused(parse(doubtful, &plain()), "--header");
    for (header, count) in [(true, 2), (false, 3)] {
        let data = parse(doubtful, &ReadOptions { header: Some(header), ..plain() }).unwrap();
        assert_eq!(data.samples.ncols(), count);
    }
}

#[test]
fn faults_are_named_with_their_place() {
    let faults: [(&[u8], &str); 16] = [
        (
            b"1;2;3\n4,5,6\n7,8,9\n",
            "line 1: this row has 1 cell, but the other rows have 3, separated by commas",
        ),
        (b"7,8\n9\n", "data, line 2: this row has 1 cell"),
        (b"7,8\n9,10,11\n5,6\n", "line 2: this row has 3 cells"),
        (b"7\n8,9\n10,11\n", "line 1: this row has 1 cell"),
        (b"a,b,class\n1,2,\"x\ny\"\n3,-,z\n", "line 4, column 2"),
        (
            b"a,b\nkg,m\n1,2\n3,4\n",
            "line 2, column 1 (\"a\"): \"kg\" is not a number; if this is a second",
        ),
        (b"1,oops\n3,4\n5,6\n", "line 1, column 2: \"oops\" is not a number"),
        (b"1,oak,7\n2,elm\n3,oak,8\n", "line 2: this row has 2 cells"),
        (b"1,2\n3,1e999\n", "not a finite number"),
        (b"1\t1,234\n2\t5\n", "decimals or thousands"),
        (b"1;2,5\n2;3.5\n", "decimal mark"),
        (b"class,a\nx,1\ny,2\nTotal,3\n", "line 4: the last row holds totals"),
        (b"a,class\n1,\"x\n2,y\n", "line 2: a quote is not closed"),
        (b"a,class\n1,caf\xe9\n", "line 2: this is not UTF-8"),
        (b"1\0,\x002\0\n\0", "--encoding, such as utf-16le"),
        (b"a,b\n", "no samples"),
    ];
    for (text, cause) in faults {
        refused(parse(text, &plain()), cause);
    }
}

#[test]
fn only_an_integers_trailing_zeros_join_labels() {
    let written = ["6.0", "6", "1.1", "1.10", "007", "7", "+1", "-1", "10", "2.00"];
    let text: String = written.iter().map(|label| format!("0.5,{label}\n")).collect();
    let labels = parse(text, &ReadOptions::labelled("last")).unwrap().labels.unwrap();
    assert_eq!(labels.names(), ["-1", "+1", "1.1", "1.10", "2.00", "6", "007", "7", "10"]);
    assert_eq!(labels.ids_in(&["2", "6.000"])[..3], [Some(1), Some(1), None]);
    let alike = kdict_io::Labels::new(["é b", "e\u{301}\u{a0}b", "-1", "−1.0"]).unwrap();
    assert_eq!(alike.names(), ["-1", "é b"]);
}

#[test]
fn batches_and_blocks_do_not_change_the_result() {
    // Several blocks of text, whose decimal commas start only in the last.
    let mut text = String::from("a;b;label\r\n");
    (0..90_000).for_each(|row| text += &format!("{row};-{row};\"c;\n{}\"\r\n", row % 7));
    text += "0,5;1;end\r\n";
    let whole = parse(&text, &required()).unwrap();
    assert!((0..90_000).all(|row| whole.samples[(1, row)] == -(row as f64)));
    assert_eq!(whole.samples[(0, 90_000)], 0.5);

    let mut reader =
        Reader::open(Input::bytes("data", text.clone().into_bytes()), &required()).unwrap();
    let mut start = 0;
    let expected = labels(&whole);
    while let Some(batch) = reader.next_batch(7001).unwrap() {
        let count = batch.samples.ncols();
        assert_eq!(batch.samples, whole.samples.columns(start, count));
        assert_eq!(labels(&batch), expected[start..start + count]);
        start += count;
    }
    assert_eq!(start, 90_001);
    refused(parse(text + "1;x;end", &required()), "line 180003, column 2");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_table_reads_back_exactly(
        table in prop::collection::vec(prop::array::uniform3(prop_oneof![
            prop::num::f64::NORMAL, -9.0..9.0, (-99..99).prop_map(f64::from)
        ]), 1..12),
        (separator, mark) in prop::sample::select(vec![(",", "."), (";", ","), (";", "."), ("\t", "."), (" ", ".")]),
        title in prop::sample::select(vec!["", "Results\n", "Run 7 of the trial\n\n"]),
        header: bool,
    ) {
        let mut text = title.to_owned();
        if header {
            text += &(["u", "v", "w", "kind"].join(separator) + "\n");
        }
        for row in &table {
            let cells = row.map(|value| format!("{value:?}").replace('.', mark));
            text += &format!("{}{separator}k\n", cells.join(separator));
        }
        let data = parse(&text, &ReadOptions::labelled("last")).map_err(|e| e.to_string());
        prop_assert_eq!(data.as_ref().map(rows), Ok(table.iter().map(|row| row.to_vec()).collect()), "{}", text);
    }
}
