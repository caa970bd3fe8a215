//! `learn` under other coders and online, and trained atoms.

use crate::{Desk, lines, noise, numbers};

fn signals(rows: std::ops::Range<usize>) -> String {
    // Each is a multiple of one of three directions.
    let row = |at: usize| {
        let cell = |column| ((2.0 + noise(at, 9)) * noise(at % 3, column).abs()).to_string();
        Vec::from_iter((0..6).map(cell)).join(",")
    };
    lines(rows.len(), |at| row(rows.start + at))
}

#[test]
fn given_atoms_code_by_the_lasso_and_pass_over_missing_cells() {
    let desk = Desk::new();
    desk.write("atoms.csv", "1,0,0\n0,1,0\n0,0,1\n");
    desk.write("x.csv", "3,-2,0.5\n1.5,NA,2\n");
    for (flags, expected) in [
        ("", [2.0, -1.0, 0.0, 0.5, 0.0, 1.0]),
        (" --positive-codes", [2.0, 0.0, 0.0, 0.5, 0.0, 1.0]),
    ] {
        desk.ok(&format!("learn x.csv --start atoms.csv --frozen --alpha 1 -o m{flags}"));
        let codes = numbers(&desk.ok("transform m x.csv"));
        let found = codes.iter().flat_map(|row| &row[..3]);
        assert!(found.zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{codes:?}");
    }
    assert!(desk.ok("info m").contains("non-negative lasso, alpha 1"));
    desk.misuses("learn x.csv --l2 1 -o m", "without --alpha");
    desk.fails("learn x.csv --online --kernel gaussian -o m", "online learning");
}

#[test]
fn an_online_fit_streams_and_resumes() {
    let desk = Desk::new();
    desk.write("first.csv", signals(0..600));
    desk.write("second.csv", signals(600..1200));
    desk.ok("learn first.csv --online --atoms 5 --sparsity 1 --batch-size 32 --positive-atoms -o a.kdict");
    desk.ok("learn second.csv --resume a.kdict --iterations 2 -o b.kdict");
    assert!(desk.ok("info b.kdict").contains("1800"));
    assert!(numbers(&desk.ok("transform b.kdict first.csv")).iter().all(|row| row[5] < 0.01));
    desk.misuses("learn second.csv --resume a.kdict --atoms 3 -o c.kdict", "--atoms");
    desk.ok("learn first.csv --start b.kdict --tolerance 0.1 -o c.kdict");
    desk.fails("learn second.csv --resume c.kdict -o d.kdict", "--start");
}

#[test]
fn a_prediction_names_the_atoms_behind_it() {
    let desk = Desk::new();
    let summary = desk.ok("fit train.csv --ignore id --atoms 2 -o m");
    assert!(summary.contains("6 (trained)") && !summary.contains("share the file"), "{summary}");
    desk.ok("atoms m -o atoms.csv");
    let atoms = String::from_utf8(desk.read("atoms.csv")).unwrap();
    let found = desk.ok("predict m test.csv --explain 2");
    assert!(found.starts_with("label,atom_1,share_1,atom_2,share_2\n"));
    for line in found.lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        let atom = atoms.lines().nth(cells[1].parse::<f64>().unwrap() as usize).unwrap();
        assert!(atom.starts_with(cells[0]), "{line} against {atom}");
    }
    desk.ok("fit train.csv --ignore id -o plain");
    desk.fails("predict plain test.csv --explain 2", "--atoms");
}

#[test]
fn contours_are_drawn_for_two_columns_under_any_names() {
    let desk = Desk::new();
    let points = lines(90, |at| format!("{},{}", noise(at, 0), 1000.0 * noise(at, 1)));
    desk.write("p.csv", "<b>x,y\n".to_owned() + &points);
    desk.ok("pca p.csv --kernel wavelet --grid averaged -k 3 --contours c.svg");
    let picture = String::from_utf8(desk.read("c.svg")).unwrap();
    assert!(picture.matches("Component 3").count() == 4 && picture.contains("&lt;b&gt;x"));
    assert!(desk.notes("pca p.csv --kernel wavelet --levels -9").contains("too fine"));
    desk.write("wide.csv", signals(0..20));
    desk.fails("pca wide.csv --contours c.svg", "two columns");
}
