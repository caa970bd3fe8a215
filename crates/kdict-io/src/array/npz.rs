//! NumPy's `.npz`: a zip archive of `.npy` files.

use super::npy::{self, Dtype, Header};
use super::value::{Archive, Array, Data, Holds, Value, Variable, read_values};
use crate::error::{Error, ErrorKind, Result, bail, error};
use crate::input::Seekable;
use crate::limits::{Budget, check_variables};
use zip::{ZipArchive, result::ZipError};

pub(super) struct Npz(ZipArchive<Box<dyn Seekable>>);

fn damaged(error: ZipError) -> Error {
    error!(
        Malformed,
        "the zip archive is damaged, or of a kind that NumPy does not write ({error})"
    )
}

impl Npz {
    pub fn open(file: Box<dyn Seekable>) -> Result<Self> {
        ZipArchive::new(file).map(Self).map_err(damaged)
    }
}

impl Archive for Npz {
    fn variables(&mut self) -> Result<Vec<Variable>> {
        check_variables(self.0.len())?;
        let mut variables = Vec::new();
        for index in 0..self.0.len() {
            let mut entry = self.0.by_index(index).map_err(damaged)?;
            let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
            let Some(name) = path.strip_suffix(".npy") else { continue };
            let (shape, holds) = match npy::header(&mut entry) {
                Ok(Header { shape, dtype: Dtype::Number(_), .. }) => (shape, Holds::Numbers),
                Ok(Header { shape, .. }) => (shape, Holds::Texts),
                Err(error) if error.kind() == ErrorKind::Unsupported => (Vec::new(), Holds::Other),
                Err(error) => return Err(error),
            };
            variables.push(Variable {
                name: name.to_owned(),
                shape,
                holds,
                position: index as u64,
            });
        }
        if variables.is_empty() {
            bail!(Unsupported, "this zip archive holds no .npy arrays; unpack it first");
        }
        if ["indptr", "indices", "format"]
            .iter()
            .all(|name| variables.iter().any(|v| v.name == *name))
        {
            bail!(
                Unsupported,
                "this is a SciPy sparse matrix; save .toarray(), or use the LIBSVM format"
            );
        }
        Ok(variables)
    }

    fn load(&mut self, variable: &Variable, budget: Budget) -> Result<Value> {
        let mut entry = self.0.by_index(variable.position as usize).map_err(damaged)?;
        let Header { shape, fortran, dtype } = npy::header(&mut entry)?;
        Ok(match dtype {
            Dtype::Number(element) => {
                let data = Data::Loaded(read_values(&mut entry, &shape, element, budget)?);
                Value::Numbers(Array { shape, element, fortran, data })
            }
            Dtype::Text { length, unit } => {
                Value::Texts(npy::texts(&mut entry, &shape, length, unit, budget)?)
            }
        })
    }
}
