//! Saving and loading, with sound files and damaged ones.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use kdict_pipeline::{AnyPipeline, Features, FileError, Kind, Pipeline, Precision};
use kernel_core::DMatrix;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::kinds::{cases, outputs};

static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    // This one learns its way back on first use, which is too slow for thousands of loads.
    let quick = cases().into_iter().filter(|case| case.name != "kernel-pca-inverse");
    quick.map(|case| case.fit::<f64>().to_bytes().unwrap()).collect()
});

#[test]
fn a_loaded_model_gives_the_same_bits() {
    fn check<T: Precision>() {
        for case in cases() {
            let (saved, samples) = (case.fit::<T>(), case.unseen::<T>());
            let bytes = saved.to_bytes().unwrap();
            let loaded = Pipeline::<T>::from_bytes(&bytes).unwrap();
            assert_eq!(outputs(&loaded, &samples), outputs(&saved, &samples), "{}", case.name);
            // As text, since a missing cell is NaN.
            assert_eq!(
                format!("{:?}", loaded.atoms(2)),
                format!("{:?}", saved.atoms(2)),
                "{}",
                case.name
            );
            assert_eq!(loaded.model().choices(), saved.model().choices());
            assert_eq!(loaded.metadata, saved.metadata);
            assert!(loaded.to_bytes().unwrap() == bytes, "{}", case.name);
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn the_reference_files_give_their_recorded_outputs() {
    fn check<T: Precision>(model: &Pipeline<T>, path: &Path) -> Kind {
        let expected: Value =
            serde_json::from_slice(&fs::read(path.with_extension("json")).unwrap()).unwrap();
        let values: Vec<f64> = serde_json::from_value(expected["samples"].clone()).unwrap();
        let samples = DMatrix::from_vec(model.features(), values.len() / model.features(), values);
        let found = outputs(model, &samples.map(T::of));
        for (key, expected) in expected["outputs"].as_object().unwrap() {
            let Some(expected) = expected.as_array() else { continue };
            let found = found[key].as_array().unwrap();
            assert_eq!(found.len(), expected.len());
            // Processors round differently. That shows more in a search that stops after some
            // steps, and in what is always computed in single precision.
            let has_patches =
                model.model().choices().is_some_and(|it| it.features == Some(Features::Learned));
            let is_rough = has_patches || ["inverse", "anomaly", "blame"].contains(&key.as_str());
            // The files of version 1 need no such allowance.
            let is_first = path.file_name().unwrap().to_str().unwrap().starts_with("v1-");
            let allowance = if is_rough && !is_first { 1e-3 } else { 0.0 };
            let slack = (10.0 * T::EPSILON.wide().sqrt()).max(allowance);
            let close = |(a, b): (&Value, &Value)| match (a.as_f64(), b.as_f64()) {
                (Some(a), Some(b)) => (a - b).abs() <= slack * (1.0 + b.abs()),
                _ => a == b,
            };
            assert!(found.iter().zip(expected).all(close), "{}: {key}", path.display());
        }
        model.kind()
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pipeline/reference");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let kinds: Vec<Kind> = (paths.filter(|path| path.extension().is_some_and(|it| it == "kdict")))
        .map(|path| match AnyPipeline::load(&path).unwrap() {
            AnyPipeline::F32(model) => check(&model, &path),
            AnyPipeline::F64(model) => check(&model, &path),
        })
        .collect();
    assert!(cases().iter().all(|case| kinds.contains(&case.settings.method.kind())));
}

#[test]
fn each_fault_has_its_own_error() {
    let (file, open) = (&FILES[0], |bytes: &[u8]| AnyPipeline::from_bytes(bytes).unwrap_err());
    for length in 9..file.len() {
        assert!(matches!(open(&file[..length]), FileError::Truncated(at) if at == length));
    }
    assert!(matches!(open(b""), FileError::NotAModel));
    assert!(matches!(open(b"a,b,label\n1,2,cat\n"), FileError::NotAModel));
    assert!(matches!(open(&[file, &b"\n"[..]].concat()), FileError::Altered));
    let mut altered = file.clone();
    altered[file.len() - 20] ^= 1;
    assert!(matches!(open(&altered), FileError::Altered));
    let newer = edited(file, |description| *description = json!({"version": 3}));
    assert!(matches!(open(&newer), FileError::Newer(3)));
    let classless = edited(file, |description| description["classes"] = json!(["one"]));
    assert!(matches!(open(&classless), FileError::Invalid(_)));
    assert!(matches!(Pipeline::<f32>::from_bytes(file), Err(FileError::Precision { .. })));
}

/// A child process saves under a limit on the size of files, so that the write fails halfway.
#[cfg(unix)]
#[test]
fn a_failed_save_leaves_the_earlier_file() {
    const TARGET: &str = "KDICT_TEST_SAVE_TO";
    if let Some(path) = std::env::var_os(TARGET) {
        let model = Pipeline::<f64>::from_bytes(&FILES[0]).unwrap();
        let failure = model.save(path).unwrap_err();
        return assert!(
            matches!(failure, FileError::Io(it) if it.kind() == std::io::ErrorKind::FileTooLarge)
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.kdict");
    fs::write(&path, "earlier").unwrap();
    let mut child = std::process::Command::new("sh");
    child.args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" a_failed_save"]);
    let output = child.arg(std::env::current_exe().unwrap()).env(TARGET, &path).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
    assert_eq!(fs::read(&path).unwrap(), b"earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    cases()[0].fit::<f64>().save(&path).unwrap();
    assert!(fs::read(&path).unwrap() == FILES[0]);
}

fn seal(file: &mut [u8]) {
    let (content, checksum) = file.split_at_mut(file.len() - 4);
    checksum.copy_from_slice(&crc32fast::hash(content).to_le_bytes());
}

fn data_start(file: &[u8]) -> usize {
    8 + u64::from_le_bytes(*file.first_chunk().unwrap()) as usize
}

/// The file with another description, and its checksum made right again.
fn edited(file: &[u8], edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut header: Value = serde_json::from_slice(&file[8..data_start(file)]).unwrap();
    let text = &mut header["__metadata__"]["kdict"];
    let mut description = serde_json::from_str(text.as_str().unwrap()).unwrap();
    edit(&mut description);
    *text = description.to_string().into();
    let header = header.to_string();
    let length = (header.len() as u64).to_le_bytes();
    let mut file = [&length, header.as_bytes(), &file[data_start(file)..]].concat();
    seal(&mut file);
    file
}

fn pointers(value: &Value, at: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => (0..).map(|index: usize| index.to_string()).zip(items).collect(),
        Value::Object(fields) => fields.iter().map(|(key, it)| (key.clone(), it)).collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, it)| pointers(it, format!("{at}/{key}")));
    below.chain([at.clone()]).collect()
}

/// Whether the file loads. If so, it is put to every use, none of which may panic.
fn loads(file: &[u8]) -> bool {
    let Ok(model) = Pipeline::<f64>::from_bytes(file) else { return false };
    let samples = DMatrix::from_fn(model.features().min(100), 2, |row, at| (row + at) as f64 / 9.0);
    outputs(&model, &samples);
    model.atoms(2).ok();
    model.clone().partial_fit(&samples).ok();
    true
}

#[test]
fn no_entry_of_the_description_can_cause_a_panic() {
    let values = json!([null, 0, 1, 7, -1, 1e300, 1e-300, u64::MAX, "linear", [], [0]]);
    let (mut loaded, mut refused) = (0, 0);
    for file in FILES.iter() {
        let mut places = Vec::new();
        edited(file, |description| places = pointers(description, String::new()));
        places.retain(|place| !place.contains("history/"));
        // The first few entries of a list stand for the others.
        places.retain(|place| {
            place.split('/').all(|key| {
                key.parse().is_ok_and(|at: usize| at < 2) || key.parse::<usize>().is_err()
            })
        });
        for place in places {
            for value in values.as_array().unwrap() {
                let file = edited(file, |it| *it.pointer_mut(&place).unwrap() = value.clone());
                *(if loads(&file) { &mut loaded } else { &mut refused }) += 1;
            }
        }
    }
    assert!(loaded > 0 && refused > loaded, "{loaded} loaded, {refused} refused");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_changed_byte_is_refused(which: Index, at: Index, change in 1..=255_u8) {
        let mut file = which.get(&FILES).clone();
        *at.get_mut(&mut file) ^= change;
        prop_assert!(!loads(&file));
        seal(&mut file);
        loads(&file);
    }

    #[test]
    fn only_finite_tensors_load(
        which: Index,
        at: Index,
        value in prop::sample::select(vec![f64::NAN, f64::INFINITY, f64::MAX, 1e150, -1.0, 0.0, 1e-320]),
    ) {
        let mut file = which.get(&FILES).clone();
        // Some models also hold tensors in single precision.
        let start = data_start(&file);
        let is_mixed = file[..start].windows(5).any(|it| it == b"\"F32\"");
        *at.get_mut(file[start..].as_chunks_mut().0) = value.to_le_bytes();
        seal(&mut file);
        prop_assert!(!loads(&file) || value.is_finite() || is_mixed);
    }
}
