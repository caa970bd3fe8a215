//! Runs the built task against scratch folders and a loopback server.

mod fetch;
#[cfg(unix)]
mod reproduce;
mod server;

use sha2::{Digest, Sha256};
use std::process::{Command, Output};
use std::{fs, path::PathBuf};

const CONTENT: &[u8] = b"the samples of a small data set\n";

/// A working folder with a manifest of one set, `toy`, whose one file is `toy.dat`.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new(sources: &[String]) -> Self {
        Self::with(sources, false)
    }

    fn with(sources: &[String], hash_after_gunzip: bool) -> Self {
        let sha256: String = Sha256::digest(CONTENT).iter().map(|b| format!("{b:02x}")).collect();
        let manifest = serde_json::json!([{
            "name": "toy",
            "sources": sources,
            "hash_after_gunzip": hash_after_gunzip,
            "files": [{ "name": "toy.dat", "sha256": sha256 }],
        }]);
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("manifest.json", manifest.to_string().as_bytes());
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, content: &[u8]) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// The task, with none of the developer's proxy settings.
    fn xtask(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command.args(["--manifest", "manifest.json", "--cache", "cache"]);
        for name in ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"] {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
        command
    }

    /// The content of every file in the set's cache folder.
    fn cached(&self) -> Vec<Vec<u8>> {
        let entries = fs::read_dir(self.path("cache/toy")).into_iter().flatten();
        entries.map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect()
    }
}

/// Runs a command, checks its exit code, and returns its standard error.
#[track_caller]
fn expect(code: i32, command: &mut Command) -> String {
    let Output { status, stderr, .. } = command.output().unwrap();
    let stderr = String::from_utf8(stderr).unwrap();
    assert_eq!(status.code(), Some(code), "{stderr}");
    stderr
}
