//! The command, as `cargo xtask` calls it.

mod mat_file;

use std::fs;
use std::path::Path;

use assert_cmd::assert::Assert;
use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

fn call(folder: &Path, arguments: &str) -> Assert {
    cargo_bin_cmd!("bench-suite").current_dir(folder).args(arguments.split(' ')).assert()
}

fn refusal(folder: &Path, arguments: &str) -> String {
    String::from_utf8_lossy(&call(folder, arguments).failure().get_output().stderr).into()
}

fn rows(folder: &Path) -> Vec<Value> {
    serde_json::from_slice(&fs::read(folder.join("out/results.json")).unwrap()).unwrap()
}

#[test]
fn needs_names_each_download_once() {
    let here = Path::new(".");
    call(here, "needs").success().stdout("usps\nyale-b\n");
    call(here, "needs table1 fig3").success().stdout("usps\n");
    call(here, "needs digits table3").success().stdout("");
    let message = refusal(here, "needs table9");
    assert!(message.contains("table9") && message.contains("table1, "), "{message}");
}

#[test]
fn missing_or_wrong_data_is_refused_before_any_work() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("few.mat"), mat_file::ar(5, 2)).unwrap();
    for (arguments, cause) in [
        ("digits table1", "cargo xtask fetch usps"),
        ("table1 --data usps=.", "zip.train.gz"),
        ("table3 --ar nowhere.mat", "nowhere.mat"),
        ("table3 --ar few.mat", "expected 100 classes, found 5"),
    ] {
        let message = refusal(folder, &format!("run --out out {arguments}"));
        assert!(message.contains(cause), "{message}");
        assert!(!folder.join("out").exists());
    }
}

#[test]
fn without_ar_its_rows_hold_only_the_papers_figures() {
    let folder = tempfile::tempdir().unwrap();
    call(folder.path(), "run table3 --out out").success();
    let rows = rows(folder.path());
    assert_eq!(rows.len(), 8);
    assert!(
        rows.iter().all(|row| row["paper"].is_f64() && row["mean"].is_null() && row["draws"] == 0)
    );
    assert!(fs::read_to_string(folder.path().join("out/report.md")).unwrap().contains("--ar FILE"));
}

#[test]
fn both_ar_protocols_run_on_a_generated_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("AR_DAT.mat"), mat_file::ar(100, 4)).unwrap();
    call(folder.path(), "run table2 table3 --ar AR_DAT.mat --out out").success();
    let rows: Vec<_> = rows(folder.path()).into_iter().filter(|it| it["dataset"] == "ar").collect();
    assert_eq!(rows.len(), 16);
    for row in rows {
        assert!(row["draws"] == 1 && row["mean"].as_f64() > Some(90.0), "{row}");
    }
}

#[test]
fn a_bare_run_with_no_data_shows_every_method_and_kind_of_figure() {
    let folder = tempfile::tempdir().unwrap();
    let output = call(folder.path(), "run --out out").success().get_output().stdout.clone();
    let output = String::from_utf8(output).unwrap();
    for name in ["table1", "table2", "fig2", "fig3", "ablation"] {
        let start = format!("Skipped {name}:");
        let lines: Vec<_> = output.lines().filter(|line| line.starts_with(&start)).collect();
        assert!(lines.len() == 1 && lines[0].contains("cargo xtask fetch"), "{output}");
    }
    for picture in ["fig1.svg", "fig2-digits-atoms.png", "fig3-digits.svg"] {
        assert!(folder.path().join("out/images").join(picture).is_file());
    }

    let rows = rows(folder.path());
    assert!(rows.iter().all(|row| row["paper"].is_null() || row["mean"].is_null()));
    let digits: Vec<_> = rows.iter().filter(|row| row["experiment"] == "digits").collect();
    assert_eq!(digits.len(), 9);
    for row in digits {
        assert!(row["dataset"] == "digits" && row["draws"] == 3);
        assert!(row["sd"].is_f64() && row["seconds"].is_f64());
        assert!(row["mean"].as_f64() > Some(96.0), "{row}");
    }
    let curve = |it: &&Value| it["experiment"] == "fig3-digits" && it["method"] == "nldd";
    let means: Vec<_> = rows.iter().filter(curve).map(|row| row["mean"].as_f64()).collect();
    assert_eq!(means.len(), 10);
    assert!(means.chunks(5).all(|curve| curve.is_sorted_by(|clean, worse| clean > worse)));
}
