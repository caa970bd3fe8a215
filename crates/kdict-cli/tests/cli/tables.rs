//! Tables as they are: regression, weights, kept columns and what the summary says.

use serde_json::json;

use crate::{Desk, lines, noise, numbers};

const ZONES: [&str; 3] = ["1. North", "2. South", "=3"];

/// Prices that depend on the area and the zone, with an id, a date and gaps.
fn houses(rows: std::ops::Range<usize>) -> String {
    let row = |at: usize| {
        let (at, area) = (at + rows.start, (100.0 + 50.0 * noise(at + rows.start, 0)).round());
        let price = (2000.0 * area + 3e4 * (at % 3) as f64 + 4e3 * noise(at, 1)).round();
        let garden = ["True", "False", "", "?"][(2.0 + 2.0 * noise(at, 2)) as usize];
        format!("{at:04},{area},{},2024-03-{:02},{garden},{price}", ZONES[at % 3], at % 28 + 1)
    };
    format!("id,area,zone,sold,garden,price\n{}", lines(rows.len(), row))
}

fn with_regressor() -> Desk {
    let desk = Desk::new();
    desk.write("houses.csv", houses(0..200));
    desk.write("new.csv", houses(200..600));
    desk.ok("fit houses.csv --label price --regress --quick -o m");
    desk
}

#[test]
fn a_regressor_predicts_within_its_intervals() {
    let desk = with_regressor();
    assert!(desk.ok("predict m new.csv").starts_with("prediction\n"));
    let predicted = desk.ok("predict m new.csv --interval 0.9 --keep id,price");
    assert!(predicted.starts_with("id,price,prediction,lower,upper\n0200,"), "{predicted}");
    let rows = numbers(&predicted);
    let covered = rows.iter().filter(|row| (row[3]..=row[4]).contains(&row[1])).count();
    assert!((330..=385).contains(&covered), "{covered} of 400");

    let rmse = (rows.iter().map(|row| (row[1] - row[2]).powi(2)).sum::<f64>() / 400.0).sqrt();
    let figure = |line: &str, key: &str| desk.json(line)[key].as_f64().unwrap();
    assert!((figure("eval m new.csv", "rmse") / rmse - 1.0).abs() < 1e-9);
    assert!(figure("eval m new.csv", "r2") > 0.99 && figure("eval m new.csv", "mae") < rmse);
    assert!((figure("info m", "held_out_rmse") / rmse - 1.0).abs() < 0.25);
    assert!(
        (figure("cv houses.csv --label price --regress --quick", "rmse") / rmse - 1.0).abs() < 0.25
    );
    desk.fails("predict m new.csv --interval 0.9999", "coverage");
    desk.misuses("predict m new.csv --probabilities", "no effect on a regressor");
    desk.fails("transform m new.csv", "kdict predict");
}

#[test]
fn the_summary_names_the_mix_and_the_columns_that_matter() {
    let desk = with_regressor();
    let (info, shown) = (desk.json("info m"), desk.ok("info m"));
    let names =
        Vec::from_iter(info["importances"].as_array().unwrap().iter().map(|it| &it["name"]));
    assert!(names.len() == 4 && names[..2] == ["area", "zone"], "{names:?}");
    let weights = info["mix"].as_array().unwrap().iter().map(|it| it["weight"].as_f64().unwrap());
    assert!((weights.sum::<f64>() - 1.0).abs() < 1e-9);
    assert!(info["kind"] == "regressor" && info.get("held_out_accuracy").is_none());
    assert_eq!(
        info["read"]["passed_columns"],
        json!([{"number": 1, "name": "id", "why": "left out: row numbers"}])
    );
    for part in ["1 numeric, 1 date, 2 category", "held-out RMSE", "importance     area", "mix "] {
        assert!(shown.contains(part), "{shown}");
    }
    for (kernel, holds) in [("gaussian", true), ("linear", false)] {
        desk.ok(&format!("pca train.csv --kernel {kernel} --save p"));
        assert_eq!(desk.json("info p")["holds_samples"], holds);
    }
}

#[test]
fn an_unseen_category_is_counted_in_a_note() {
    let desk = with_regressor();
    desk.write("odd.csv", "zone,area,sold,garden\n1. NORTH,90,,\n4. West,90,,\n");
    assert!(desk.notes("predict m odd.csv").contains("did not see: 1 in \"zone\""));
}

#[test]
fn measurements_are_told_from_classes() {
    let desk = Desk::new();
    let doubted = |rows: usize, label: &dyn Fn(usize) -> f64| {
        desk.write(
            "t.csv",
            format!("a,label\n{}", lines(rows, |at| format!("{at}.5,{}", label(at)))),
        );
        desk.notes("info t.csv").contains("--regress")
    };
    assert!(!doubted(300, &|at| (at * at % 9) as f64 / 2.0), "half stars");
    assert!(!doubted(300, &|at| (at % 30) as f64 * 0.3), "doses");
    assert!(!doubted(300, &|at| at as f64), "one sample of each");
    assert!(!doubted(600, &|at| (at / 3 * 17) as f64), "subjects' numbers");
    assert!(doubted(400, &|at| (180.0 + 160.0 * noise(at, 0)).round()), "counts");
    assert!(doubted(400, &|at| (50.0 * (noise(at, 0) + noise(at, 1))).round() / 10.0), "tenths");
    assert!(doubted(12, &|at| noise(at, 0)), "a few fractions");
    desk.fails("fit t.csv -o m", "--regress");
    desk.fails("cv t.csv", "--regress");
    desk.ok("fit t.csv --classify -o m");
}

