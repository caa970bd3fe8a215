use crate::*;

const NAN: f64 = f64::NAN;
pub const WEATHER: &str = r#"% It's a "comment
@RELATION 'the weather'

@attribute outlook {sunny, 'light rain', "it\'s 100%",
    NA}
@attribute 'wind speed' INTEGER [0,9] % knots
@attribute	code{1,2,a,A}
@attribute note string
@attribute day date "ddMMyyyy HH:mm"
@attribute play { yes, no}
@data
sunny,1.5,1,'a, b',"02011970 00:01",yes
% 2 "more
'light rain' ? a x ? no
"it\'s 100%", 3, A, ?, '01011970 00:00', no % and a note
{0 NA, 3 x, 5 no}
{1 ?, 2 a}
"#;

#[test]
fn dense_and_sparse_rows_of_every_type() {
    for text in
        [WEATHER.to_owned(), WEATHER.replace('\n', "\r\n"), "% licence\n".repeat(20_000) + WEATHER]
    {
        let data = parse(text, &required()).unwrap();
        assert_eq!(
            data.layout.feature_names().unwrap(),
            ["outlook", "wind speed", "code", "note", "day"]
        );
        assert_eq!(
            kinds(&data),
            ["it's 100%|light rain|NA|sunny", "number", "1|A|a", "a, b|x", "date"]
        );
        assert_eq!(labels(&data), ["yes", "no", "no", "no", "yes"]);
        assert_rows(
            &data,
            &[
                [3.0, 1.5, 0.0, 0.0, 86_460.0],
                [1.0, NAN, 2.0, 1.0, NAN],
                [0.0, 3.0, 1.0, NAN, 0.0],
                [2.0, 0.0, 0.0, 1.0, 0.0],
                [3.0, NAN, 2.0, NAN, 0.0],
            ],
        );
    }
}

#[test]
fn the_target_is_the_last_attribute_unless_one_is_named_so() {
    let label = |names: [&str; 3], options: &ReadOptions| {
        let header: String = names.map(|name| format!("@attribute {name} real\n")).concat();
        let data = parse(format!("@relation r\n{header}@data\n1,2,3\n"), options).unwrap();
        data.layout.label_name().map(str::to_owned)
    };
    assert_eq!(label(["x", "y", "z"], &required()).unwrap(), "z");
    assert_eq!(label(["Class", "y", "z"], &plain()).unwrap(), "Class");
    assert_eq!(
        label(["x", "y", "z"], &ReadOptions { label: Some("none".into()), ..plain() }),
        None
    );
}

#[test]
fn arff_and_csv_serve_one_model() {
    let arff = "@relation r\n@attribute size {1,2}\n@attribute ok {TRUE,FALSE}\n";
    let training = parse(
        format!("{arff}@attribute kind {{p,q}}\n@data\n1,TRUE,p\n2,FALSE,q\n1,TRUE,?\n"),
        &required(),
    )
    .unwrap();
    assert_eq!(training.report.unlabelled_rows, 1);
    for later in ["ok,size\nyes,2.0\n".to_owned(), format!("{arff}@data\n2,TRUE\n")] {
        assert_eq!(rows(&parse(later, &like(&training)).unwrap()), [[1.0, 1.0]]);
    }
}

#[test]
fn a_nominal_with_a_value_for_each_row_is_an_id() {
    let names: Vec<_> = (0..12).map(|row| format!("n{row}")).collect();
    let body: String = names.iter().map(|name| format!("{name},0.5,1\n")).collect();
    let text = format!(
        "@relation r\n@attribute who {{{}}}\n@attribute a real\n@attribute b real\n@data\n{body}",
        names.join(",")
    );
    assert_eq!(parse(&text, &plain()).unwrap().layout.features, 1);
    assert_eq!(
        parse(&text, &ReadOptions { include: list(&["who"]), ..plain() }).unwrap().layout.features,
        2
    );
}

#[test]
fn faults_name_their_place() {
    let header = "@relation r\n@attribute a real\n@attribute b {x,y}\n";
    for (rest, cause) in [
        ("@data\n1,z\n", "line 5, column 2 (\"b\"): \"z\" is not among the values"),
        ("@data\nred,x\n", "line 5, column 1 (\"a\"): \"red\" is not a finite number"),
        ("@data\n1\n", "line 5: this row has 1 of the header's 2"),
        ("@data\n1,x,3\n", "more than the header's 2"),
        ("@data\n1,'x\n", "a quote is not closed"),
        ("@data\n{2 1}\n", "not an index below 2"),
        ("@data\n{0 1, 0 2}\n", "repeated"),
        ("@data\n{0 1\n", "not closed"),
        ("@data\n1,x,{3}\n", "--weights"),
        ("@attribute c relational\n", "line 4: relational"),
        ("@attribute c {p,\n@data\n1,x,p\n", "no @data"),
        ("@data\n", "no samples"),
    ] {
        refused(parse(format!("{header}{rest}"), &plain()), cause);
    }
}
