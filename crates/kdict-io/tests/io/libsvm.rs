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