#[test]
fn weights_settle_a_contradiction() {
    let desk = Desk::new();
    let rows = lines(60, |at| format!("{},{}", at / 2 % 3, ["ash,1", "oak,4"][at % 2]));
    desk.write("t.csv", format!("a,label,w\n{rows}"));
    let winners = |flags: &str| {
        desk.ok(&format!("fit t.csv -o m {flags}"));
        desk.ok("predict m t.csv").matches("oak").count()
    };
    assert_eq!(winners("--class-weights ash=9 --weights w"), 0);
    assert_eq!(winners("--class-weights oak=2,ash=1 --ignore w"), 60);
    assert_eq!(winners("--weights w --no-balance"), 60);
    assert_eq!(desk.json("eval m t.csv")["accuracy"], 0.5);
    assert_eq!(desk.json("eval m t.csv --weights w")["accuracy"], 0.8);
    desk.ok("fit t.csv --weights w --class-weights balanced -o m");
    let chances = &numbers(&desk.ok("predict m t.csv --probabilities"))[0];
    assert!((chances[0] - 0.5).abs() < 0.05, "{chances:?}");
    desk.fails("fit t.csv --class-weights elm=2 -o m", "no class \"elm\"");
}

#[test]
fn kept_columns_come_first_and_stay_text() {
    let desk = Desk::new();
    desk.write("t.csv", "ref,a,label\n007,1.50,x\n=A1,2,y\n\"1,2\",4,x\n");
    desk.ok("fit t.csv --ignore ref -o m");
    desk.ok("pca t.csv --ignore ref --save p");
    for line in ["predict m t.csv", "transform p t.csv", "pca t.csv --ignore ref"] {
        let rows = desk.ok(&format!("{line} --keep ref,a"));
        let starts = ["ref,a,", "007,1.50,", "'=A1,2,", "\"1,2\",4,"];
        assert!(rows.lines().zip(starts).all(|(row, start)| row.starts_with(start)), "{rows}");
    }
    assert!(desk.ok("predict m t.csv --keep label").starts_with("input_label,label\n"));
    desk.misuses("predict m t.csv --keep ref -o out.npy", "--keep has no effect");
}

#[test]
fn atoms_are_rows_of_the_table_under_their_true_labels() {
    let desk = Desk::new();
    let row = |at: usize| {
        let label = ["p", "q"][usize::from((at.is_multiple_of(3)) != (at.is_multiple_of(11)))];
        format!("{label},{},2024-03-{:02},{}", ["ash", "oak", "elm"][at % 3], at % 28 + 1, at / 2)
    };
    let table = format!("label,tree,on,size\n{}", lines(66, row));
    desk.write("t.csv", &table);
    desk.ok("fit t.csv --kernel gaussian -o m");
    desk.ok("atoms m -o atoms.csv");
    let atoms = String::from_utf8(desk.read("atoms.csv")).unwrap();
    let [atoms, table] =
        [&atoms, &table].map(|csv| std::collections::BTreeSet::from_iter(csv.lines()));
    assert_eq!(atoms, table);
}

#[test]
fn far_rows_are_not_certain_and_one_sample_a_class_has_no_figure() {
    let desk = Desk::new();
    let row = |at: usize| {
        let rare = at.is_multiple_of(16);
        format!("{},{},{}", noise(at, 0) + f64::from(rare), noise(at, 1), u8::from(rare))
    };
    desk.write("t.csv", format!("a,b,label\n{}", lines(320, row)));
    desk.write("far.csv", "a,b\n-9000,4000\n");
    desk.ok("fit t.csv -o m");
    assert!(numbers(&desk.ok("predict m far.csv --probabilities"))[0][2] > 1e-4);

    desk.write("t.csv", "a,label\n0,x\n1,y\n3,z\n");
    assert!(!desk.ok("fit t.csv -o m").contains("held-out"));
    assert!(desk.json("info m").get("held_out_accuracy").is_none());
}

#[test]
fn many_small_classes_do_as_well_as_their_centroids() {
    let (desk, classes, width, tested) = (Desk::new(), 400, 16, 400);
    let cell = |at: usize, axis: usize| noise(at % classes, axis) + noise(at, width + axis);
    let sample = |at: usize| Vec::from_iter((0..width).map(|axis| cell(at, axis)));
    let samples = Vec::from_iter((0..4 * classes + tested).map(sample));
    let row = |at: usize| {
        let cells = String::from_iter(samples[at].iter().map(|cell| format!("{cell},")));
        format!("{cells}{}", at % classes)
    };
    desk.write("t.csv", lines(4 * classes, row));
    desk.write("u.csv", lines(tested, |at| row(4 * classes + at)));
    desk.ok("fit t.csv --label last --quick --landmarks 100 -o m");

    let distance = |at: usize, class: usize| {
        let centre = |axis| (0..4).map(|n| samples[n * classes + class][axis]).sum::<f64>() / 4.0;
        (0..width).map(|axis| (samples[4 * classes + at][axis] - centre(axis)).powi(2)).sum::<f64>()
    };
    let is_right = |&at: &usize| {
        let own = distance(at, at);
        (0..classes).all(|class| distance(at, class) >= own)
    };
    let nearest = (0..tested).filter(is_right).count() as f64 / tested as f64;
    let accuracy = desk.json("eval m u.csv")["accuracy"].as_f64().unwrap();
    assert!(accuracy > nearest - 0.03, "{accuracy} against {nearest}");
}
