//! Files that are easily misread, as the command sees them.

use std::fs;

use serde_json::{Value, json};

use crate::{Desk, lines, numbers};

fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/../kdict-io/tests/io/fixtures/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

impl Desk {
    /// How a file with this content is read.
    fn info(&self, content: impl AsRef<[u8]>, flags: &str) -> Value {
        self.write("data", content);
        self.json(format!("info data {flags}").trim_end())
    }

    fn refuses(&self, content: impl AsRef<[u8]>, cause: &str) {
        self.write("data", content);
        self.fails("info data", cause);
    }
}

#[test]
fn headers_of_numbers_are_no_samples() {
    let desk = Desk::new();
    let row = |cell: &dyn Fn(usize) -> usize| {
        Vec::from_iter((0..16).map(|at| cell(at).to_string())).join(",")
    };
    let spectra = lines(20, |sample| row(&|at| (sample + at * at) % 7));
    assert_eq!(desk.info(format!("{}\n{spectra}", row(&|at| 1800 - 4 * at)), "")["samples"], 20);
    let rising = lines(20, |land| format!("L{land},{}", row(&|at| 5000 * land + at * at)));
    assert_eq!(desk.info(format!("land,{}\n{rising}", row(&|at| 1990 + at)), "")["samples"], 20);
    let integers = format!("0,1,2\n{}", lines(8, |at| format!("{},{},1", at % 3, 7 - at % 4)));
    desk.refuses(&integers, "--header yes");
    assert_eq!(desk.info(&integers, "--header yes")["samples"], 8);
    desk.refuses(format!("0\n{}", lines(8, |at| (at % 3 + 2).to_string())), "--header yes");
}

#[test]
fn hashes_indices_and_preambles_are_told_from_data() {
    let desk = Desk::new();
    let preamble = lines(10, |at| format!("#key{at}=\tvalue")) + "1\t2\t3\n4\t5\t7\n9\t8\t1\n";
    for (content, flags, samples, names) in [
        ("label,# of rooms\n# 1,3\n# 2,4\n# 1,6\n", "", 3, json!(["# of rooms"])),
        ("a b kind\n17 1.5 2.0 x\n4 1.1 2.2 y\n", "--label kind", 2, json!(["a", "b"])),
        (",,a,b\n0,0,1,2\n0,1,3,4\n", "", 2, json!(["a", "b"])),
        (",id,a,b\n0,7,1,2\n1,9,3,4\n", "--ignore 2", 2, json!(["a", "b"])),
        ("5;6;7\na;b\n1;2\n", "--skip 1 --separator semicolon", 1, json!(["a", "b"])),
        (&preamble, "", 3, Value::Null),
    ] {
        let info = desk.info(content, flags);
        assert_eq!(
            (&info["samples"], &info["feature_names"]),
            (&json!(samples), &names),
            "{content}"
        );
    }
}

#[test]
fn results_stay_in_step_with_rows_that_are_empty() {
    let desk = Desk::with_model();
    desk.write("gaps.csv", "id,a,b\nfirst,1,0\n,,\nthird,0,1\n,,\n");
    let predicted = desk.ok("predict model.kdict gaps.csv --keep id");
    let rows: Vec<_> = predicted.lines().collect();
    assert_eq!((rows.len(), rows[1], rows[3]), (4, "first,cat", "third,-1"));
    assert!(desk.notes("predict model.kdict gaps.csv").contains("empty rows get a result"));
}

#[test]
fn missing_labels_and_numpys_spelling_make_no_classes() {
    let desk = Desk::new();
    for word in ["NaN", "NA", "?"] {
        let table = format!("a,label\n1,0\n1.5,0\n2,{word}\n4,1\n5,1.000000000000000000e+00\n");
        assert_eq!(desk.info(table, "")["classes"], json!(["0", "1"]));
        assert!(desk.notes("fit data -o m").contains("left out 1 row with no label"));
        assert_eq!(desk.json("info m")["classes"], json!(["0", "1"]));
    }
}

#[test]
fn libsvm_follows_its_own_definition() {
    let desk = Desk::new();
    let info = desk.info("#header\n#1 1:100\n+1 2:2#note\n-1 1:3 # a \"\n+1 2:3\n-1 1:2\n", "");
    assert_eq!((&info["samples"], &info["classes"]), (&json!(4), &json!(["-1", "+1"])));
    desk.ok("fit data -o m");
    desk.write("later", "1 2:2.5\n-1 1:2.5\n");
    assert_eq!(desk.json("eval m later")["accuracy"], 1.0);
    desk.refuses("1,0 1:2\n0 1:3\n", "multi-label");
    desk.refuses("1 0:1 1:4 2:1\n-1 0:2 1:1 2:4\n", "precomputed");
}

