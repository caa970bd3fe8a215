//! The safetensors container: matrices, one JSON description, a version and a checksum.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use kernel_core::linalg::zeros;
use kernel_core::{DMatrix, Real};
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::FileError;

/// The version of the model file that this release writes. It reads that and every earlier one.
pub const FORMAT_VERSION: u64 = 2;

/// The description's key. There is only one, since safetensors writes keys in no fixed order.
const KEY: &str = "kdict";
/// How every model's header starts, after the eight bytes of its length.
const SIGNATURE: &[u8] = br#"{"__metadata__":{"kdict":"#;
const CHECKSUM_BYTES: usize = 4;

const _: () = assert!(cfg!(target_endian = "little"), "tensors are stored as they are in memory");

#[derive(Serialize)]
struct Versioned<D> {
    version: u64,
    precision: &'static str,
    #[serde(flatten)]
    description: D,
}

fn dtype<T: Real>() -> Dtype {
    if size_of::<T>() == 4 { Dtype::F32 } else { Dtype::F64 }
}

fn name(dtype: Dtype) -> &'static str {
    if dtype == Dtype::F32 { "f32" } else { "f64" }
}

struct Tensor<'a> {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Cow<'a, [u8]>,
}

impl safetensors::View for Tensor<'_> {
    fn dtype(&self) -> Dtype {
        self.dtype
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        Cow::Borrowed(&self.bytes)
    }

    fn data_len(&self) -> usize {
        self.bytes.len()
    }
}

/// The tensors of a file that is being written.
#[derive(Default)]
pub(super) struct Tensors<'a>(Vec<(String, Tensor<'a>)>);

impl<'a> Tensors<'a> {
    /// A matrix's columns are the tensor's rows, which leaves its memory as it is.
    pub fn matrix<T: Real>(&mut self, name: String, matrix: &'a DMatrix<T>) {
        let bytes = Cow::Borrowed(bytemuck::cast_slice(matrix.as_slice()));
        self.push::<T>(name, vec![matrix.ncols(), matrix.nrows()], bytes);
    }

    /// [`matrix`](Self::matrix) for one that does not outlive the call.
    pub fn copy<T: Real>(&mut self, name: String, matrix: &DMatrix<T>) {
        let bytes = Cow::Owned(bytemuck::cast_slice(matrix.as_slice()).to_vec());
        self.push::<T>(name, vec![matrix.ncols(), matrix.nrows()], bytes);
    }

    /// The matrix, in single precision if that loses nothing.
    pub fn compact<T: Real>(&mut self, name: String, matrix: &'a DMatrix<T>) {
        let is_single = |value: &T| f64::from(value.wide() as f32) == value.wide();
        match size_of::<T>() > 4 && matrix.as_slice().iter().all(is_single) {
            true => self.copy(name, &matrix.map(|value| value.wide() as f32)),
            false => self.matrix(name, matrix),
        }
    }

    pub fn vector<T: Real>(&mut self, name: String, values: &'a [T]) {
        self.push::<T>(name, vec![1, values.len()], Cow::Borrowed(bytemuck::cast_slice(values)));
    }

    fn push<T: Real>(&mut self, name: String, shape: Vec<usize>, bytes: Cow<'a, [u8]>) {
        self.0.push((name, Tensor { dtype: dtype::<T>(), shape, bytes }));
    }

    /// The whole file.
    pub fn finish<T: Real>(mut self, description: impl Serialize) -> Result<Vec<u8>, FileError> {
        let description =
            Versioned { version: FORMAT_VERSION, precision: name(dtype::<T>()), description };
        let text = serde_json::to_string(&description).map_err(FileError::invalid)?;
        // Tensors are laid out by falling alignment, so this one ends the file.
        let bytes = Cow::Borrowed(&[0; CHECKSUM_BYTES][..]);
        let checksum = Tensor { dtype: Dtype::U8, shape: vec![CHECKSUM_BYTES], bytes };
        self.0.push(("checksum".into(), checksum));
        let metadata = HashMap::from([(KEY.to_owned(), text)]);
        let mut file =
            safetensors::serialize(self.0, Some(metadata)).map_err(FileError::invalid)?;
        let end = file.len() - CHECKSUM_BYTES;
        let (content, checksum) = file.split_at_mut(end);
        checksum.copy_from_slice(&crc32fast::hash(content).to_le_bytes());
        Ok(file)
    }
}

/// A file whose version and checksum are right.
pub struct Container<'a> {
    tensors: SafeTensors<'a>,
    description: String,
    pub(super) version: u64,
}

