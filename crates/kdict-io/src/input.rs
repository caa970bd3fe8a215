//! Where bytes come from, and which format they are in.

use crate::error::{Result, bail};
use crate::gzip::Gzip;
use crate::limits::Budget;
use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

/// A file, a folder of images, standard input, or bytes in memory.
#[derive(Clone, Debug)]
pub struct Input(pub(crate) Origin);

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Path(PathBuf),
    Stdin,
    Bytes { name: String, bytes: Cow<'static, [u8]> },
}

impl Input {
    /// A file or a folder.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self(Origin::Path(path.as_ref().to_owned()))
    }

    /// Standard input.
    pub fn stdin() -> Self {
        Self(Origin::Stdin)
    }

    /// A command-line argument: a path, or `-` for standard input.
    pub fn from_arg(path: impl AsRef<Path>) -> Self {
        if path.as_ref() == Path::new("-") { Self::stdin() } else { Self::path(path) }
    }

    /// The content of a file. `name` is used only in messages.
    pub fn bytes(name: &str, bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        Self(Origin::Bytes { name: name.to_owned(), bytes: bytes.into() })
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        match &self.0 {
            Origin::Path(path) if path.is_dir() => Some(path),
            _ => None,
        }
    }

    /// Opens the input, undoes gzip or bzip2, and tells the format from the first bytes.
    pub(crate) fn open(self, budget: Budget) -> Result<Content> {
        let mut file = None;
        let stream: Stream = match self.0 {
            Origin::Path(path) => {
                let opened = File::open(path)?;
                if opened.metadata()?.is_file() {
                    file = Some(opened.try_clone()?);
                }
                Box::new(opened)
            }
            Origin::Stdin => Box::new(io::stdin()),
            Origin::Bytes { bytes, .. } => Box::new(Cursor::new(bytes)),
        };
        let (head, stream) = peek(stream)?;
        let (head, stream, file) = match head[..] {
            [0x1f, 0x8b, ..] => expanded(Gzip::new(stream))?,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => {
                expanded(bzip2::read::MultiBzDecoder::new(stream))?
            }
            _ => (head, stream, file),
        };
        let file = file.map(|file| Box::new(BufReader::new(file)) as Box<dyn Seekable>);
        let content = Content { format: Format::of(&head)?, stream, file };
        if content.format != Format::Npz {
            return Ok(content);
        }
        let mut file = content.seekable(budget)?;
        Ok(Content {
            format: Format::of_zip(&mut *file)?,
            stream: Box::new(io::empty()),
            file: Some(file),
        })
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Origin::Path(path) => path.display().fmt(f),
            Origin::Stdin => f.write_str("standard input"),
            Origin::Bytes { name, .. } => f.write_str(name),
        }
    }
}

pub(crate) type Stream = Box<dyn Read + Send>;

pub(crate) trait Seekable: Read + Seek + Send {}
impl<T: Read + Seek + Send> Seekable for T {}

fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut head = Vec::new();
    stream.by_ref().take(512).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}

fn expanded(decoder: impl Read + Send + 'static) -> io::Result<(Vec<u8>, Stream, Option<File>)> {
    peek(Box::new(decoder)).map(|(head, stream)| (head, stream, None))
}

/// An opened, decompressed input.
pub(crate) struct Content {
    pub format: Format,
    pub stream: Stream,
    /// The same bytes, if they are a plain file or have been read into memory.
    file: Option<Box<dyn Seekable>>,
}

