//! The time and peak memory of `kdict predict` as a table grows. The memory needs Linux.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};

fn kdict(arguments: &[&Path]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kdict"));
    command.args(arguments);
    command
}

/// The most memory that a running process has held, in KiB.
fn peak(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.split("VmHWM:").nth(1)?.split_whitespace().next()?.parse().ok()
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (model, table) = (folder.path().join("model.kdict"), folder.path().join("table.csv"));
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/sample-train.csv");
    let fitted = kdict(&["fit".as_ref(), &sample, "-qo".as_ref(), &model]).status()?;
    ensure!(fitted.success(), "the fit failed");
    let sample = fs::read_to_string(sample)?;
    let (header, body) = sample.split_at(sample.find('\n').map_or(0, |end| end + 1));

    println!("| Rows | Seconds | Peak MiB |\n|---|---|---|");
    for copies in [1, 100, 1000] {
        fs::write(&table, header.to_owned() + &body.repeat(copies))?;
        let start = Instant::now();
        let mut predict = kdict(&["predict".as_ref(), &model, &table]);
        let mut child = predict.arg("--scores").stdout(Stdio::piped()).spawn()?;
        let (mut output, mut buffer, mut most) = (child.stdout.take().unwrap(), [0; 1 << 16], 0);
        while output.read(&mut buffer)? > 0 {
            most = most.max(peak(child.id()).unwrap_or(0));
        }
        ensure!(child.wait()?.success(), "the prediction failed");
        let (rows, seconds) = (copies * body.lines().count(), start.elapsed().as_secs_f64());
        println!("| {rows} | {seconds:.3} | {:.1} |", most as f64 / 1024.0);
    }
    Ok(())
}
