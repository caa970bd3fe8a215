use crate::*;

#[test]
fn width_and_base_come_from_the_model() {
    let training = parse("1 0:5 2:7\n", &required()).unwrap();
    assert_eq!(rows(&training), [[5.0, 0.0, 7.0]]);
    for text in ["1 1:3\n", "1:3\n"] {
        assert_eq!(rows(&parse(text, &like(&training)).unwrap()), [[0.0, 3.0, 0.0]]);
    }
    assert_eq!(rows(&parse("1\n-1\n", &like(&training)).unwrap()), [[0.0; 3]; 2]);
    refused(parse("1 3:1\n", &like(&training)), "index 3 is outside the model's features, 0 to 2");
}

#[test]
fn reads_comments_queries_and_empty_rows() {
    let data = parse(bzip("# made up\n+1 qid:4 2:.5 1:-1 # one\n\n-1\n"), &required()).unwrap();
    assert_eq!(rows(&data), [[-1.0, 0.5], [0.0, 0.0]]);
    assert_eq!(labels(&data), ["+1", "-1"]);
}

#[test]
fn faults_name_their_line() {
    refused(parse("1 1:2 2:2\n\n1 1:x\n", &plain()), "line 3: the value in \"1:x\"");
    refused(parse("1 1:2 2:2\n1 7\n", &plain()), "line 2: \"7\" is not an index:value pair");
    refused(parse("1 1:2 1:3\n", &plain()), "index 1 appears twice");
}

#[test]
fn an_unknown_base_is_not_guessed() {
    let options = ReadOptions { layout: Some(Layout::plain(3)), ..plain() };
    refused(parse("1 1:3\n", &options), "from 0 or from 1");
    assert_eq!(rows(&parse("1 3:3\n", &options).unwrap()), [[0.0, 0.0, 3.0]]);
}

#[test]
fn a_time_of_day_is_not_a_pair() {
    let options = ReadOptions { ignore: vec!["first".into()], ..plain() };
    for text in ["2024-01-01 12:30,1,2\n", "2024-01-01 12:30\t1\t2\n", "12:30 1 2\n"] {
        assert_eq!(rows(&parse(text, &options).unwrap()), [[1.0, 2.0]], "{text}");
    }
}

#[test]
fn a_line_ends_at_its_first_hash() {
    let data = parse("#header\n#1 1:100\n1 2:2#note\n2 1:3 # a \"quote\n1 1:4 # \"\n", &required())
        .unwrap();
    assert_eq!(rows(&data), [[0.0, 2.0], [3.0, 0.0], [4.0, 0.0]]);
    assert_eq!(labels(&data), ["1", "2", "1"]);
}

#[test]
fn labels_are_numbers() {
    let training = parse("+1 1:1\n-1 2:1\n1.0 1:2\n", &required()).unwrap();
    let classes = training.labels.as_ref().unwrap().names();
    assert_eq!(classes, ["-1", "+1"]);
    let test = parse("1 1:1\n-1 2:1\n", &like(&training)).unwrap();
    assert_eq!(test.labels.unwrap().ids_in(classes), [Some(1), Some(0)]);
}

#[test]
fn other_forms_are_refused_by_name() {
    refused(parse("1,0 1:2\n", &plain()), "line 1: \"1,0\" is several labels; multi-label");
    let matrix = "1 0:1 1:4 2:6 3:1\n1 0:2 1:6 2:18 3:0\n2 0:3 1:1 2:0 3:1\n";
    refused(parse(matrix, &plain()), "precomputed");
    assert_eq!(parse(matrix.replace("0:2", "0:1"), &plain()).unwrap().layout.features, 4);
}
