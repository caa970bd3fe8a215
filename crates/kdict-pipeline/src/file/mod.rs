//! The model file, which `docs/model-format.md` specifies.
//!
//! Each version has types of its own, so that no change to a model can change the format. An older
//! version is upgraded to the newest, and only that is read into a model or written from one.

mod chain;
mod container;
mod expert;
mod mix;
mod parts;
pub(crate) mod read;
mod table;
mod v1;
mod v2;
pub(crate) mod write;

use std::io;
use std::path::Path;

pub use container::{Container, FORMAT_VERSION};
use kdict_data::AtomicFile;

use crate::{AnyPipeline, Pipeline, Precision};

/// Why a model could not be saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is something else.
    #[error("this is not a kdict model file, or its header is damaged")]
    NotAModel,
    /// The file ends too soon.
    #[error("the model file is truncated: it ends after {0} bytes; copy it again")]
    Truncated(usize),
    /// The checksum does not match.
    #[error("the model file is damaged or was altered: its checksum does not match")]
    Altered,
    /// A later release wrote the file.
    #[error(
        "the model file is newer than this release: it has format version {0}, and the latest \
         known here is {FORMAT_VERSION}; upgrade kdict"
    )]
    Newer(u64),
    /// The parts do not make a model.
    #[error("the model file is not valid: {0}")]
    Invalid(String),
    /// The file is in the other precision. [`AnyPipeline`] opens both.
    #[error("the model is in {found}, not {expected}")]
    #[allow(missing_docs, reason = "the message explains the fields")]
    Precision { expected: &'static str, found: &'static str },
}

impl FileError {
    fn invalid(cause: impl ToString) -> Self {
        Self::Invalid(cause.to_string())
    }
}

impl From<kernel_core::Error> for FileError {
    fn from(error: kernel_core::Error) -> Self {
        Self::invalid(error)
    }
}

impl<T: Precision> Pipeline<T> {
    /// The model file's content. The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        T::write(self)
    }

    /// Checks a model file's content. The model gives the same bits as the one that was saved.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        let container = Container::open(bytes)?;
        match container.precision() {
            found if found == T::NAME => T::read(&container),
            found => Err(FileError::Precision { expected: T::NAME, found }),
        }
    }

    /// Writes the model file. An earlier file stays as it is until the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        Ok(AtomicFile::replace(path, &self.to_bytes()?)?)
    }

    /// [`from_bytes`](Self::from_bytes) on a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::from_bytes(&container::read(path.as_ref())?)
    }
}

impl AnyPipeline {
    /// [`Pipeline::from_bytes`] in the file's precision.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        fn read<T: Precision>(container: &Container) -> Result<AnyPipeline, FileError> {
            T::read(container).map(T::erase)
        }
        let container = Container::open(bytes)?;
        if container.precision() == f32::NAME {
            read::<f32>(&container)
        } else {
            read::<f64>(&container)
        }
    }

    /// [`Pipeline::load`] in the file's precision.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::from_bytes(&container::read(path.as_ref())?)
    }
}
