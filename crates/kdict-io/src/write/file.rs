//! Output files that appear whole or not at all, and never in place of an input.

use crate::error::{Error, Result, bail};
use crate::images::has_image_extension;
use crate::input::{Input, Origin};
use same_file::Handle;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// A file that replaces its path only on [`commit`](Self::commit). If it is dropped first, or the
/// disk fills, whatever was there is untouched.
///
/// A link is followed, and a device or pipe such as `/dev/stdout` is written directly.
pub struct AtomicFile {
    file: File,
    temporary: Option<TempPath>,
    path: PathBuf,
}

impl AtomicFile {
    /// Starts a file beside `path`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::start(path).map_err(|error| cannot_write(error, path))
    }

    fn start(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok(Self { file: File::create(path)?, temporary: None, path: path.to_owned() });
        }
        if existing.as_ref().is_some_and(|existing| existing.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let path = if existing.is_some() { path.canonicalize()? } else { path.to_owned() };
        // Opened by hand, since a temporary file's usual mode would keep the result private.
        let create = |path: &Path| File::create_new(path);
        let mut builder = tempfile::Builder::new();
        let (file, temporary) =
            builder.prefix(".kdict-").make_in(folder_of(&path), create)?.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok(Self { file, temporary: Some(temporary), path })
    }

    /// Puts the content on disk, then gives it its name.
    pub fn commit(self) -> Result<()> {
        let Some(temporary) = self.temporary else { return Ok(()) };
        let renamed = self.file.sync_all().and_then(|()| Ok(temporary.persist(&self.path)?));
        renamed.map_err(|error| cannot_write(error, &self.path))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}

fn cannot_write(error: io::Error, path: &Path) -> Error {
    Error::new(crate::ErrorKind::Io(error.kind()), format!("cannot write: {error}"))
        .in_file(path.display())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes `bytes` through an [`AtomicFile`].
pub fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut file = AtomicFile::create(&path)?;
    file.write_all(bytes.as_ref()).map_err(|error| cannot_write(error, path.as_ref()))?;
    file.commit()
}

/// Refuses an output that is one of the inputs: by any spelling or link, as redirected standard
/// input, or as an image within an input folder.
pub fn ensure_distinct(output: impl AsRef<Path>, inputs: &[Input]) -> Result<()> {
    let output = output.as_ref();
    // Opening a pipe to identify it would block.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let Some(target) = handle(output) else { return Ok(()) };
    let is_image_in = |folder: &Path| {
        let spellings = [Some(output.to_owned()), output.canonicalize().ok()];
        spellings.iter().flatten().filter(|path| has_image_extension(path)).any(|path| {
            let parent = folder_of(path);
            [parent, &parent.join("..")]
                .iter()
                .any(|up| same_file::is_same_file(up, folder).unwrap_or(false))
        })
    };
    for input in inputs {
        let same = match &input.0 {
            Origin::Path(path) if path.is_dir() => is_image_in(path),
            Origin::Path(path) => handle(path).is_some_and(|input| input == target),
            Origin::Stdin => Handle::stdin().is_ok_and(|input| input == target),
            Origin::Bytes { .. } => false,
        };
        if same {
            bail!(
                Options,
                "the output {} would overwrite the input ({input}); choose another name",
                output.display()
            );
        }
    }
    Ok(())
}
