//! The command, run as a user runs it.

mod classify;
mod safety;
mod unlabelled;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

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

    fn ok(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// Checks that the command fails, with no result and with `cause` in its message.
    fn fails(&self, line: &str, cause: &str) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(matches!(status.code(), Some(1 | 2)) && stdout.is_empty(), "{line}: {message}");
        assert!(message.contains(cause), "{line}: {message}");
    }
}

/// The numbers of a CSV table, row by row.
fn numbers(csv: &str) -> Vec<Vec<f64>> {
    let row = |line: &str| line.split(',').filter_map(|cell| cell.parse().ok()).collect();
    csv.lines().skip(1).map(row).collect()
}
