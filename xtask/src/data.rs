//! Finds verified copies of data sets: in the cache, in a mirror, or by download.

use crate::download::{Downloader, server_of};
use crate::manifest::{DataFile, DataSet, Manifest};
use crate::shell::{root, user_path};
use anyhow::{Context, Result, bail, ensure};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{io, time::Duration};

/// The flags of every task that needs data.
#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub struct DataFlags {
    /// Download nothing
    #[arg(long)]
    offline: bool,
    /// Look for the data files in this folder before downloading; may be repeated
    #[arg(long = "mirror", value_name = "DIR", value_parser = user_path)]
    mirrors: Vec<PathBuf>,
    /// Keep downloads here [default: datasets/cache]
    #[arg(long, value_name = "DIR", value_parser = user_path)]
    cache: Option<PathBuf>,
    /// The list of addresses and checksums [default: datasets/manifest.json]
    #[arg(long, value_name = "FILE", value_parser = user_path)]
    manifest: Option<PathBuf>,
    /// How long to wait for a connection; a stalled download gets four times as long
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,
}

fn seconds(text: &str) -> Result<Duration> {
    let seconds: f64 = text.parse()?;
    ensure!(seconds > 0.0 && seconds <= 3600.0, "it must be above 0 and at most 3600");
    Ok(Duration::from_secs_f64(seconds))
}

impl DataFlags {
    pub fn manifest(&self) -> Result<Manifest> {
        Manifest::load(&self.manifest.clone().unwrap_or(root().join("datasets/manifest.json")))
    }

    pub fn store(&self) -> Result<Store<'_>> {
        for mirror in &self.mirrors {
            ensure!(mirror.is_dir(), "--mirror {} is not a folder", mirror.display());
        }
        Ok(Store {
            cache: self.cache.clone().unwrap_or(root().join("datasets/cache")),
            mirrors: &self.mirrors,
            downloader: (!self.offline).then(|| Downloader::new(self.timeout)),
        })
    }

    /// The name and folder of each set that can be had. The others get a line on standard error.
    pub fn gather<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<(&'a str, PathBuf)>> {
        let (manifest, mut store) = (self.manifest()?, self.store()?);
        let mut found = Vec::new();
        for name in names {
            match store.locate(manifest.find(name)?) {
                Ok(folder) => found.push((name, folder)),
                Err(error) => eprintln!("{error:#}"),
            }
        }
        Ok(found)
    }
}

pub struct Store<'a> {
    cache: PathBuf,
    mirrors: &'a [PathBuf],
    downloader: Option<Downloader>,
}

impl Store<'_> {
    /// A folder that holds the whole set. A complete mirror is used in place.
    fn locate(&mut self, set: &DataSet) -> Result<PathBuf> {
        let complete = |folder: &PathBuf| {
            set.files.iter().all(|f| set.verify(f, &folder.join(&f.name)).is_ok())
        };
        let mut folders =
            std::iter::once(self.cache.join(&set.name)).chain(self.mirror_folders(set));
        folders.find(complete).map_or_else(|| self.fill_cache(set), Ok)
    }

    /// Puts the set in the cache, and returns its folder there.
    pub fn fill_cache(&mut self, set: &DataSet) -> Result<PathBuf> {
        let folder = self.cache.join(&set.name);
        for file in &set.files {
            let path = folder.join(&file.name);
            if set.verify(file, &path).is_err() {
                let context = || format!("could not get {} ({})", set.name, file.name);
                self.obtain(set, file, &path).with_context(context)?;
            }
        }
        Ok(folder)
    }

    fn mirror_folders(&self, set: &DataSet) -> Vec<PathBuf> {
        self.mirrors.iter().flat_map(|mirror| [mirror.clone(), mirror.join(&set.name)]).collect()
    }

    fn obtain(&mut self, set: &DataSet, file: &DataFile, path: &Path) -> Result<()> {
        let mut failures = Vec::new();
        if path.exists() {
            failures.push("the cached copy is damaged".to_owned());
        }
        let copies = self.mirror_folders(set).into_iter().map(|folder| folder.join(&file.name));
        for copy in copies.filter(|copy| copy.is_file()) {
            match install(
                set,
                file,
                path,
                |to| Ok(io::copy(&mut File::open(&copy)?, to).map(drop)?),
            ) {
                Ok(()) => return Ok(()),
                Err(error) => failures.push(format!("{}: {error:#}", copy.display())),
            }
        }
        if let Some(downloader) = &mut self.downloader {
            for address in set.sources.iter().map(|source| format!("{source}{}", file.name)) {
                match install(set, file, path, |to| downloader.download(&address, to)) {
                    Ok(()) => return Ok(()),
                    Err(error) => failures.push(format!("{}: {error:#}", server_of(&address))),
                }
            }
        } else {
            failures.push(
                "no good copy in the cache or a --mirror, and --offline forbids a download".into(),
            );
        }
        bail!("{}", failures.join("; "))
    }
}

/// Gives a file its name in the cache only once it is whole and verified.
fn install(
    set: &DataSet,
    file: &DataFile,
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    let folder = path.parent().context("the cache has no folder")?;
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let mut partial = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    write(partial.as_file_mut())?;
    partial.as_file().sync_all()?;
    set.verify(file, partial.path())?;
    partial.persist(path)?;
    Ok(())
}
