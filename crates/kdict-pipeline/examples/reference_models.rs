//! Adds a reference file for each test model that has none. Later releases must open them all, so
//! it never replaces one.

#[path = "../tests/pipeline/kinds.rs"]
mod kinds;

use std::error::Error;
use std::path::Path;

use kdict_pipeline::{FORMAT_VERSION, Precision};
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pipeline/reference");
    std::fs::create_dir_all(&folder)?;
    for case in kinds::cases() {
        add::<f64>(&case, &folder)?;
        if ["auto", "kernel-pca"].contains(&case.name) {
            add::<f32>(&case, &folder)?;
        }
    }
    Ok(())
}

fn add<T: Precision>(case: &kinds::Case, folder: &Path) -> Result<(), Box<dyn Error>> {
    let path = folder.join(format!("v{FORMAT_VERSION}-{}-{}.kdict", case.name, T::NAME));
    if !path.exists() {
        let (model, samples) = (case.fit::<T>(), case.unseen::<T>());
        let values: Vec<f64> = samples.iter().map(|value| value.wide()).collect();
        let expected = json!({"samples": values, "outputs": kinds::outputs(&model, &samples)});
        model.save(&path)?;
        std::fs::write(path.with_extension("json"), format!("{expected}\n"))?;
        println!("added {}", path.display());
    }
    Ok(())
}
