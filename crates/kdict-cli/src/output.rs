//! Where results go: CSV on standard output or in a file, or `.npy`.

use std::borrow::Cow;
use std::io::{self, IsTerminal, StdoutLock, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use kdict_io::{
    AtomicFile, ColumnKind, CsvWriter, Input, KeptColumn, LabelUse, NpyLabelWriter, NpyWriter,
    ReadOptions, ensure_distinct, printable,
};
use kdict_pipeline::Pipeline;
use kernel_core::{Columns, DMatrix};

use crate::flags::{DataFlags, Misuse, RunFlags, no_effect};
use crate::samples::{Batches, Number};
use crate::terminal::Progress;

/// A file with one of these endings is expected to hold that format.
const FORMATS: [&str; 20] = [
    "csv", "npy", "svg", "png", "kdict", "tsv", "npz", "mat", "xls", "xlsx", "json", "parquet",
    "gz", "bz2", "zip", "jpg", "jpeg", "pdf", "html", "pkl",
];

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Checks, before any work, that a file in one of `formats` can be written at `path`.
pub fn check_output(path: &Path, formats: &[&str], inputs: &[Input]) -> Result<()> {
    ensure_distinct(path, inputs)?;
    let misleads = |format: &&str| has_extension(path, format) && !formats.contains(format);
    if FORMATS.iter().any(misleads) || path == Path::new("-") {
        let (path, formats) = (path.display(), formats.join(" or ."));
        return Err(Misuse(format!("cannot write {path}: this output is a .{formats} file")).into());
    }
    // Opening a pipe, only to close it, would end its reader.
    if !path.exists() || path.is_file() || path.is_dir() {
        AtomicFile::create(path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// Refuses outputs that would overwrite each other. `flags` names them in the message.
pub fn check_apart(flags: &str, paths: &[Option<&Path>]) -> Result<()> {
    let mut paths: Vec<_> = paths.iter().flatten().filter_map(|path| resolved(path)).collect();
    paths.sort();
    if paths.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(Misuse(format!("{flags} need a file each")).into());
    }
    Ok(())
}

/// The canonical form of a path, even if its file does not exist yet.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder)
}

#[derive(Args)]
pub struct OutputFlags {
    /// Write to this .csv or .npy file [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE", help_heading = None)]
    output: Option<PathBuf>,
    /// Copy these columns of the data, such as an id, to the start of each row
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',', help_heading = None)]
    keep: Vec<String>,
}

impl OutputFlags {
    pub fn add_to(&self, options: ReadOptions) -> ReadOptions {
        ReadOptions { keep: self.keep.clone(), ..options }
    }

    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != Path::new("-"))
    }

    pub fn check(&self, inputs: &[Input]) -> Result<()> {
        let is_npy = self.path().is_some_and(|path| has_extension(path, "npy"));
        no_effect("--keep", is_npy && !self.keep.is_empty(), "on a .npy file; write a .csv")?;
        match self.path() {
            Some(path) => check_output(path, &["csv", "npy"], inputs),
            // With `>>`, a streamed input would grow for ever.
            None => Ok(ensure_distinct("/dev/stdout", inputs)?),
        }
    }

    /// Opens the `data` for a `model` that gives `outputs` values for each sample. Progress is
    /// hidden if the rows go to the same screen.
    pub fn batches<T: Number>(
        &self,
        model: &Pipeline<T>,
        data: &DataFlags,
        outputs: usize,
        run: &RunFlags,
    ) -> Result<Batches> {
        let options = self.add_to(data.read.options(LabelUse::Unused));
        let shares_screen = self.path().is_none() && io::stdout().is_terminal();
        let progress = Progress::new("reading", run.quiet || shares_screen);
        Batches::open(model, data.input(), options, outputs, progress)
    }
}

/// A batch of results. CSV holds every part. `.npy` holds the numbers, or without any the labels.
pub struct Rows<'a, T: Number> {
    pub kept: &'a [KeptColumn],
    /// Indices into the class names.
    pub labels: Option<&'a [usize]>,
    /// A column for each row of the output.
    pub numbers: &'a DMatrix<T>,
}

/// A table that is written in batches. A file appears only when it is [finished](Self::finish).
pub struct Table<'a, T> {
    path: Option<&'a Path>,
    classes: &'a [String],
    /// The headings of the numbers.
    headings: Vec<String>,
    /// What the numbers stand for, if CSV is to have them as text.
    kinds: &'a [ColumnKind],
    /// Whether the rows go to a terminal, which would obey control codes.
    on_screen: bool,
    writer: Option<Writer<T>>,
}

