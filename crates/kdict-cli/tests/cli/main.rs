//! The command, run as a user runs it.

mod anomalies;
mod classify;
mod coding;
mod files;
mod measure;
mod pictures;
mod released;
mod safety;
mod tables;
#[cfg(target_os = "linux")]
mod terminal;
mod unlabelled;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use rand::RngExt;
use serde_json::Value;

/// A folder with `train.csv` and `test.csv`, which hold three classes and an id column.
struct Desk(tempfile::TempDir);

const CLASSES: [&str; 3] = ["cat", "-1", "=1+1"];

fn table(rows: std::ops::Range<usize>) -> String {
    let row = |at: usize| {
        let [a, b] =
            [0, 1].map(|axis| f64::from(at % 3 == axis) + 0.2 * ((at * (axis + 2)) as f64).sin());
        format!("s{at},{a:.4},{b:.4},{}\n", CLASSES[at % 3])
    };
    std::iter::once("id,a,b,Class\n".to_owned()).chain(rows.map(row)).collect()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

/// A fixed value between −1 and 1 for each row and column, with no pattern.
fn noise(row: usize, column: usize) -> f64 {
    let mut random = kernel_core::random::stream(row as u64, column as u64);
    random.random_range(-1.0..1.0)
}

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("train.csv", table(0..60));
        desk.write("test.csv", table(60..66));
        desk
    }

    /// A desk with `model.kdict`, the default classifier.
    fn with_model() -> Self {
        let desk = Self::new();
        desk.ok("fit train.csv --ignore id -o model.kdict");
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kdict"));
        command.current_dir(self.0.path()).args(line.split(' '));
        command
    }

    /// The standard output and error of a command that must end with one of these `codes`.
    fn run(&self, line: &str, codes: &[i32]) -> [String; 2] {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let [result, message] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.code().is_some_and(|code| codes.contains(&code)), "{line}: {message}");
        [result, message]
    }

    fn ok(&self, line: &str) -> String {
        let [result, _] = self.run(line, &[0]);
        result
    }

    fn notes(&self, line: &str) -> String {
        let [_, notes] = self.run(line, &[0]);
        notes
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// Checks that the command fails, with no result and with `cause` in its message.
    fn fails(&self, line: &str, cause: &str) {
        let [result, message] = self.run(line, &[1, 2]);
        assert!(result.is_empty() && message.contains(cause), "{line}: {message}");
    }

    /// The same, with the exit code for wrong flags.
    fn misuses(&self, line: &str, cause: &str) {
        self.run(line, &[2]);
        self.fails(line, cause);
    }
}

/// The numbers of a CSV table, row by row.
fn numbers(csv: &str) -> Vec<Vec<f64>> {
    let row = |line: &str| line.split(',').filter_map(|cell| cell.parse().ok()).collect();
    csv.lines().skip(1).map(row).collect()
}
