//! How each experiment splits and prepares its data. Every method gets the same draws.

use anyhow::Result;
use kernel_core::DMatrix;
use kernel_core::preprocess::{Preprocessor, Step};

use crate::{Context, Images, Samples, Source, Split};

const UNIT: &[Step] = &[Step::UnitLength];
const WHITENED: &[Step] = &[
    Step::UnitLength,
    Step::Pca { components: 300, whiten: true, centre: true },
    Step::UnitLength,
];
const PROJECTED: &[Step] = &[
    Step::UnitLength,
    Step::Pca { components: 300, whiten: false, centre: false },
    Step::UnitLength,
];

/// A way to split and prepare a data set.
#[derive(Clone, Copy)]
pub struct Protocol {
    /// The `dataset` of its rows.
    pub name: &'static str,
    /// Its data set.
    pub source: Source,
    /// The split in a sentence.
    pub about: &'static str,
    /// Splits the images, given a seed.
    pub split: fn(&Images, u64) -> Split,
    /// Whether the split ignores the seed, so that one draw is all there is.
    pub fixed: bool,
    /// The preparation, which is fitted to each draw's training samples.
    pub steps: &'static [Step],
}

/// One seeded split, prepared.
pub struct Draw {
    /// The name of its protocol.
    pub dataset: &'static str,
    /// The seed of the split, and of every method that is fitted to it.
    pub seed: u64,
    /// The prepared training samples.
    pub train: Samples,
    /// The prepared test samples.
    pub test: Samples,
    /// The fitted preparation.
    pub preparation: Preprocessor<f64>,
}

impl Protocol {
    /// The embedded digits, after the pattern of Table 1.
    pub const DIGITS: Self = Self {
        name: "digits",
        source: Source::Digits,
        about: "100 training images of each digit are drawn from the 1,797, and the rest test.",
        split: |images, seed| images.train.draw(100, usize::MAX, seed),
        fixed: false,
        steps: UNIT,
    };

    /// Table 1.
    pub const USPS: Self = Self {
        name: "usps",
        source: Source::Usps,
        about: "200 training and 100 test images of each digit are drawn from the 7,291 of the \
                official training set.",
        split: |images, seed| images.train.draw(200, 100, seed),
        fixed: false,
        steps: UNIT,
    };

    /// The official split of USPS.
    pub const USPS_FULL: Self = Self {
        name: "usps-full",
        about: "The official 7,291 images train, and the official 2,007 test.",
        split: official,
        fixed: true,
        ..Self::USPS
    };

    /// Table 2, second row.
    pub const YALE_B: Self = Self {
        name: "yale-b",
        source: Source::YaleB,
        about: "20 training images of each of the 38 people are drawn, and the rest test.",
        split: |images, seed| images.train.draw(20, usize::MAX, seed),
        fixed: false,
        steps: WHITENED,
    };

    /// Table 2, first row.
    pub const AR: Self = Self {
        name: "ar",
        source: Source::Ar,
        about: "The first sitting of the 100 people trains, and the second tests.",
        split: official,
        fixed: true,
        steps: WHITENED,
    };

    /// Table 3.
    pub const AR_GENDER: Self = Self {
        about: "Both sittings of the first 25 men and 25 women train, and the other 50 people test.",
        split: by_gender,
        steps: PROJECTED,
        ..Self::AR
    };

    /// The official split of Fashion-MNIST.
    pub const FASHION_MNIST: Self = Self {
        name: "fashion-mnist",
        source: Source::FashionMnist,
        about: "The official 60,000 images train, and the official 10,000 test.",
        split: official,
        fixed: true,
        steps: &[],
    };

    /// The same splits with no preparation: pixels from 0 to 1.
    pub const fn pixels(self) -> Self {
        Self { steps: &[], ..self }
    }

    /// The draw of one seed.
    pub fn draw(&self, context: &Context, seed: u64) -> Result<Draw> {
        let images = context.data.load(self.source)?;
        Draw::new(self.name, seed, (self.split)(&images, seed), self.steps)
    }

    /// The draws of this run.
    pub fn draws(&self, context: &Context) -> Result<Vec<Draw>> {
        let count = if self.fixed { 1 } else { context.draws() };
        (0..count as u64).map(|seed| self.draw(context, seed)).collect()
    }

    /// The split and the preparation in words.
    pub fn describe(&self) -> String {
        let steps = self.steps.iter().map(|step| match *step {
            Step::UnitLength => ", unit length".into(),
            Step::Standardise => ", standardised".into(),
            Step::Pca { components, whiten, centre } => format!(
                ", {components} {}{}principal components",
                if whiten { "whitened " } else { "" },
                if centre { "" } else { "uncentred " },
            ),
        });
        format!("{} Preparation: pixels from 0 to 1{}.", self.about, steps.collect::<String>())
    }
}

impl Draw {
    /// Fits `steps` to the training samples of `split`, and applies them to both sides.
    pub fn new(dataset: &'static str, seed: u64, split: Split, steps: &[Step]) -> Result<Self> {
        let (preparation, x) = Preprocessor::fit(steps, &split.train.x)?;
        let test = split.test.with_features(preparation.transform(&split.test.x)?);
        Ok(Self { dataset, seed, train: split.train.with_features(x), test, preparation })
    }

    /// Prepares other samples as the test samples were.
    pub fn prepare(&self, samples: &Samples) -> Result<Samples> {
        Ok(samples.with_features(self.preparation.transform(&samples.x)?))
    }
}

fn official(images: &Images, _seed: u64) -> Split {
    Split { train: images.train.clone(), test: images.test.clone() }
}

/// People 0 to 49 are men and 50 to 99 women. The first half of each trains.
fn by_gender(Images { train: first, test: second }: &Images, _seed: u64) -> Split {
    let people = [&first.labels[..], &second.labels].concat();
    let pixels = [first.x.as_slice(), second.x.as_slice()].concat();
    let all = Samples {
        x: DMatrix::from_vec(first.x.nrows(), people.len(), pixels),
        labels: people.iter().map(|person| person / 50).collect(),
    };
    let (train, test): (Vec<_>, Vec<_>) = (0..people.len()).partition(|&at| people[at] % 50 < 25);
    Split { train: all.select(&train), test: all.select(&test) }
}
