//! Statistics, and the pages that show them.

use std::fs;

use bench_suite::report::{Report, terminal};
use bench_suite::statistics::Interval;
use bench_suite::{Experiment, Figure, Row, Samples, Section, Trial};
use kernel_core::DMatrix;

/// A row whose draws each get the first so many of 100 samples right.
fn row(method: &str, right: &[usize]) -> Row {
    let test = Samples { x: DMatrix::zeros(1, 100), labels: vec![0; 100] };
    let trial = |&right: &usize| {
        let predicted = (0..100).map(|index| usize::from(index >= right)).collect();
        Trial::new(&test, predicted, 1.0, "C 1".into())
    };
    Row { trials: right.iter().map(trial).collect(), ..Row::new("toy", method, Some(90.0)) }
}

fn report(section: Section) -> Report {
    let experiment = Experiment::select(&["digits".into()]).unwrap()[0];
    Report { parts: vec![(experiment, section)], ..Report::default() }
}

#[test]
fn a_lead_is_paired_over_the_draws_that_both_ran() {
    let (ours, theirs) = (row("a", &[51, 72, 93, 10]), row("b", &[50, 70, 90]));
    let Interval { mean, margin } = ours.lead_over(&theirs).unwrap();
    // Student's quantile at two degrees of freedom is 4.3027.
    assert!(mean == 2.0 && (margin - 4.3027 / 3f64.sqrt()).abs() < 1e-4);
    assert_eq!(theirs.summary(), "70.00 ± 20.00");
}

#[test]
fn with_one_draw_the_pairs_are_the_test_samples() {
    let Interval { mean, margin } = row("a", &[90]).lead_over(&row("b", &[80])).unwrap();
    assert!(mean == 10.0 && (margin - 1.9842 * (900f64 / 99.0).sqrt()).abs() < 1e-3);
}

#[test]
fn each_claim_gets_its_verdict() {
    let ours = row("a", &[80, 81, 82]);
    for (right, verdict) in [
        ([70, 71, 73], "  holds"),
        ([90, 91, 93], "the reverse holds"),
        ([82, 81, 79], "no clear difference"),
        ([80, 81, 82], "the two coincide"),
    ] {
        let mut section = Section::default();
        section.claims([(&ours, &row("b", &right))]);
        assert!(terminal(&section).contains(verdict), "{}", terminal(&section));
    }
}

#[test]
fn text_stays_text_and_the_page_holds_its_pictures() {
    let mut section = Section::default();
    section.results(&[row("<b>|x", &[1, 2])]);
    section.figures([Figure::png("dots", "\"><i>", vec![1, 2, 3])]);
    let folder = tempfile::tempdir().unwrap();
    report(section).write(folder.path()).unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let page = read("report.html");
    assert!(!page.contains("<b>") && !page.contains("<i>"));
    assert!(page.contains("src=\"data:image/png;base64,AQID\""));
    assert!(read("report.md").contains(r"| \<b>\|x | 90.00 | 1.50 ± 0.71 | 2 |"));
    assert_eq!(read("images/dots.png"), "\x01\x02\x03");
}

#[test]
fn the_manual_changes_only_between_the_markers_of_what_ran() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("results.md");
    let before = "Above.\n<!-- begin table1 -->\nkept\n<!-- end table1 -->\n<!-- begin digits -->";
    let after = "<!-- end digits -->\nBelow.\n";
    let mut section = Section::default();
    section.text("fresh");
    let report = report(section);

    fs::write(&path, format!("{before}\nstale\n{after}")).unwrap();
    report.update_docs(folder.path()).unwrap();
    let page = fs::read_to_string(&path).unwrap();
    assert!(page.starts_with(before) && page.ends_with(after));
    assert!(page.contains("fresh") && !page.contains("stale"));

    fs::write(&path, before).unwrap();
    assert!(report.update_docs(folder.path()).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), before);
}
