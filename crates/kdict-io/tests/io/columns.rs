use crate::*;

fn ignoring(column: &str, options: ReadOptions) -> ReadOptions {
    ReadOptions { ignore: vec![column.into()], ..options }
}

#[test]
fn the_label_column_is_found_or_the_choices_are_listed() {
    for name in ["label", "Class", "TARGET", "y"] {
        assert_eq!(labels(&parse(format!("a,{name},b\n1,2,3\n"), &required()).unwrap()), ["2"]);
    }
    assert_eq!(labels(&parse("x,y,label\n1,2,3\n", &required()).unwrap()), ["3"]);
    let unnamed = parse(",a\ncat,1\ncat,2\n", &ReadOptions::labelled("first")).unwrap();
    assert_eq!(labels(&unnamed), ["cat"; 2]);
    refused(parse("a,kind\n1,2\n", &required()), "first, last, \"a\", \"kind\"");
    refused(parse("a,class,label\n1,2,3\n", &required()), "choose one with --label");
    refused(parse("a,b\n1,2\n", &ReadOptions::labelled("c")), "no column \"c\"");
    refused(parse("label\n1\n", &required()), "no column left");
}

#[test]
fn a_coordinate_called_y_stays_a_feature_when_labels_are_optional() {
    assert_eq!(rows(&parse("x,y,z\n1,2,3\n", &plain()).unwrap()), [[1.0, 2.0, 3.0]]);
    assert_eq!(rows(&parse("a,b,y\n1,2,3\n", &plain()).unwrap()), [[1.0, 2.0]]);
    let none = ReadOptions { label: Some("none".into()), ..plain() };
    assert_eq!(rows(&parse("a,b,y\n1,2,3\n", &none).unwrap()), [[1.0, 2.0, 3.0]]);
}

#[test]
fn later_files_are_matched_by_name() {
    let options = ignoring("id", ReadOptions::labelled("kind"));
    let training = parse("id,leaf_size,b,kind\nr1,1,2,oak\n", &options).unwrap();
    assert_eq!(training.layout.feature_names().unwrap(), ["leaf_size", "b"]);
    assert_eq!(
        (training.layout.label_name(), training.layout.ignored_names()),
        (Some("kind"), vec!["id"])
    );
    for text in
        ["b,leaf_size\n4,3", "Kind,B,note,Leaf Size\nelm,4,tall,3", "3,4", "r2,3,4", "r2,3,4,elm"]
    {
        let later = parse(text, &like(&training)).unwrap();
        assert_eq!(rows(&later), [[3.0, 4.0]], "{text}");
        assert_eq!(labels(&later).len(), usize::from(text.contains("elm")));
    }
    let unused = ReadOptions { labels: LabelUse::Unused, ..like(&training) };
    assert_eq!(parse("leaf_size,b,kind\n3,4,\n", &unused).unwrap().labels, None);
    refused(parse("b,c\n4,3\n", &like(&training)), "missing here: \"leaf_size\"");
}

#[test]
fn later_files_without_names_are_matched_by_width() {
    let training = parse("6.0000 1 2 \n", &ReadOptions::labelled("first")).unwrap();
    for text in ["7 3 4", "3 4", "u,v\n3,4", "u,v,label\n3,4,7"] {
        assert_eq!(rows(&parse(text, &like(&training)).unwrap()), [[3.0, 4.0]], "{text}");
    }
    refused(parse("1 2 3 4", &like(&training)), "needs 2 features, but there are 4");
    refused(
        parse("3 4", &ReadOptions { labels: LabelUse::Required, ..like(&training) }),
        "no label column",
    );
}

#[test]
fn labels_come_from_a_file_of_their_own() {
    let folder = tempfile::tempdir().unwrap();
    let with = |content: &[u8]| {
        let path = folder.path().join("labels");
        std::fs::write(&path, content).unwrap();
        parse("1,2\n3,4\n", &ReadOptions { labels_file: Some(path), ..required() })
    };
    for content in
        [&b"red, oak\r\n7\r\n"[..], b"Label\nred, oak\n7", b"id,class\n1,\"red, oak\"\n2,7\n"]
    {
        assert_eq!(labels(&with(content).unwrap()), ["red, oak", "7"]);
    }
    assert_eq!(labels(&with(b"y\nn\n").unwrap()), ["y", "n"]);
    assert_eq!(labels(&with(&gzip(idx(&[2], &[9, 0]))).unwrap()), ["9", "0"]);
    assert_eq!(labels(&with(&fixture("names.npy")).unwrap()), ["chêne", "pin"]);
    assert_eq!(labels(&with(&fixture("v7.mat")).unwrap()), ["2", "1"]);
    refused(with(b"a\n"), "2 samples, but --labels has 1");
    refused(with(b"a\nb\nc\n"), "2 samples, but --labels has 3");
    refused(with(&fixture("c.npy")), "2x3 array");
}

#[test]
fn options_without_effect_are_refused() {
    refused(
        parse("1,2", &ReadOptions { variable: Some("x".into()), ..plain() }),
        "--variable has no effect",
    );
    refused(parse("1 1:2", &ignoring("1", plain())), "--ignore has no effect");
    refused(parse("1,2", &ReadOptions { image: "2x2".parse().ok(), ..plain() }), "does not fit");
}

#[test]
fn stored_layouts_keep_their_meaning() {
    let stored = r#"{"features":2,"image":{"height":1,"width":2},"order":"column-major",
        "names":["id","a","kind","b"],"label":2,"ignored":[0],"label_variable":null,"libsvm_base":null,"resize":false}"#;
    let with = |json: &str| {
        parse("9,1,x,2", &ReadOptions { layout: serde_json::from_str(json).ok(), ..plain() })
    };
    let data = with(stored).unwrap();
    assert_eq!((rows(&data), labels(&data)), (vec![vec![1.0, 2.0]], vec!["x"]));
    refused(with(&stored.replace("[0]", "[7]")), "damaged");
    refused(with(&stored.replace("\"features\":2", "\"features\":0")), "damaged");
}
