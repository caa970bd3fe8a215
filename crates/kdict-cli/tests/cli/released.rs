//! The files in `released` were written by version 0.1.0 of the command, and never change.

use crate::{Desk, numbers};

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("m", include_bytes!("released/model.kdict"));
    desk.write("table.csv", include_bytes!("released/table.csv"));
    desk
}

#[test]
fn a_released_model_gives_what_it_gave() {
    let desk = desk();
    let shown = desk.ok("info m");
    for line in include_str!("released/info.txt").lines() {
        assert!(shown.lines().any(|own| own == line), "{line} is not in\n{shown}");
    }
    for (line, released) in [
        ("info m", include_str!("released/info.json")),
        ("eval m table.csv", include_str!("released/eval.json")),
    ] {
        let (json, released): (_, serde_json::Map<_, _>) =
            (desk.json(line), serde_json::from_str(released).unwrap());
        released.iter().for_each(|(key, value)| assert_eq!(json.get(key), Some(value), "{key}"));
    }
    let [found, released] =
        [&desk.ok("predict m table.csv --probabilities"), include_str!("released/predicted.csv")]
            .map(|csv| numbers(csv).concat());
    assert!(found.len() == 72 && found.iter().zip(released).all(|(a, b)| (a - b).abs() < 1e-12));
}

#[test]
fn a_model_that_takes_no_missing_cells_names_the_first() {
    let desk = desk();
    desk.write("gap.csv", "b,a\n1,2\n\n3,NA\n");
    desk.fails("predict m gap.csv", "gap.csv, line 4, column 2 (\"a\"): the cell is missing");
    desk.write("pixels.csv", "1,2,3,4,x\n1,,3,4,y\n");
    desk.fails(
        "fit pixels.csv --label last --image 2x2 -o i",
        "line 2, column 2: the cell is missing",
    );
}
