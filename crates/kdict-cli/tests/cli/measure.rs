//! The figures, folds and page of `eval` and `cv`.

use crate::{Desk, lines, noise, numbers, table};

#[test]
fn eval_gives_every_figure_that_the_model_allows() {
    let desk = Desk::with_model();
    desk.write("t.csv", table(60..66) + "x,1,0,-1\n");
    let report = desk.json("eval model.kdict t.csv");
    assert_eq!(
        (&report["precision"]["cat"], &report["f1"]["cat"]),
        (&(2.0 / 3.0).into(), &0.8.into())
    );
    // The first class's name is a number too.
    let chances = numbers(&desk.ok("predict model.kdict t.csv --probabilities"));
    let truths = chances.iter().zip([2, 0, 1, 2, 0, 1, 0]).map(|(row, at)| row[row.len() - 3 + at]);
    let loss = -truths.map(f64::ln).sum::<f64>() / 7.0;
    assert!((report["log_loss"].as_f64().unwrap() - loss).abs() < 1e-12);
    let shown = desk.ok("eval model.kdict t.csv");
    assert!(
        ["mean precision", "mean F1", "log-loss", "ROC AUC"].iter().all(|it| shown.contains(it))
    );

    desk.ok("fit train.csv --method nldd -o m");
    let report = desk.json("eval m test.csv");
    assert!(report["log_loss"].is_null() && report["roc_auc"] == 1.0);
}

#[test]
fn cv_keeps_a_subject_and_equal_rows_together() {
    let desk = Desk::new();
    // A subject's label is random, so only its other rows can give it away.
    let visits = |jitter: f64| {
        let row = |at: usize| {
            let [a, b] = [0, 1].map(|axis| noise(at / 4, axis) + jitter * noise(at, 3 + axis));
            format!("s{},{a},{b},{}", at / 4, noise(at / 4, 2) > 0.0)
        };
        desk.write("t.csv", format!("who,a,b,label\n{}", lines(400, row)));
    };
    let accuracy = |flags: &str| {
        desk.json(&format!("cv t.csv --gamma 300 {flags}"))["accuracy"].as_f64().unwrap()
    };
    visits(1e-3);
    assert!(accuracy("--ignore who") > 0.9 && accuracy("--group who") < 0.65);
    visits(0.0);
    assert!(accuracy("--ignore who") < 0.65 && accuracy("--ignore who --group none") > 0.9);
    desk.fails("cv t.csv --ignore who --folds 101", "--group none");
    desk.fails("cv t.csv --group who --folds 101", "the number of groups, 100");
}

#[test]
fn the_report_stands_alone_and_keeps_text_as_text() {
    let desk = Desk::new();
    let row =
        |at: usize| format!("{},{}", (at % 2) as f64 + noise(at, 0), ["<i>", "<script>"][at % 2]);
    desk.write("<u>.csv", format!("<b>&,label\n{}", lines(40, row)));
    desk.ok("fit <u>.csv -o m");
    for (line, plot) in [
        ("eval m <u>.csv", "Confusion matrix"),
        ("cv <u>.csv", "Calibration"),
        ("cv <u>.csv --label 1 --regress --group none", "Residuals"),
    ] {
        desk.ok(&format!("{line} --report r.html"));
        let page = String::from_utf8(desk.read("r.html")).unwrap();
        assert!(
            [plot, "<svg", "Column importance", "&lt;u&gt;"].iter().all(|it| page.contains(it))
        );
        assert!(
            ["<i>", "<u>", "<b>", "<script", "src=", "href="].iter().all(|it| !page.contains(it))
        );
    }
    desk.misuses("eval m <u>.csv --report r.svg", "a .html file");
    desk.fails("eval m <u>.csv --report m", "would overwrite the input");
}