enum Writer<T> {
    Stdout(CsvWriter<StdoutLock<'static>>),
    Csv(CsvWriter<AtomicFile>),
    Numbers(NpyWriter<AtomicFile, T>),
    Labels(NpyLabelWriter<AtomicFile>),
}

impl<'a, T: Number> Table<'a, T> {
    pub fn new(path: Option<&'a Path>, classes: &'a [String], headings: Vec<String>) -> Self {
        let on_screen = path.is_none() && io::stdout().is_terminal();
        Self { path, classes, headings, kinds: &[], on_screen, writer: None }
    }

    /// Says that the numbers are cells of these kinds.
    pub fn of_kinds(self, kinds: &'a [ColumnKind]) -> Self {
        Self { kinds, ..self }
    }

    pub fn write(&mut self, rows: &Rows<T>) -> Result<()> {
        let mut writer = self.writer.take().map_or_else(|| self.start(rows), Ok)?;
        let written = match &mut writer {
            Writer::Stdout(csv) => self.write_csv(csv, rows),
            Writer::Csv(csv) => self.write_csv(csv, rows),
            Writer::Numbers(npy) => npy.write_rows(rows.numbers.as_slice()),
            Writer::Labels(npy) => npy.write_ids(rows.labels.unwrap_or_default()),
        };
        self.writer = Some(writer);
        written.with_context(|| self.failure())
    }

    pub fn finish(mut self) -> Result<()> {
        let file = match self.writer.take() {
            None => Ok(None),
            Some(Writer::Stdout(csv)) => csv.finish().map(|_| None),
            Some(Writer::Csv(csv)) => csv.finish().map(Some),
            Some(Writer::Numbers(npy)) => npy.finish().map(Some),
            Some(Writer::Labels(npy)) => npy.finish().map(Some),
        };
        file.and_then(|file| file.map_or(Ok(()), AtomicFile::commit))
            .with_context(|| self.failure())
    }

    fn start(&self, rows: &Rows<T>) -> Result<Writer<T>> {
        let header = self.header(rows);
        let is_npy = self.path.is_some_and(|path| has_extension(path, "npy"));
        let writer =
            match self.path.map(AtomicFile::create).transpose().with_context(|| self.failure())? {
                None => CsvWriter::new(io::stdout().lock(), header).map(Writer::Stdout),
                Some(file) if !is_npy => CsvWriter::new(file, header).map(Writer::Csv),
                Some(file) if self.headings.is_empty() => {
                    NpyLabelWriter::new(file, self.classes).map(Writer::Labels)
                }
                Some(file) => NpyWriter::new(file, self.headings.len()).map(Writer::Numbers),
            };
        writer.with_context(|| self.failure())
    }

    /// A kept column that has a result's name gets the prefix `input_`.
    fn header(&self, rows: &Rows<T>) -> Vec<String> {
        let label = rows.labels.map(|_| "label");
        let results = label.into_iter().chain(self.headings.iter().map(String::as_str));
        let kept = rows.kept.iter().map(|KeptColumn { heading, .. }| {
            let is_taken = results.clone().any(|result| result == heading);
            if is_taken { format!("input_{heading}") } else { heading.clone() }
        });
        let all = kept.chain(results.clone().map(str::to_owned));
        all.map(|heading| self.shown(&heading).into_owned()).collect()
    }

    fn shown<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.on_screen { printable(text) } else { text.into() }
    }

    fn write_csv(&self, csv: &mut CsvWriter<impl Write>, rows: &Rows<T>) -> io::Result<()> {
        let mut texts = Vec::new();
        for row in 0..rows.numbers.ncols() {
            let (cells, numbers) = rows.numbers.col(row).split_at(self.kinds.len());
            texts.clear();
            texts.extend(rows.kept.iter().map(|column| self.shown(&column.cells[row])));
            texts.extend(rows.labels.map(|labels| self.shown(&self.classes[labels[row]])));
            texts.extend(self.kinds.iter().zip(cells).map(|(kind, cell)| match kind {
                // Widening an `f32` first would print digits that it does not have.
                ColumnKind::Number if !cell.wide().is_nan() => cell.to_string().into(),
                _ => kind.write(cell.wide()).into(),
            }));
            let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
            csv.write_row(&texts, numbers.iter().copied())?;
        }
        Ok(())
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.path.unwrap_or(Path::new("the result")).display())
    }
}
