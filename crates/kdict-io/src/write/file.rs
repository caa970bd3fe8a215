//! Output files that appear whole or not at all, and never in place of an input.

use crate::error::{Error, ErrorKind, Result, bail};
use crate::image::listing::has_image_extension;
use crate::input::{Input, Origin};
use kdict_data::{AtomicFile, folder_of};
use same_file::Handle;
use std::path::Path;

/// Writes `bytes` through an [`AtomicFile`].
///
/// # Errors
/// If the file cannot be written.
pub fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    AtomicFile::replace(&path, bytes.as_ref()).map_err(|error| {
        Error::new(ErrorKind::Io(error.kind()), format!("cannot write: {error}"))
            .in_file(path.as_ref().display())
    })
}

/// Refuses an output that is one of the inputs: by any spelling or link, as redirected standard
/// input, or as an image within an input folder.
///
/// # Errors
/// If the output is one of the inputs.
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