impl<'a> Container<'a> {
    pub(super) fn open(file: &'a [u8]) -> Result<Self, FileError> {
        let description = description(file)?;
        #[derive(Deserialize)]
        struct Version {
            version: u64,
        }
        let version = serde_json::from_str(&description).map(|it: Version| it.version);
        if let Some(&version) = version.as_ref().ok().filter(|&&it| it > FORMAT_VERSION) {
            return Err(FileError::Newer(version));
        }
        let (content, checksum) = file.split_at(file.len() - CHECKSUM_BYTES);
        let intact = crc32fast::hash(content).to_le_bytes() == checksum;
        match (SafeTensors::deserialize(file), version) {
            // The library has one error for too few bytes and too many.
            (Err(SafeTensorError::MetadataIncompleteBuffer), _) if is_short(file) => {
                Err(FileError::Truncated(file.len()))
            }
            _ if !intact => Err(FileError::Altered),
            (tensors, Ok(version @ 1..)) => {
                Ok(Self { tensors: tensors.map_err(FileError::invalid)?, description, version })
            }
            _ => Err(FileError::invalid("it has no version")),
        }
    }

    /// `"f32"` or `"f64"`.
    pub(super) fn precision(&self) -> &'static str {
        #[derive(Deserialize)]
        struct Stated {
            precision: String,
        }
        // In version 1, all the tensors have the model's precision.
        let is_single = match self.description() {
            Ok(Stated { precision }) => precision == name(Dtype::F32),
            Err(_) => self.tensors.iter().any(|(_, it)| it.dtype() == Dtype::F32),
        };
        name(if is_single { Dtype::F32 } else { Dtype::F64 })
    }

    pub(super) fn description<D: DeserializeOwned>(&self) -> Result<D, FileError> {
        serde_json::from_str(&self.description).map_err(FileError::invalid)
    }

    pub(super) fn optional<T: Real>(&self, name: &str) -> Result<Option<DMatrix<T>>, FileError> {
        self.tensors.tensor(name).is_ok().then(|| self.matrix(name)).transpose()
    }

    pub(super) fn matrix<T: Real>(&self, name: &str) -> Result<DMatrix<T>, FileError> {
        let tensor = self.tensors.tensor(name).map_err(FileError::invalid)?;
        match *tensor.shape() {
            // Only the bytes vouch for the sides, so an empty tensor may claim no more than 0x0.
            [columns, rows] if tensor.dtype() == dtype::<T>() && (rows == 0) == (columns == 0) => {
                let mut matrix = zeros(rows, columns);
                bytemuck::cast_slice_mut(matrix.as_mut_slice()).copy_from_slice(tensor.data());
                Ok(matrix)
            }
            _ if (tensor.dtype(), dtype::<T>()) == (Dtype::F32, Dtype::F64) => {
                Ok(self.matrix::<f32>(name)?.map(|value| T::of(value.into())))
            }
            _ => Err(FileError::Invalid(format!("tensor {name} has the wrong shape or type"))),
        }
    }

    /// [`matrix`](Self::matrix), for one that no model checks.
    pub(super) fn finite<T: Real>(&self, name: &str) -> Result<DMatrix<T>, FileError> {
        let matrix = self.matrix(name)?;
        kernel_core::check::finite("stored numbers", &matrix)?;
        Ok(matrix)
    }

    pub(super) fn vector<T: Real>(&self, name: &str) -> Result<Vec<T>, FileError> {
        Ok(self.finite(name)?.data.into())
    }
}

/// The JSON header, and the bytes after it.
fn split(file: &[u8]) -> Result<(&[u8], &[u8]), FileError> {
    let truncated = || FileError::Truncated(file.len());
    let (length, rest) = file.split_first_chunk().ok_or(FileError::NotAModel)?;
    if !has_signature(file) {
        let cut_in_signature = !rest.is_empty() && SIGNATURE.starts_with(rest);
        return Err(if cut_in_signature { truncated() } else { FileError::NotAModel });
    }
    let length = usize::try_from(u64::from_le_bytes(*length)).ok();
    length.and_then(|length| rest.split_at_checked(length)).ok_or_else(truncated)
}

fn has_signature(file: &[u8]) -> bool {
    file.get(8..).is_some_and(|header| header.starts_with(SIGNATURE))
}

fn description(file: &[u8]) -> Result<String, FileError> {
    #[derive(Deserialize)]
    struct Header {
        __metadata__: HashMap<String, String>,
    }
    let header = serde_json::from_slice::<Header>(split(file)?.0).ok();
    header.and_then(|mut header| header.__metadata__.remove(KEY)).ok_or(FileError::Altered)
}

fn is_short(file: &[u8]) -> bool {
    split(file).is_ok_and(|(header, data)| {
        let tensors = serde_json::from_slice::<safetensors::tensor::Metadata>(header);
        tensors.is_ok_and(|tensors| data.len() < tensors.data_len())
    })
}

/// A file's bytes, or only its first few if it is no model.
pub(super) fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&mut file).take(8 + SIGNATURE.len() as u64).read_to_end(&mut bytes)?;
    if has_signature(&bytes) {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
