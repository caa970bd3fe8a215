//! Misuse, damage and interruption.

use std::io::Read;
use std::process::Stdio;

use crate::{Desk, table};

#[test]
fn a_flag_without_effect_is_an_error() {
    let desk = Desk::new();
    for flags in [
        "--degree 2",
        "--gamma 1 --kernel linear",
        "--wavelet db2",
        "--fisher 1",
        "--iterations 3",
        "--pool own --method ksvd",
        "--eta 1 --method nldd --rule per-class",
        "--ridge 1 --rule joint",
        "--sparsity 2 --rule ridge",
        "--no-balance --method nldd",
        "--features pixels",
        "--cell 2 --features pixels",
        "--variable x",
        "--sheet 2",
        "--grey",
        "--quick --method nldd",
        "--quick --image 1x2",
        "--weights a --method ksvd",
        "--class-weights balanced --method nldd",
        "--no-balance --class-weights balanced",
        "--categorical id",
        "--include Class",
    ] {
        let flag = flags.split(' ').next().unwrap();
        desk.misuses(
            &format!("fit train.csv --ignore id -o m {flags}"),
            &format!("{flag} has no effect"),
        );
    }
    desk.fails("fit train.csv -o m --sampler uniform", "--landmarks");
    desk.fails("pca train.csv --labels test.csv", "--labels has no effect");
    desk.fails("learn train.csv -o m --kernel wavelet --levels 0..1", "only pca");
    desk.misuses("fit train.csv -o m --regress --method nldd", "does not go with --regress");
    assert!(!desk.path("m").exists());
    desk.ok("fit train.csv -o m");
    desk.misuses("predict m test.csv --interval 0.9", "--interval has no effect");
    desk.misuses("predict m test.csv --categorical a", "--categorical");
    desk.misuses("info m --sheet 2", "no effect on a model");
}

#[test]
fn the_advice_on_memory_can_be_followed() {
    let desk = Desk::new();
    desk.write("t.csv", table(0..1600));
    for command in ["pca t.csv", "learn t.csv -o m --iterations 1", "fit t.csv -o m --quick"] {
        let [_, message] = desk.run(&format!("{command} --exact --memory 8MiB"), &[1]);
        let advice = message.split_once("raise the budget with ").expect(&message).1;
        let larger = advice.strip_suffix(", or leave out --exact\n").expect(&message);
        desk.ok(&format!("{command} --exact {larger}"));
        desk.ok(&format!("{command} --memory 8MiB"));
    }
}

#[test]
fn an_output_never_replaces_an_input() {
    let desk = Desk::with_model();
    let before = ["train.csv", "test.csv", "model.kdict"].map(|name| desk.read(name));
    for line in [
        "fit train.csv -o ./train.csv",
        "fit train.csv --labels test.csv -o test.csv",
        "learn train.csv -o train.csv",
        "pca train.csv --save train.csv",
        "pca train.csv --plot train.csv",
        "predict model.kdict test.csv -o test.csv",
        "transform model.kdict test.csv -o model.kdict",
        "atoms model.kdict -o model.kdict",
    ] {
        desk.fails(line, "would overwrite the input");
    }
    desk.fails("fit train.csv -o test.csv", "is a .kdict file");
    desk.fails("pca train.csv -o out --save ./out", "a file each");
    assert!(before == ["train.csv", "test.csv", "model.kdict"].map(|name| desk.read(name)));
}

#[test]
fn a_failure_leaves_the_earlier_output() {
    let desk = Desk::with_model();
    desk.write("late.csv", table(0..9000) + "x,1,2x,cat\n");
    desk.write("out.csv", "earlier");
    desk.fails("predict model.kdict late.csv -o out.csv --threads 1", "line 9002, column 3");
    assert_eq!(desk.read("out.csv"), b"earlier");
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 5);
}

#[cfg(unix)]
#[test]
fn a_write_that_runs_out_of_room_leaves_the_earlier_model() {
    let desk = Desk::with_model();
    let earlier = desk.read("model.kdict");
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" fit test.csv --ignore id -o model.kdict";
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(desk.path("")).args(["-c", script, env!("CARGO_BIN_EXE_kdict")]);
    let message = String::from_utf8(shell.output().unwrap().stderr).unwrap();
    assert!(message.contains("model.kdict: cannot write"), "{message}");
    assert!(desk.read("model.kdict") == earlier);
}

#[test]
fn a_bad_model_file_is_named_for_what_it_is() {
    let desk = Desk::with_model();
    let mut file = desk.read("model.kdict");
    desk.write("cut", &file[..file.len() - 100]);
    desk.fails("info cut", "truncated");
    *file.last_mut().unwrap() ^= 1;
    desk.write("altered", &file);
    desk.fails("eval altered test.csv", "checksum");
    desk.fails("predict test.csv model.kdict", "not a kdict model");
}

#[test]
fn labels_that_are_no_classes_are_refused() {
    let desk = Desk::new();
    desk.fails("fit train.csv --ignore id,Class --label a -o m", "look like measurements");
    desk.write("one.csv", "a,label\n1,cat\n2,cat\n");
    desk.fails("fit one.csv -o m", "two classes");
}

#[test]
fn an_id_column_and_look_alike_labels_are_pointed_out() {
    let desk = Desk::new();
    let notes = |table: &str| {
        desk.write("t.csv", table);
        desk.notes("fit t.csv -o m")
    };
    let doubtful = notes("Id,a,label\n1,0,cat\n2,0,Cat.\n3,1,dog\n");
    assert!(doubtful.contains("--ignore \"Id\"") && doubtful.contains("\"Cat.\" and \"cat\""));
    assert_eq!(notes("grid,id,label\n1,0,a\n2,0,A\n3,1,-11\n4,1,1.1\n"), "");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let desk = Desk::with_model();
    desk.write("long.csv", table(0..20_000));
    let mut command = desk.command("predict model.kdict long.csv --scores");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 5]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn every_command_has_examples() {
    let desk = Desk::new();
    for command in ["fit", "predict", "eval", "cv", "learn", "pca", "transform", "atoms", "info"] {
        assert!(
            desk.ok(&format!("{command} --help"))
                .contains(&format!("Examples:\n  kdict {command}"))
        );
    }
}

#[test]
fn a_summary_may_have_a_very_long_line() {
    let (desk, name) = (Desk::new(), "a".repeat(70_000));
    desk.write("long.csv", format!("{name},b\n1.5,2\n2.5,7\n"));
    assert!(desk.ok("info long.csv").contains(&name));
}

#[test]
fn two_outputs_may_not_share_a_file() {
    let desk = Desk::new();
    for command in ["detect", "pca"] {
        desk.misuses(&format!("{command} train.csv --save both -o ./both"), "a file each");
        assert!(!desk.path("both").exists());
    }
}
