//! `learn`, `pca` and `transform`.

use crate::{Desk, lines, noise, numbers};

fn assert_close(found: &str, expected: &[Vec<f64>]) {
    let (values, expected) = (numbers(found).concat(), expected.concat());
    assert_eq!(values.len(), expected.len(), "{found}");
    assert!(values.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{found}");
}

#[test]
fn pca_gives_the_known_scores() {
    let desk = Desk::new();
    desk.write("line.csv", "0\n1\n5\n");
    assert_close(&desk.ok("pca line.csv --kernel linear --components 3"), &[vec![-2.0, -1.0, 3.0]]);
    // Two points lie √(2 − 2k) apart in feature space.
    desk.write("pair.csv", "0\n2\n");
    let half = (2.0 - 2.0 * f64::exp(-0.3 * 4.0)).sqrt() / 2.0;
    assert_close(&desk.ok("pca pair.csv --gamma 0.3"), &[vec![half, -half]]);
    desk.write("flat.csv", "1\n1\n1\n");
    desk.fails("pca flat.csv", "no components");
}

#[test]
fn a_saved_pca_gives_its_scores_again() {
    let desk = Desk::new();
    for (flags, header) in [
        ("--preprocess standardise", "pc1,pc2\n"),
        ("--kernel wavelet --levels -1..0", "level-1_pc1,level-1_pc2,level0_pc1,level0_pc2\n"),
    ] {
        let scores = desk.ok(&format!("pca train.csv --ignore id --save m --plot p.svg {flags}"));
        assert!(scores.starts_with(header), "{scores}");
        assert_close(&desk.ok("transform m train.csv"), &numbers(&scores));
        assert!(desk.ok("transform m test.csv --residuals").contains(",residual\n"));
        desk.fails("predict m test.csv", "kdict transform");
    }
}

#[test]
fn a_columns_unit_counts_only_if_the_user_says_so() {
    let desk = Desk::new();
    // Small shares that go together, and one count in thousands.
    let table = |unit: f64| {
        let share = |at, column| (noise(at, 0) + 0.3 * noise(at, column)).max(0.0);
        lines(80, |at| format!("{},{},{}", share(at, 1), share(at, 2), unit * noise(at, 3).powi(4)))
    };
    let results = |unit: f64, flags: &str| {
        desk.write("t.csv", table(unit));
        desk.ok(&format!("learn t.csv --atoms 4 -o m {flags}"));
        [desk.ok(&format!("pca t.csv {flags}")), desk.ok("transform m t.csv")]
    };
    for (found, expected) in results(1e4, "--seed 0").iter().zip(results(1.0, "--seed 0")) {
        assert_close(found, &numbers(&expected));
    }
    for flags in ["--kernel linear", "--gamma 0.5", "--preprocess none"] {
        assert!(
            (numbers(&results(1e4, flags)[0])[0][0] - numbers(&results(1.0, flags)[0])[0][0]).abs()
                > 1e-3
        );
        assert_eq!(desk.json("info m")["preprocessing"], serde_json::json!([]));
    }
}

#[test]
fn pca_gives_residuals_as_distances() {
    let desk = Desk::new();
    desk.write(
        "cross.csv",
        "4.5,0
-4.5,0
0,2
0,-2
",
    );
    let expected = [vec![4.5, 0.0, -4.5, 0.0], vec![0.0, 2.0, 0.0, 2.0]];
    assert_close(&desk.ok("pca cross.csv --kernel linear -k 1 --residuals"), &expected);
    for command in ["pca", "transform"] {
        assert!(desk.ok(&format!("{command} --help")).contains("reconstruction_errors"));
    }
}

#[test]
fn fewer_atoms_than_asked_are_pointed_out() {
    let desk = Desk::new();
    assert!(desk.notes("learn test.csv --ignore id --atoms 9 -o m").contains("6 of the 9 atoms"));
    for method in ["auto", "nldd"] {
        let notes = |atoms| {
            desk.notes(&format!("fit test.csv --ignore id --method {method} --atoms {atoms} -o m"))
        };
        assert!(notes(3).contains("2 for \"cat\"") && notes(2).is_empty(), "{}", notes(3));
    }
}

#[test]
fn labels_stay_text_in_a_plot() {
    let desk = Desk::new();
    desk.write("tags.csv", "a,b,label\n0,1,<script>\n1,0,a&b\n2,2,a&b\n");
    desk.ok("pca tags.csv --plot p.svg");
    let plot = String::from_utf8(desk.read("p.svg")).unwrap();
    assert!(
        plot.contains("&lt;script&gt;") && plot.contains("a&amp;b") && !plot.contains("<script")
    );
}

#[test]
fn codes_and_atoms_rebuild_the_samples_up_to_the_residual() {
    let desk = Desk::new();
    desk.ok("learn train.csv --ignore id --kernel linear --atoms 3 --sparsity 1 -o m");
    desk.ok("atoms m -o atoms.csv");
    let atoms = numbers(&String::from_utf8(desk.read("atoms.csv")).unwrap());
    let codes = desk.ok("transform m test.csv");
    assert!(codes.starts_with("atom1,atom2,atom3,residual\n"));
    for (code, sample) in numbers(&codes).iter().zip(numbers(&crate::table(60..66))) {
        let error =
            |axis: usize| sample[axis] - (0..3).map(|at| code[at] * atoms[at][axis]).sum::<f64>();
        assert!((error(0).hypot(error(1)) - code[3]).abs() < 1e-6);
    }
    desk.fails("atoms m -o atoms.png", "--image HxW");
}