impl Content {
    /// For formats with a directory. Anything but a plain file has to be read into memory.
    pub fn seekable(self, budget: Budget) -> Result<Box<dyn Seekable>> {
        Ok(match self.file {
            Some(mut file) => {
                file.rewind()?;
                file
            }
            None => Box::new(Cursor::new(budget.read_all(self.stream)?)),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Text,
    Npy,
    Npz,
    Mat,
    Idx,
    Image,
    Workbook(Workbook),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Workbook {
    Xlsx,
    Xls,
    Ods,
}

impl Format {
    fn of(head: &[u8]) -> Result<Self> {
        let at =
            |offset: usize, magic: &[u8]| head.get(offset..).is_some_and(|h| h.starts_with(magic));
        let unread = match head {
            _ if at(0, b"\x93NUMPY") => return Ok(Self::Npy),
            _ if at(0, b"PK\x03\x04") || at(0, b"PK\x05\x06") => return Ok(Self::Npz),
            _ if at(0, b"MATLAB 7.3") || at(0, b"\x89HDF") || at(124, b"\0\x02IM") => {
                "this is an HDF5 file, as MAT v7.3 files are; in MATLAB, save it again with \
                 save('data.mat', '-v7')"
            }
            _ if at(0, b"MATLAB 5.0 MAT") || at(124, b"\0\x01IM") || at(124, b"\x01\0MI") => {
                return Ok(Self::Mat);
            }
            [0, 0, 0x08 | 0x09 | 0x0b..=0x0e, 1..=8, ..] => return Ok(Self::Idx),
            [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => return Ok(Self::Image),
            _ if is_pnm(head) => return Ok(Self::Image),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => return Ok(Self::Workbook(Workbook::Xls)),
            _ if is_mat_v4(head) => {
                "this is a MAT v4 file; in MATLAB, save it again with save('data.mat', '-v7')"
            }
            _ if at(0, b"PAR1\x15") => "this is a Parquet file; save it as CSV or .npy",
            _ if at(257, b"ustar\0") || at(257, b"ustar  \0") => {
                "this is a tar archive; unpack it first"
            }
            [0x1f, 0x8b, ..]
            | [0xfd, b'7', b'z', b'X', b'Z', ..]
            | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
                "only one layer of gzip or bzip2 is read; decompress this file first"
            }
            _ => return Ok(Self::Text),
        };
        bail!(Unsupported, "{unread}")
    }

    /// Tells the formats that are zip archives by their parts. The `.npz` reader reports a damaged one.
    fn of_zip(file: &mut dyn Seekable) -> Result<Self> {
        let Ok(zip) = zip::ZipArchive::new(file) else { return Ok(Self::Npz) };
        let has = |name| zip.index_for_name(name).is_some();
        Ok(match () {
            () if has("xl/workbook.bin") => {
                bail!(Unsupported, "this is an .xlsb workbook; save it as .xlsx")
            }
            () if has("[Content_Types].xml") => Self::Workbook(Workbook::Xlsx),
            () if has("mimetype") && has("content.xml") => Self::Workbook(Workbook::Ods),
            () => Self::Npz,
        })
    }
}

/// `P1` to `P6` could also head a table, so the image's width and height must follow.
fn is_pnm(head: &[u8]) -> bool {
    let [b'P', kind @ b'1'..=b'6', space, rest @ ..] = head else { return false };
    let mut lines = rest.split(|byte| b"\r\n".contains(byte));
    let line = lines.find(|line| !matches!(line.trim_ascii(), [] | [b'#', ..])).unwrap_or_default();
    let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let has_size = words.take(2).filter(|word| word.iter().all(u8::is_ascii_digit)).count() == 2;
    match space {
        b'\n' | b'\r' => has_size || b"256".contains(kind),
        b' ' => has_size && b"456".contains(kind),
        _ => false,
    }
}

/// Its header is five words: a type, rows, columns, whether it is complex, and its name's length.
fn is_mat_v4(head: &[u8]) -> bool {
    let Some(words) = head.as_chunks::<4>().0.first_chunk::<5>() else { return false };
    [u32::from_le_bytes, u32::from_be_bytes].into_iter().any(|order| {
        let [kind, _, _, complex, name] = words.map(order);
        kind % 1000 <= 52 && kind < 2000 && complex <= 1 && (2..=64).contains(&name)
    })
}
