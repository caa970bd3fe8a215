//! The MKPCA paper's proposed next step: its components as features for a classifier.

use anyhow::Result;
use kernel_core::linalg::product;
use kernel_core::{Columns, DMatrix, Gaussian, Kernel, Linear, WaveletKernel};
use mkpca::{KernelPca, Mkpca};

use super::lineup::{self, Setup};
use crate::methods::Discriminative;
use crate::{Contender, Context, Entry, Experiment, Fitted, Group, Samples, Section, Source};

pub const MKPCA_FEATURES: Experiment = Experiment {
    name: "mkpca-features",
    title: "MKPCA as a feature extractor",
    group: Group::Mkpca,
    needs: &[],
    optional: &[Source::Usps],
    by_default: true,
    run,
};

/// The number of features that every extractor gets.
const FEATURES: usize = 48;

fn run(context: &Context) -> Result<Section> {
    let mut section = Section::default();
    section.text(format!(
        "Each extractor gives {FEATURES} features to the nearest-neighbour rule. mkpca shares them \
         among its four default levels, and mkpca-wide has that many at each. Single levels are \
         counted from the natural level, whose cells are as wide as the median distance. NLDD has \
         the dictionary size of its other table on that data. The wavelet is db4, widths are the \
         defaults, and nothing is tuned."
    ));
    for setup in [lineup::DIGITS, lineup::USPS] {
        if context.data.has(setup.protocol.source) {
            section.append(compare(context, &setup)?);
        }
    }
    Ok(section)
}

fn compare<K>(context: &Context, setup: &Setup<K>) -> Result<Section> {
    let protocol = setup.protocol.pixels();
    let draws = protocol.draws(context)?;
    let pixels = |train: &Samples, _| {
        Ok(nearest_neighbour("all pixels".into(), train.clone(), |x| Ok(x.clone())))
    };
    let entries = [
        Entry::new("mkpca", multi_resolution(FEATURES / 4)),
        Entry::new("mkpca-wide", multi_resolution(FEATURES)),
        Entry::new("kpca", components(|_| Gaussian::default())),
        Entry::new("pca", components(|_| Linear)),
        Entry::new("pixels", pixels),
        Entry::new("nldd-wavelet", Discriminative::new(WaveletKernel::default(), setup.design)),
        Entry::new("nldd-gaussian", Discriminative::new(Gaussian::default(), setup.design)),
    ];
    let mut rows = context.measure_all(&draws, &entries)?;
    for offset in -3..=2 {
        let kernel = move |x: &DMatrix<f64>| {
            WaveletKernel::default().level(WaveletKernel::natural_level(x) + offset)
        };
        let row = context.measure(&draws, &Entry::new("one-level", components(kernel)))?;
        rows.push(row.with_variant(format!("natural level {offset:+}")));
    }

    let mut section = Section::default();
    section.text(format!("Data set {}. {}", protocol.name, protocol.describe()));
    section.results(&rows);
    section.claims([(0, 2), (0, 3), (1, 2), (1, 3), (5, 6)].map(|(a, b)| (&rows[a], &rows[b])));
    Ok(section)
}

/// MKPCA with so many components at `each` default level.
fn multi_resolution(each: usize) -> impl Contender {
    move |train: &Samples, seed| {
        let (model, scores) =
            Mkpca::default().components(each).seed(seed).fit_transform(&train.x)?;
        let levels: Vec<i32> = model.levels().iter().map(|level| level.level()).collect();
        let settings = format!("{each} components at each of levels {levels:?}");
        Ok(nearest_neighbour(settings, train.with_features(scores), move |x| model.transform(x)))
    }
}

/// Kernel PCA with the kernel that `choose` gives for the training samples.
fn components<K: Kernel<f64>>(choose: impl Fn(&DMatrix<f64>) -> K) -> impl Contender {
    move |train: &Samples, seed| {
        let settings = KernelPca::new(choose(&train.x)).components(FEATURES).seed(seed);
        let (model, scores) = settings.fit_transform(&train.x)?;
        let settings = format!("{} components", model.components());
        Ok(nearest_neighbour(settings, train.with_features(scores), move |x| model.transform(x)))
    }
}

/// Gives a sample the label of the `known` one nearest to its `features`.
fn nearest_neighbour(
    settings: String,
    known: Samples,
    features: impl Fn(&DMatrix<f64>) -> kernel_core::Result<DMatrix<f64>> + 'static,
) -> Fitted {
    let half_lengths = known.x.map(|value| value * value / 2.0).row_sum_tr();
    Fitted::new(settings, move |samples| {
        let products = product(known.x.t(), &features(samples)?);
        Ok(products
            .column_iter()
            .map(|column| known.labels[(column - &half_lengths).imax()])
            .collect())
    })
}
