//! Files that appear whole or not at all.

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
    ///
    /// # Errors
    /// If the operating system refuses.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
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
    ///
    /// # Errors
    /// If the operating system refuses.
    pub fn commit(self) -> io::Result<()> {
        self.draft.commit(&self.file, &self.path)
    }

    /// Replaces `path` by a file of these `bytes`.
    ///
    /// # Errors
    /// If the operating system refuses.
    pub fn replace(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(bytes)?;
        file.commit()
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

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
