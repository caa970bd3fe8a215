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
    draft: Draft,
    path: PathBuf,
}

/// Where the content is until it is committed.
enum Draft {
    /// At its destination, which is a device or a pipe.
    InPlace,
    Named(TempPath),
    /// In a file with no name, which even a killed process does not leave behind.
    #[cfg(target_os = "linux")]
    Unnamed,
}

impl Draft {
    fn create(folder: &Path) -> io::Result<(File, Self)> {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{Mode, OFlags, open};
            let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
            // Not every file system has unnamed files, and naming one takes /proc.
            let file = open(folder, flags, Mode::from_raw_mode(0o666)).map(File::from).ok();
            if let Some(file) = file.filter(|file| descriptor_path(file).exists()) {
                return Ok((file, Self::Unnamed));
            }
        }
        // Opened by hand, since a temporary file's usual mode would keep the result private.
        let (file, path) = under_new_name(folder, |path| File::create_new(path))?;
        Ok((file, Self::Named(path)))
    }

    fn commit(self, file: &File, path: &Path) -> io::Result<()> {
        if !matches!(self, Self::InPlace) {
            file.sync_all()?;
        }
        match self {
            Self::InPlace => Ok(()),
            Self::Named(temporary) => Ok(temporary.persist(path)?),
            #[cfg(target_os = "linux")]
            Self::Unnamed => {
                use rustix::fs::{AtFlags, CWD, linkat};
                let link = |name: &Path| {
                    Ok(linkat(CWD, descriptor_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
                };
                Ok(under_new_name(folder_of(path), link)?.1.persist(path)?)
            }
        }
    }
}

fn under_new_name<T>(
    folder: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".kdict-").make_in(folder, create)?.into_parts())
}

#[cfg(target_os = "linux")]
fn descriptor_path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)).into()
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
            return Ok(Self {
                file: File::create(path)?,
                draft: Draft::InPlace,
                path: path.to_owned(),
            });
        }
        if existing.as_ref().is_some_and(|existing| existing.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let path = if existing.is_some() { path.canonicalize()? } else { path.to_owned() };
        let (file, draft) = Draft::create(folder_of(&path))?;
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok(Self { file, draft, path })
    }

    /// Puts the content on disk, then gives it its name.
    pub fn commit(self) -> Result<()> {
        self.draft.commit(&self.file, &self.path).map_err(|error| cannot_write(error, &self.path))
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
