//! `fit`, `predict`, `eval`, `cv`, `atoms` and `info`.

use std::fs;

use serde_json::json;

use crate::{Desk, numbers, table};

const PREDICTED: &str = "label\ncat\n-1\n'=1+1\ncat\n-1\n'=1+1\n";

#[test]
fn every_method_fits_and_predicts() {
    let desk = Desk::new();
    for flags in [
        "--seed 3",
        "--precision f32 --threads 1",
        "--quick",
        "--kernel matern --gamma 0.5",
        "--atoms 5 --sparsity 2",
        "--landmarks 20 --sampler uniform --memory 64MiB",
        "--method nldd --atoms 5 --eta 0.3 --fisher 0.5",
        "--method nldd --kernel polynomial --degree 2 --ridge 0.01",
        "--method ksvd --kernel wavelet --levels 0 --rule per-class",
    ] {
        desk.ok(&format!("fit train.csv --ignore id -o model.kdict {flags}"));
        assert_eq!(desk.ok("predict model.kdict test.csv"), PREDICTED, "{flags}");
    }
}

#[test]
fn fit_and_info_show_what_was_chosen_and_keep_what_was_set() {
    let desk = Desk::new();
    let shown = desk.ok("fit train.csv --ignore id -o m --gamma 0.25 --landmarks 20");
    assert!(shown.starts_with(&desk.ok("info m")));
    assert!(shown.contains("held-out accuracy") && shown.contains("landmarks"), "{shown}");
    let info = desk.json("info m");
    assert_eq!(info["kernel"], json!({"name": "gaussian", "width": 4.0}));
    assert_eq!(info["feature_names"], json!(["a", "b"]));
    assert_eq!(desk.ok("fit train.csv --ignore id -o again --gamma 0.25 --landmarks 20 -q"), "");
    assert!(desk.read("m") == desk.read("again"));
}

#[test]
fn predict_matches_columns_by_name_and_reads_standard_input() {
    let desk = Desk::with_model();
    let mut command = assert_cmd::Command::from_std(desk.command("predict model.kdict -"));
    command.write_stdin("b;a\r\n0,1;0,9\r\n1;0\r\n").assert().stdout("label\ncat\n-1\n").stderr("");
    desk.write("short.csv", "a,c\n1,2\n");
    desk.fails("predict model.kdict short.csv", "missing here: \"b\"");
    desk.write("huge.csv", "a,b\n1,2\n1,1e300\n");
    desk.ok("fit train.csv --method nldd -o m");
    desk.fails("predict m huge.csv", "line 3, column 2 (\"b\"): the value is too large");
}

#[test]
fn scores_and_probabilities_have_a_column_for_each_class() {
    let desk = Desk::with_model();
    let scores = desk.ok("predict model.kdict test.csv --scores");
    assert!(scores.starts_with("label,score_-1,score_=1+1,score_cat\ncat,"), "{scores}");
    let first = &numbers(&desk.ok("predict model.kdict test.csv --probabilities"))[0];
    assert!((first.iter().sum::<f64>() - 1.0).abs() < 1e-12 && first[2] > 0.9);
    desk.ok("predict model.kdict test.csv --scores -o scores.npy");
    let array = kdict_io::read(kdict_io::Input::path(desk.path("scores.npy")), &Default::default());
    assert_eq!(array.unwrap().samples.as_slice()[..3], numbers(&scores)[0]);
}

#[test]
fn eval_counts_every_sample_across_batches() {
    let desk = Desk::with_model();
    desk.write("long.csv", table(0..9000) + "x,1,0,dog\nx,1,0,-1.0\n");
    let report = desk.json("eval model.kdict long.csv --threads 1");
    assert_eq!(report["classes"], json!(["-1", "=1+1", "cat", "dog"]));
    assert_eq!(
        report["confusion"],
        json!([[3000, 0, 1, 0], [0, 3000, 0, 0], [0, 0, 3000, 0], [0, 0, 1, 0]])
    );
    assert_eq!(report["accuracy"], 9000.0 / 9002.0);
    assert_eq!(report["recall"]["dog"], 0.0);
    assert!(desk.ok("eval model.kdict test.csv").starts_with("accuracy           1.0000"));
    desk.fails("eval model.kdict test.csv --label id", "are not the model's classes");
}

#[test]
fn cv_copes_with_a_class_that_a_fold_lacks() {
    let desk = Desk::new();
    desk.write("rare.csv", table(0..60) + "x,9,9,+rare\n");
    let report = desk.json("cv rare.csv --ignore id --folds 3 --method nldd --gamma 1");
    assert_eq!(report["folds"].as_array().unwrap().len(), 3);
    assert_eq!(report["accuracy"], 60.0 / 61.0);
}

#[test]
fn a_folder_of_images_gives_upright_atoms() {
    let desk = Desk::new();
    for (class, lit) in [("top", 0..3), ("bottom", 5..8)] {
        fs::create_dir_all(desk.path("images").join(class)).unwrap();
        for index in 0..6 {
            let pixel =
                |x: u32, y| image::Luma([200 * u8::from(lit.contains(&y)) + (x * index % 7) as u8]);
            let path = desk.path(&format!("images/{class}/{index}.png"));
            image::GrayImage::from_fn(4, 8, pixel).save(path).unwrap();
        }
    }
    for flags in
        ["--seed 0", "--features pixels", "--method nldd --atoms 2", "--method ksvd --cell 2"]
    {
        desk.ok(&format!("fit images -o model.kdict {flags}"));
        assert!(
            desk.ok("predict model.kdict images").starts_with("file,label\nbottom/0.png,bottom\n")
        );
        desk.ok("atoms model.kdict --limit 1 -o atoms.png");
        let sheet = image::open(desk.path("atoms.png")).unwrap().into_luma8();
        let lit = |quarter: u32| sheet[(16, (2 * quarter + 1) * sheet.height() / 8)][0] > 128;
        assert_eq!([0, 1, 2, 3].map(lit), [false, true, true, false], "{flags}");
    }
}
