//! Which files of a folder are pictures, and in what order they come.

use crate::error::{Error, Result, error};
use std::path::{Path, PathBuf};
use std::{cmp::Ordering, fs};

const EXTENSIONS: [&str; 12] =
    ["png", "apng", "jpg", "jpeg", "jpe", "jfif", "jif", "pbm", "pgm", "ppm", "pnm", "pam"];
/// Pictures that cannot be read. Passing over them would lose samples unnoticed.
const OTHER_PICTURES: [&str; 20] = [
    "bmp", "dib", "gif", "tif", "tiff", "webp", "heic", "heif", "avif", "jxl", "jp2", "j2k", "tga",
    "pcx", "qoi", "exr", "dcm", "dng", "cr2", "nef",
];

pub(crate) fn has_image_extension(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|found| extensions.iter().any(|other| found.eq_ignore_ascii_case(other)))
}

/// A folder's images and subfolders, in natural order. Hidden entries and other files are left out.
pub(super) fn list(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut images, mut folders) = (Vec::new(), Vec::new());
    let unreadable = |error: std::io::Error| Error::from(error).in_file(folder.display());
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let (name, path) = (entry.file_name(), entry.path());
        if name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX" {
            continue;
        }
        if path.is_dir() {
            folders.push(path);
        } else if has_image_extension(&path) {
            images.push(path);
        } else if has_extension(&path, &OTHER_PICTURES) {
            let error = error!(
                Unsupported,
                "only PNG, JPEG and PNM images are read; convert or remove this one"
            );
            return Err(error.in_file(path.display()));
        }
    }
    for paths in [&mut images, &mut folders] {
        paths.sort_by(|a, b| natural_order(a, b));
    }
    Ok((images, folders))
}

/// Puts `2.png` before `10.png`.
fn natural_order(a: &Path, b: &Path) -> Ordering {
    fn runs(path: &Path) -> impl Iterator<Item = (usize, &[u8])> {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let runs = name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run))
    }
    runs(a).cmp(runs(b))
}
