//! Prints what the reader makes of a file: `summary [FILE [LABEL_COLUMN]]`.
//! With no file, it reads a small table of its own.

use kdict_io::{Input, ReadOptions, printable, read};
use std::process::ExitCode;

const TABLE: &str = "Field notes\n\nlength;soil;Class\n5,1;clay;setosa\nn/a;sand;versicolor\n";

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let input =
        arguments.next().map_or(Input::bytes("notes.csv", TABLE.as_bytes()), Input::from_arg);
    let mut data = match read(input, &ReadOptions { label: arguments.next(), ..Default::default() })
    {
        Ok(data) => data,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };
    data.count_distinct();
    data.report
        .outline()
        .into_iter()
        .chain(data.report.notes())
        .for_each(|note| eprintln!("note: {note}"));
    println!("{} samples of {} features", data.samples.ncols(), data.samples.nrows());
    match data.layout.image {
        Some(image) => println!("images of {image}"),
        None => print!("{}", data.report),
    }
    let sums = data.samples.row_iter().map(|row| row.iter().filter(|value| !value.is_nan()).sum());
    println!("first sums: {:.6?}", sums.take(8).collect::<Vec<f64>>());
    if let Some(labels) = data.labels {
        println!(
            "first classes: {}",
            printable(&labels.names()[..labels.names().len().min(8)].join(", "))
        );
    }
    ExitCode::SUCCESS
}
