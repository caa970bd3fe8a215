//! A shell script stands in for cargo and for the suite, and records how they are called.

use crate::{CONTENT, Scratch, expect};
use std::{fs, process::Command};

const CARGO: &str = r#"#!/bin/sh
echo "$@" >> "$(dirname "$0")/calls"
case "$1 $2" in
    build*) echo '{"target": {"name": "bench-suite", "crate_types": ["bin"]}, "filenames": ["'"$0"'"]}' ;;
    "needs unknown") exit 2 ;;
    needs*) echo toy ;;
    "run failing") exit 7 ;;
esac
"#;

/// Returns the calls, and the standard error.
fn reproduce(scratch: &Scratch, arguments: &str, code: i32) -> (Vec<String>, String) {
    // A file that this process had open for writing could be busy when another thread runs it.
    scratch.write("script", CARGO.as_bytes());
    expect(0, Command::new("install").args([scratch.path("script"), scratch.path("cargo")]));
    let mut command = scratch.xtask(&format!("reproduce --offline {arguments}"));
    let message = expect(code, command.env("CARGO", scratch.path("cargo")));
    let calls = fs::read_to_string(scratch.path("calls")).unwrap();
    let here = scratch.path("").display().to_string();
    (calls.lines().map(|call| call.replace(&here, "HERE/")).collect(), message)
}

#[test]
fn passes_on_flags_and_data_with_paths_from_the_users_folder() {
    let scratch = Scratch::new(&[]);
    scratch.write("mirror/toy.dat", CONTENT);
    scratch.write("ar.mat", b"");
    let (calls, _) =
        reproduce(&scratch, "a b --full --docs --mirror mirror --out o --ar ar.mat", 0);
    let run = "run a b --full --out HERE/o --ar HERE/ar.mat --docs --data toy=HERE/mirror";
    assert!(calls[0].contains("--release"), "{calls:?}");
    assert_eq!(calls[1..], ["needs a b", run]);
}

#[test]
fn missing_data_takes_one_line_and_the_suite_still_runs() {
    let (calls, message) = reproduce(&Scratch::new(&[]), "a", 0);
    assert!(!calls[0].contains("--release") && calls[2].ends_with("target/reproduce"), "{calls:?}");
    assert!(message.starts_with("could not get toy") && message.lines().count() == 1, "{message}");
}

#[test]
fn the_suites_exit_code_is_passed_on() {
    assert_eq!(reproduce(&Scratch::new(&[]), "unknown", 2).0.len(), 2);
    assert_eq!(reproduce(&Scratch::new(&[]), "failing", 7).0.len(), 3);
}
