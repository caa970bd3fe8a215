//! What columns are judged to hold, and how later texts are read.

use kdict_data::*;

type Counted = Vec<(String, usize)>;

fn each(count: usize, texts: &[&str]) -> Counted {
    texts.iter().map(|text| (text.to_string(), count)).collect()
}

fn series(count: usize, spell: impl Fn(usize) -> String) -> Counted {
    (0..count).map(|row| (spell(row), 1)).collect()
}

fn judge(column: &Counted, declared: Declared) -> Result<Verdict, CellError> {
    let counted: Vec<_> = column.iter().map(|(text, count)| (text.as_str(), *count)).collect();
    judge_texts(&counted, declared, &mut Spelling::default())
}

#[track_caller]
fn feature(column: &Counted, declared: Declared) -> (ColumnKind, Vec<f64>) {
    match judge(column, declared) {
        Ok(Verdict::Feature { kind, values, .. }) => (kind, values),
        other => panic!("{column:?} gave {other:?}"),
    }
}

#[track_caller]
fn names(column: &Counted, declared: Declared) -> Vec<String> {
    match feature(column, declared).0 {
        ColumnKind::Category(categories) => categories.names().to_vec(),
        other => panic!("{column:?} gave {other}"),
    }
}

#[track_caller]
fn fault(column: &Counted) -> (String, Fault) {
    let error = judge(column, Declared::Nothing).unwrap_err();
    assert_eq!(column[error.index].0, error.text);
    (error.text, error.fault)
}

fn later(names: &[&str], text: &str) -> f64 {
    Categories::new(names.iter().copied()).unwrap().value(text)
}

#[test]
fn missing_cells_are_nan_under_every_kind() {
    for word in ["", " ", "NA", "na", "NaN", "N/A", "?", "NULL", "#N/A", "#DIV/0!", "<NA>", "NaT"] {
        for present in ["1.5", "2024-01-31", "oak", "True"] {
            let (kind, values) = feature(&each(3, &[present, word]), Declared::Nothing);
            assert!(values[0].is_finite() && values[1].is_nan(), "{word} by {present}");
            assert!(kind.read(&[word], &mut Spelling::default()).unwrap()[0].is_nan());
        }
        assert_eq!(
            judge(&each(3, &[word]), Declared::Nothing),
            Ok(Verdict::LeftOut(LeftOut::Empty))
        );
    }
}

#[test]
fn none_and_na_can_be_categories() {
    assert_eq!(names(&each(5, &["None", "Brick", "NA"]), Declared::Nothing), ["Brick", "None"]);
    for word in ["None", ".", "<null>"] {
        assert!(feature(&each(5, &[word, "1.5"]), Declared::Nothing).1[0].is_nan());
    }
    assert_eq!(names(&each(5, &["NA", "EU", "AS", ""]), Declared::Nothing), ["AS", "EU", "NA"]);
    assert_eq!(names(&each(5, &["null", "?", ""]), Declared::Listed), ["?", "null"]);
    assert_eq!(later(&["EU", "NA"], "NA"), 1.0);
    assert!(later(&["EU", "NA"], "").is_nan() && later(&["a", "b"], "None").is_nan());
}

#[test]
fn booleans_are_alike_in_every_spelling() {
    let (kind, _) = feature(&each(4, &["True", "False"]), Declared::Nothing);
    for pair in [["TRUE", "false"], ["Yes", "no"], ["true", "0"]] {
        assert_eq!(feature(&each(4, &pair), Declared::Nothing), (kind.clone(), vec![1.0, 0.0]));
    }
    let read = |kind: &ColumnKind, texts: &[&str]| kind.read(texts, &mut Spelling::default());
    for pair in [["1", "0"], ["1.0", "0.0"], ["YES", "NO"], ["T", "F"], ["y", "n"]] {
        assert_eq!(read(&kind, &pair).unwrap(), [1.0, 0.0]);
    }
    assert_eq!(read(&ColumnKind::Number, &["True", "False"]).unwrap(), [1.0, 0.0]);
    assert!(read(&ColumnKind::Number, &["True", "37"]).is_err());
    assert_eq!((later(&["n", "y"], "True"), later(&["F", "M"], "False")), (1.0, UNSEEN));
}

