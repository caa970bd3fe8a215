//! `learn`, `pca` and `transform`.

use crate::{Desk, numbers};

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
