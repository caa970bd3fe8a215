//! `detect`.

use crate::{Desk, lines, noise};

/// A table in which `output` follows `input`, with a category, an unrelated column and gaps.
fn readings(rows: std::ops::Range<usize>) -> String {
    let row = |at: usize| {
        let (at, input) = (rows.start + at, noise(rows.start + at, 0));
        let (output, site) = (50.0 * input + noise(at, 1), ["north", "south"][at % 2]);
        let other = if at % 20 == 7 { "NA".into() } else { noise(at, 2).to_string() };
        format!("r{at},{site},{input},{other},{output}")
    };
    "id,site,input,other,output\n".to_owned() + &lines(rows.len(), row)
}

#[test]
fn a_broken_relation_is_flagged_and_blamed() {
    let desk = Desk::new();
    desk.write("usual.csv", readings(0..800));
    desk.write("new.csv", readings(800..1800) + "odd,north,0.6,0.1,-20\n");
    let found = desk.ok("detect new.csv --train usual.csv --keep id --save d.kdict");
    assert!(found.starts_with("id,anomaly,blame,score\n"));
    let last = found.lines().last().unwrap();
    assert!(
        last.starts_with("odd,yes,") && last.contains("put") && !last.contains("other"),
        "{last}"
    );
    assert!(found.matches(",yes,").count() < 25);
    assert_eq!(desk.ok("detect new.csv --model d.kdict --keep id"), found);
    assert!(desk.ok("info d.kdict").contains("1% false alarms"));
    desk.fails("predict d.kdict new.csv", "kdict detect");
    desk.misuses("detect new.csv --false-alarms 5", "up to 0.5");

    // It also finds the fault among its own training rows.
    assert!(desk.ok("detect new.csv --keep id").contains("\nodd,yes,"));
}