#[test]
fn a_stray_never_turns_numbers_into_categories() {
    let columns = [
        series(2, |i| format!("{i}.5")),
        series(500, |i| format!("{i}.5")),
        each(200, &["0", "1", "2"]),
    ];
    for numbers in columns {
        for (stray, why) in [
            ("12x", Fault::Unit),
            ("oops", Fault::NotANumber),
            ("-inf", Fault::Infinite),
            ("1e999", Fault::Infinite),
            ("1,234", Fault::Thousands),
            ("2,5", Fault::DecimalMark),
            ("(3)", Fault::Notation),
        ] {
            let column = [numbers.clone(), each(1, &[stray])].concat();
            assert_eq!(fault(&column), (stray.into(), why));
            assert!(names(&column, Declared::Categories).contains(&stray.into()));
        }
    }
    let censored = [series(40, |i| format!("{i}.5")), each(60, &["below limit"])].concat();
    assert_eq!(fault(&censored).0, "below limit");
    assert_eq!(fault(&each(50, &["0", "1", "inf"])).1, Fault::Infinite);
}

#[test]
fn codes_with_digits_are_categories() {
    let tickets =
        (0..400).map(|i| (if i % 4 == 0 { format!("PC {i}") } else { format!("{i}") }, 2));
    let seats = (0..60).map(|i| (format!("{}{}", i / 6, &"ABCDEF"[i % 6..][..1]), 3));
    for column in [
        each(50, &["2", "3", "4", "5more"]),
        each(50, &["1st", "2nd", "3rd"]),
        each(50, &["1st-4th", "9th", "10th"]),
        each(50, &["10-19", "20-29", "5-9"]),
        each(50, &["<0", ">=200", "none"]),
        each(50, &["1.2.3", "1.2.10", "10.0.0.1"]),
        each(50, &["May", "June"]),
        each(50, &["Q1", "Q2", "W12"]),
        each(50, &["1. Never Married", "2. Married", "3. Widowed"]),
        each(1, &["1. White", "2. Black", "3. Asian"]),
        each(3, &["0_none", "1_mild", "2:Med"]),
        each(50, &["3 doors", "5 doors"]),
        each(50, &["24h", "48h", "control"]),
        each(50, &["A11", "A12", "<=30", ">30"]),
        each(50, &["50-", "55-", "60+"]),
        each(50, &["$25000 or more", "$20000 - 24999", "Lt $1000", "<$500"]),
        each(4, &["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]),
        [each(500, &["1", "2", "3"]), each(1, &[">3"])].concat(),
        [each(500, &["1", "2", "3"]), each(3, &["4+"])].concat(),
        (0..60).map(|i| (format!("{}{}", i / 2, ["A", "B"][i % 2]), 3)).collect(),
        tickets.collect(),
        seats.collect(),
    ] {
        assert_eq!(names(&column, Declared::Nothing).len(), column.len());
    }
}

#[test]
fn amounts_are_neither_categories_nor_ids() {
    for form in [
        "#%",
        "# kg",
        "$#",
        "#,50 €",
        "EUR #",
        "-$1,20#.50",
        "#°C",
        "# m2",
        "#km/h",
        "(#)",
        "#-",
        "1 00#",
        "1,20,00#",
    ] {
        // A few values with a word after them are the steps of a scale.
        let is_sure = form.contains(['%', '$', '€', 'E', '(', ',']) || form == "1 00#";
        for (distinct, count) in [(10, 1), (3, 1)].into_iter().chain(is_sure.then_some((3, 20))) {
            let column =
                (0..distinct).map(|i| (form.replace('#', &i.to_string()), count)).collect();
            assert!(matches!(fault(&column).1, Fault::Unit | Fault::Notation), "{form}");
        }
    }
    assert_eq!(fault(&(0..30).map(|i| (format!("{i} kg"), 20)).collect()).1, Fault::Unit);
    assert_eq!(
        fault(&[series(50, |i| format!("0.{i}1")), each(9, &["<0.01"])].concat()).0,
        "<0.01"
    );
}

#[test]
fn dates_in_any_spelling_are_the_same_seconds() {
    let day = 1_706_659_200.0;
    let afternoon = day + 14.5 * 3600.0;
    for (texts, seconds) in [
        (
            &[
                "2024-01-31",
                "2024/1/31",
                "31/01/2024",
                "1/31/2024",
                "31.01.2024",
                "31 Jan 2024",
                "31-JAN-2024",
                "Wednesday, January 31st, 2024",
                "2024年1月31日",
                "2024-01-31 00:00:00",
            ][..],
            day,
        ),
        (
            &[
                "2024-01-31T14:30",
                "2024-01-31 14:30:00.000Z",
                "2024-01-31T20:00+05:30",
                "2024-01-31 09:30:00 -0500",
                "2024-02-01T00:30+10",
                "1/31/2024 2:30 PM",
                "20240131T143000Z",
                "Wed, 31 Jan 2024 14:30:00 GMT",
            ],
            afternoon,
        ),
        (&["1970-01", "Jan 1970", "1970-01-01 12:00 am"], 0.0),
        (&["1970Q2", "1970 Q2", "Q2-1970", "1970-04"], 90.0 * 86_400.0),
        (&["2024-W05", "2024 W5", "2024-01-29"], day - 2.0 * 86_400.0),
        (&["1970-W01"], -3.0 * 86_400.0),
        (&["1900-03-01"], -2_203_891_200.0),
        (&["2000-02-29T00:00:00.25"], 951_782_400.25),
        (&["14:30"], 52_200.0),
    ] {
        for text in texts {
            assert_eq!(
                feature(&each(1, &[text]), Declared::Nothing),
                (ColumnKind::Date, vec![seconds]),
                "{text}"
            );
        }
    }
}

#[test]
fn values_are_written_as_they_are_read() {
    let read =
        |kind: &ColumnKind, text: &str| kind.read(&[text], &mut Spelling::default()).unwrap();
    for step in -400..400 {
        let seconds = f64::from(step) * 123_456_789.0;
        assert_eq!(read(&ColumnKind::Date, &ColumnKind::Date.write(seconds)), [seconds]);
    }
    for text in ["2024-02-29", "1969-12-31T23:59:59", "2000-01-01"] {
        assert_eq!(ColumnKind::Date.write(read(&ColumnKind::Date, text)[0]), text);
    }
    let trees = ColumnKind::Category(Categories::new(["ash", "oak"]).unwrap());
    assert_eq!([1.0, UNSEEN, f64::NAN].map(|value| trees.write(value)), ["oak", "", ""]);
}

#[test]
fn a_date_in_doubt_is_an_error() {
    assert_eq!(
        fault(&each(9, &["01/01/2024", "01/02/2024"])),
        ("01/02/2024".into(), Fault::DayOrMonth)
    );
    assert_eq!(feature(&each(1, &["02/01/1970", "13/01/1970"]), Declared::Nothing).1[0], 86_400.0);
    assert_eq!(fault(&each(1, &["13/01/2024", "01/13/2024"])).1, Fault::UnclearDate);
    for text in [
        "1/2/24",
        "31.01.24",
        "3-Jan-24",
        "3 Jan",
        "3 März 2024",
        "2023-02-29",
        "2024-01-31 10:00 EST",
        "Wed Jan 31 10:00:00 2024",
    ] {
        assert_eq!(fault(&each(9, &[text])).1, Fault::UnclearDate, "{text}");
    }
    let dates = series(28, |day| format!("2024-02-{:02}", day + 1));
    assert_eq!(feature(&dates, Declared::Nothing).0, ColumnKind::Date);
    assert_eq!(fault(&[dates, each(1, &["soon"])].concat()), ("soon".into(), Fault::NotADate));
    assert!(ColumnKind::Date.read(&["45322"], &mut Spelling::default()).is_err());
}

#[test]
fn words_are_one_category_in_any_case_but_short_codes_are_not() {
    let dirty = [
        each(9, &["Male", "female", "Café noir"]),
        each(1, &["male ", "ＦＥＭＡＬＥ.", "cafe\u{301}\u{a0} noir"]),
    ]
    .concat();
    assert_eq!(names(&dirty, Declared::Nothing), ["Café noir", "female", "Male"]);
    assert_eq!(feature(&dirty, Declared::Nothing).1, [2.0, 1.0, 0.0, 2.0, 1.0, 0.0]);
    let codes = each(9, &["a", "A", "b"]);
    assert_eq!(names(&codes, Declared::Nothing), ["A", "a", "b"]);
    assert!(matches!(judge(&codes, Declared::Nothing), Ok(Verdict::Feature { note: Some(_), .. })));
}

#[test]
fn later_texts_match_where_there_is_no_doubt() {
    let known = ["007", "1", "Co", "CO", "New York", "9007199254740992"];
    for (text, value) in [
        ("newyork", 4.0),
        (" NEW  YORK", 4.0),
        ("CO", 3.0),
        ("co", UNSEEN),
        ("1.0", 1.0),
        ("7", 0.0),
        ("true", UNSEEN),
        ("9007199254740993", UNSEEN),
    ] {
        assert_eq!(later(&known, text), value, "{text}");
    }
    assert_eq!(
        names(&each(2, &["1", "1.0", "007", "1.10", "1.1"]), Declared::Categories),
        ["007", "1", "1.1", "1.10"]
    );
    for bad in [&[][..], &[" "], &["a", "a"]] {
        assert!(Categories::new(bad.iter().copied()).is_err());
    }
}

#[test]
fn ids_are_left_out_and_measurements_are_not() {
    let people = series(50, |i| format!("Person {i}"));
    assert_eq!(judge(&people, Declared::Nothing), Ok(Verdict::LeftOut(LeftOut::Names)));
    assert_eq!(names(&people, Declared::Feature).len(), 50);
    assert_eq!(
        judge(&series(50, |i| format!("{i:03}")), Declared::Nothing),
        Ok(Verdict::LeftOut(LeftOut::RowNumbers))
    );

    let numbers = |value: fn(u32) -> f64| judge_numbers((0..100).map(value));
    let ids: [fn(u32) -> f64; 3] =
        [|i| (i + 1001).into(), |i| (i * 37 % 100).into(), |i| (i * 37 % 131).into()];
    assert_eq!(ids.map(numbers), [Some(LeftOut::RowNumbers); 3]);
    let measurements: [fn(u32) -> f64; 7] = [
        |i| f64::from(i) + 0.5,
        |i| (2000 + i % 20).into(),
        |i| (1920 + i).into(),
        |i| (i % 10).into(),
        |i| (400 + 2 * i).into(),
        |i| (i * i).into(),
        |i| f64::from(i) - 50.0,
    ];
    assert_eq!(measurements.map(numbers), [None; 7]);
    let run = |first: u32| judge_numbers((first..first + 40).map(f64::from));
    assert_eq!([1, 101, 5230].map(run), [Some(LeftOut::RowNumbers); 3]);
    assert_eq!(run(18), None);
    assert_eq!(numbers(|_| f64::NAN), Some(LeftOut::Empty));

    let verdicts = [Some(LeftOut::Empty), Some(LeftOut::Names), Some(LeftOut::RowNumbers), None];
    assert_eq!(
        [1, 2, 3, 4].map(|n| last_features(&verdicts[..n])),
        [vec![], vec![1], vec![2], vec![]]
    );
}
