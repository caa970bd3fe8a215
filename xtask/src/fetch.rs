//! `cargo xtask fetch`.

use crate::data::DataFlags;
use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub struct Fetch {
    /// The data sets to get: usps, yale-b, fashion-mnist [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    data: DataFlags,
}

impl Fetch {
    pub fn run(self) -> Result<()> {
        let (manifest, mut store) = (self.data.manifest()?, self.data.store()?);
        let sets: Vec<_> = match &self.names[..] {
            [] => manifest.0.iter().collect(),
            names => names.iter().map(|name| manifest.find(name)).collect::<Result<_>>()?,
        };
        let mut missing = Vec::new();
        for set in sets {
            match store.fill_cache(set) {
                Ok(folder) => println!("{}: {}", set.name, folder.display()),
                Err(error) => {
                    eprintln!("{error:#}");
                    missing.push(set.name.as_str());
                }
            }
        }
        ensure!(
            missing.is_empty(),
            "still missing: {}; datasets/README.md lists the sources",
            missing.join(", ")
        );
        Ok(())
    }
}
