//! The data sets, as images with pixels from 0 to 1.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use kdict_io::{ImageShape, Input, ReadOptions};
use kernel_core::linalg::transposed;
use kernel_core::{ColumnsMut, View};

use crate::Samples;

const DIGITS: &[u8] = include_bytes!("../../../datasets/digits.csv.gz");

/// A data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The embedded 8x8 optical digits.
    Digits,
    /// The USPS digits.
    Usps,
    /// The Extended Yale B faces.
    YaleB,
    /// The AR faces, which the user brings.
    Ar,
    /// Fashion-MNIST.
    FashionMnist,
}

impl Source {
    /// Those in the manifest of downloads.
    pub const DOWNLOADS: [Self; 3] = [Self::Usps, Self::YaleB, Self::FashionMnist];

    /// Its name in the manifest and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Digits => "digits",
            Self::Usps => "usps",
            Self::YaleB => "yale-b",
            Self::Ar => "ar",
            Self::FashionMnist => "fashion-mnist",
        }
    }

    /// The height and width of its images.
    pub fn shape(self) -> ImageShape {
        let (height, width) = match self {
            Self::Digits => (8, 8),
            Self::Usps => (16, 16),
            Self::YaleB => (32, 32),
            Self::Ar => (60, 43),
            Self::FashionMnist => (28, 28),
        };
        ImageShape::new(height, width)
    }

    /// What to tell a user who lacks it.
    pub fn missing(self) -> String {
        match self {
            Self::Ar => "the AR faces may not be passed on; give your copy with --ar FILE".into(),
            _ => format!(
                "the data set {0} is missing; run `cargo xtask fetch {0}` with a network, \
                 or pass --mirror DIR",
                self.name()
            ),
        }
    }
}

/// A data set's images, row by row, with pixels from 0 (background) to 1.
#[derive(Debug)]
pub struct Images {
    /// The official training set, AR's first sitting, or everything.
    pub train: Samples,
    /// The official test set or AR's second sitting. Otherwise it has no samples.
    pub test: Samples,
}

/// Where the data sets are. Each is read once.
#[derive(Default)]
pub struct Data {
    places: HashMap<Source, PathBuf>,
    loaded: Mutex<HashMap<Source, Arc<Images>>>,
}

impl Data {
    /// Takes the folder of each downloaded set, and the file of [`Source::Ar`].
    pub fn new(places: impl IntoIterator<Item = (Source, PathBuf)>) -> Self {
        Self { places: places.into_iter().collect(), ..Self::default() }
    }

    /// Whether `source` was supplied.
    pub fn has(&self, source: Source) -> bool {
        source == Source::Digits || self.places.contains_key(&source)
    }

    /// The images of `source`.
    pub fn load(&self, source: Source) -> Result<Arc<Images>> {
        ensure!(self.has(source), source.missing());
        let mut loaded = self.loaded.lock().expect("no reader panics");
        if let Some(images) = loaded.get(&source) {
            return Ok(images.clone());
        }
        let place = self.places.get(&source).map_or(Path::new(""), PathBuf::as_path);
        let images = read_images(source, place)
            .with_context(|| format!("cannot read the data set {}", source.name()))?;
        Ok(loaded.entry(source).or_insert(Arc::new(images)).clone())
    }
}

fn read_images(source: Source, place: &Path) -> Result<Images> {
    let file = |name: &str| Input::path(place.join(name));
    let whole = |train: Samples| Images { test: train.select(&[]), train };
    Ok(match source {
        Source::Digits => {
            let input = Input::bytes("digits.csv.gz", DIGITS);
            whole(read(source, input, ReadOptions::labelled("last"))?)
        }
        Source::Usps => {
            let part = |name| read(source, file(name), ReadOptions::labelled("first"));
            Images { train: part("zip.train.gz")?, test: part("zip.test.gz")? }
        }
        Source::YaleB => {
            whole(read(source, file("YaleB_32x32.mat"), ReadOptions::labelled("gnd"))?)
        }
        Source::Ar => {
            let sitting = |images: &str, labels| {
                let variable = Some(images.into());
                let options = ReadOptions { variable, ..ReadOptions::labelled(labels) };
                read(source, Input::path(place), options)
            };
            let train = sitting("NewTrain_DAT", "trainlabels")?;
            Images { train, test: sitting("NewTest_DAT", "testlabels")? }
        }
        Source::FashionMnist => {
            let part = |name: &str| {
                let labels_file = Some(place.join(format!("{name}-labels-idx1-ubyte.gz")));
                let options = ReadOptions { labels_file, ..ReadOptions::default() };
                read(source, file(&format!("{name}-images-idx3-ubyte.gz")), options)
            };
            Images { train: part("train")?, test: part("t10k")? }
        }
    })
}

/// Reads one part of a data set, and brings it to the form of [`Images`].
fn read(source: Source, input: Input, options: ReadOptions) -> Result<Samples> {
    let (classes, background, ink) = match source {
        Source::Digits => (10, 0.0, 16.0),
        Source::Usps => (10, -1.0, 1.0),
        Source::YaleB => (38, 0.0, 255.0),
        Source::Ar => (100, 0.0, 255.0),
        Source::FashionMnist => (10, 0.0, 255.0),
    };
    let ImageShape { height, width, .. } = source.shape();
    let dataset = kdict_io::read(input, &options)?;
    let (mut x, labels) = (dataset.samples, dataset.labels.context("it has no labels")?);
    let (pixels, found) = (x.nrows(), labels.names().len());
    ensure!(pixels == height * width, "expected images of {height}x{width}, found {pixels} pixels");
    ensure!(found == classes, "expected {classes} classes, found {found}");

    x.apply(|pixel| *pixel = (*pixel - background) / (ink - background));
    if matches!(source, Source::YaleB | Source::Ar) {
        // MATLAB stores an image column by column.
        for index in 0..x.ncols() {
            let image = x.col_mut(index);
            let by_rows = transposed(&View::from_slice(image, height, width));
            image.copy_from_slice(by_rows.as_slice());
        }
    }
    Ok(Samples { x, labels: labels.ids().to_vec() })
}
