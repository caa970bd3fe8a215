//! The list of downloadable data sets, and their checksums.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use std::io::{BufRead, BufReader, Read};
use std::{fs, path::Path};

/// No file is larger than this, compressed or not.
pub const MAX_BYTES: u64 = 256 << 20;

pub struct Manifest(pub Vec<DataSet>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataSet {
    pub name: String,
    /// Addresses to put before a file's name, in the order to try them.
    pub sources: Vec<String>,
    /// For files that are compressed differently from one distributor to the next.
    #[serde(default)]
    hash_after_gunzip: bool,
    pub files: Vec<DataFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataFile {
    pub name: String,
    sha256: String,
}

impl Manifest {
    pub fn load(path: &Path) -> Result<Self> {
        let load = || anyhow::Ok(Self(serde_json::from_slice(&fs::read(path)?)?));
        load().with_context(|| format!("cannot read the manifest {}", path.display()))
    }

    pub fn find(&self, name: &str) -> Result<&DataSet> {
        self.0.iter().find(|set| set.name == name).with_context(|| {
            let names: Vec<_> = self.0.iter().map(|set| set.name.as_str()).collect();
            format!("there is no data set {name:?}; the choices are {}", names.join(", "))
        })
    }
}

impl DataSet {
    /// Checks that the file at `path` is a true copy of `file`.
    pub fn verify(&self, file: &DataFile, path: &Path) -> Result<()> {
        let mut content: Box<dyn Read> = Box::new(fs::File::open(path)?);
        if self.hash_after_gunzip {
            content = Box::new(flate2::read::MultiGzDecoder::new(content));
        }
        let (mut content, mut hasher) = (BufReader::new(content.take(MAX_BYTES)), Sha256::new());
        while let block @ [_, ..] = content.fill_buf()? {
            hasher.update(block);
            let length = block.len();
            content.consume(length);
        }
        let sha256: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        ensure!(sha256 == file.sha256, "wrong checksum");
        Ok(())
    }
}
