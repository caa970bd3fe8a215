//! Prints what the reader makes of a file: `summary [FILE [LABEL_COLUMN]]`.
//! With no file, it reads a small table of its own.

use kdict_io::{Input, ReadOptions, read};
use std::process::ExitCode;

const TABLE: &str = "Field notes\n\nlength;width;Class\n5,1;3,5;setosa\n7;3,2;versicolor\n";

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let input =
        arguments.next().map_or(Input::bytes("notes.csv", TABLE.as_bytes()), Input::from_arg);
    let data = match read(input, &ReadOptions { label: arguments.next(), ..Default::default() }) {
        Ok(data) => data,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };
    println!("{} samples of {} features", data.samples.ncols(), data.samples.nrows());
    if let Some(image) = data.layout.image {
        println!("images of {image}");
    }
    let means = data.samples.column_mean();
    println!("first means: {:.6?}", &means.as_slice()[..means.len().min(8)]);
    if let Some(labels) = data.labels {
        println!("classes: {:?}", labels.names());
    }
    ExitCode::SUCCESS
}