#[test]
fn pictures_are_read_under_any_ending_and_never_in_part() {
    let (desk, jpeg) = (Desk::new(), fixture("turned.jpg"));
    fs::create_dir(desk.path("images")).unwrap();
    desk.write("images/a.jfif", &jpeg);
    desk.write("images/b.jpe", &jpeg);
    desk.write("images/c.pbm", "P1\n2 2\n0 1\n1 0\n");
    image::RgbImage::from_pixel(4, 4, [200, 0, 0].into()).save(desk.path("images/d.png")).unwrap();
    assert_eq!(desk.json("info images")["samples"], 4);
    assert!(desk.notes("pca images --grey").contains("colour is dropped"));
    desk.refuses(&jpeg[..jpeg.len() - 12], "cannot decode the image");
    assert_eq!(desk.info("P2\r\n2 2\r\n255\r\n0 9\r\n9 0\r\n", "")["features"], 4);
}

#[test]
fn arff_and_workbooks_are_fitted() {
    let desk = Desk::new();
    let head =
        "@relation r\n@attribute a numeric\n@attribute c {p,q}\n@attribute kind {x,y}\n@data\n";
    let info = desk.info(format!("{head}{{0 1, 2 y}}\n{{1 q}}\n2,?,y\n0.5,q,x\n"), "");
    assert_eq!(info["columns"][1]["categories"], json!(["p", "q"]));
    desk.ok("fit data -o m");
    assert_eq!(desk.ok("predict m data"), "label\ny\nx\ny\nx\n");

    ["xlsx", "xls", "ods"].iter().for_each(|it| desk.write(it, fixture(&format!("trees.{it}"))));
    desk.ok("fit xlsx --sheet Trees -o m");
    let predict = |file: &str| numbers(&desk.ok(&format!("predict m {file} --probabilities")));
    assert!(predict("xlsx").len() == 4 && ["xls", "ods"].map(predict) == ["xlsx"; 2].map(predict));
    desk.fails("fit ods --sheet Stray --label a -o m", "line 4, column 6 (\"b\"): \"12x\"");
}

#[test]
fn an_encoding_and_the_order_of_a_date_are_asked_for() {
    let desk = Desk::new();
    desk.refuses(b"caf\xe9,\xb0C\n1,2\n", "--encoding");
    let info = desk.json("info data --encoding windows-1252");
    assert_eq!(info["feature_names"], json!(["café", "°C"]));
    desk.refuses("on,a\n01/02/2024,1\n03/02/2024,2\n", "--day-first");
    assert_eq!(desk.json("info data --day-first yes")["read"]["date"], 1);
}

#[test]
fn rare_forms_of_arrays_are_read_or_named() {
    let desk = Desk::new();
    let npy = |dtype: &str, shape: &str, bytes: usize| {
        let head =
            format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}\n");
        let values = Vec::from_iter((0..bytes).map(|at| (at * at % 11) as u8));
        [b"\x93NUMPY\x01\x00", &[head.len() as u8, 0][..], head.as_bytes(), &values].concat()
    };
    desk.refuses(npy("<f16", "2,", 32), "longdouble");
    desk.refuses(fixture("v4.mat"), "v4");
    desk.write("deep.npy", npy("|u1", "3, 2, 2, 2", 24));
    assert!(desk.notes("pca deep.npy").contains("flattened"));

    // A logical sparse matrix of MATLAB's, whose values are tagged as double.
    let words = [14, 88, 6, 8, 0x205, 2, 5, 8, 2, 2, 0x1_0001, 0x7800_0000];
    let more = [5, 8, 1, 0, 5, 12, 0, 1, 2, 0, 0x2_0009, 0x0101_0000u32];
    let head = format!("{:124}\x01\0MI", "MATLAB 5.0 MAT-file").into_bytes();
    let body = words.into_iter().chain(more).flat_map(u32::to_be_bytes);
    assert_eq!(desk.info([head, body.collect()].concat(), "")["samples"], 2);
    // `1,2` in gzip, then zeros.
    let gzip =
        b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x01\x04\0\xfb\xff1,2\n\x33\x42\x21\x55\x04\0\0\0\0\0\0\0";
    assert_eq!(desk.info(gzip, "")["features"], 2);
}

#[test]
fn info_tells_each_column_and_one_error_lists_all_at_fault() {
    let desk = Desk::new();
    let rows = lines(12, |at| format!("p{at},{},{}. Step,{}", ["1.5", ""][at % 2], at % 3, at % 2));
    let info = desk.info(format!("Survey\n\nwho,size,step,label\n{rows}"), "");
    let read_as =
        Vec::from_iter(info["columns"].as_array().unwrap().iter().map(|it| &it["read_as"]));
    assert_eq!(read_as, ["left out: names or ids", "number", "category", "label"]);
    let shown = desk.ok("info data");
    for part in
        ["header on line 3", "1 numeric, 1 category; 6 missing cells", "\"step\"   category"]
    {
        assert!(shown.contains(part), "{shown}");
    }
    desk.ok("fit data -o m");
    assert_eq!(desk.json("info m")["read"], info["read"]);
    assert_eq!(desk.json("info data --include who --categorical size")["read"]["category"], 3);
    desk.refuses("a,b\n1,2\n3,4\n5x,6\n7,oops\n", "--ignore\n  line 5, column 2 (\"b\"): \"oops\"");
}
