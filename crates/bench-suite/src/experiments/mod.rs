//! The list of experiments.

mod ablation;
mod atoms;
mod beyond;
mod clusters;
pub mod lineup;
mod multiscale;
mod readings;
mod robustness;
mod scale;
mod sphere;
mod tables;
mod wavelet_features;

use anyhow::{Context as _, Result};

use crate::{Context, Data, Section, Source};

/// Every experiment, in the order of the report.
pub const ALL: &[&Experiment] = &[
    &sphere::FIG1,
    &tables::TABLE1,
    &atoms::FIG2,
    &robustness::FIG3,
    &tables::TABLE2,
    &tables::TABLE3,
    &readings::USPS_TEST_SET,
    &readings::WHITENING,
    &ablation::ABLATION,
    &tables::DIGITS,
    &atoms::FIG2_DIGITS,
    &robustness::FIG3_DIGITS,
    &clusters::MKPCA,
    &wavelet_features::MKPCA_FEATURES,
    &multiscale::MULTISCALE,
    &beyond::BEYOND,
    &scale::SCALE,
    &scale::GROWTH,
];

/// A chapter of the report. It keeps the papers' own results apart from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// A table or figure of the NLDD paper, on the paper's data.
    Nldd,
    /// A closer look at NLDD, which the paper does not have.
    Checks,
    /// The NLDD paper's kinds of experiment on the embedded digits.
    Embedded,
    /// The MKPCA paper.
    Mkpca,
    /// What goes past the papers.
    Beyond,
}

impl Group {
    /// In the order of the report.
    pub const ALL: [Self; 5] =
        [Self::Nldd, Self::Checks, Self::Embedded, Self::Mkpca, Self::Beyond];

    /// Its heading.
    pub fn title(self) -> &'static str {
        match self {
            Self::Nldd => "The NLDD paper",
            Self::Checks => "Further checks of NLDD",
            Self::Embedded => "The embedded digits, which the paper does not use",
            Self::Mkpca => "Multi-resolution kernel PCA",
            Self::Beyond => "Beyond the papers",
        }
    }
}

/// Something that `reproduce` can run.
pub struct Experiment {
    /// Its name on the command line.
    pub name: &'static str,
    /// Its heading.
    pub title: &'static str,
    /// Its chapter.
    pub group: Group,
    /// The data without which it is skipped, or refused if it was asked for by name.
    pub needs: &'static [Source],
    /// The data that it uses if it is there.
    pub optional: &'static [Source],
    /// Whether it runs when no experiment is named.
    pub by_default: bool,
    /// Runs it.
    pub run: fn(&Context) -> Result<Section>,
}

impl Experiment {
    /// The experiments of `names` in the report's order, or the default set if there are none.
    pub fn select(names: &[String]) -> Result<Vec<&'static Self>> {
        for name in names {
            ALL.iter().find(|experiment| experiment.name == name).with_context(|| {
                let choices: Vec<_> = ALL.iter().map(|experiment| experiment.name).collect();
                format!("there is no experiment {name:?}; the choices are {}", choices.join(", "))
            })?;
        }
        let wanted = |experiment: &&Self| match names {
            [] => experiment.by_default,
            _ => names.iter().any(|name| name == experiment.name),
        };
        Ok(ALL.iter().copied().filter(wanted).collect())
    }

    /// All the data that it can use.
    pub fn sources(&self) -> impl Iterator<Item = Source> {
        self.needs.iter().chain(self.optional).copied()
    }

    /// The missing data that keeps it from running. A user's copy of AR is always put to use:
    /// with it, an experiment that takes AR runs on whatever is there.
    pub fn lacks(&self, data: &Data) -> Option<Source> {
        let has_ar = self.optional.contains(&Source::Ar) && data.has(Source::Ar);
        self.needs.iter().copied().find(|&source| !data.has(source) && !has_ar)
    }
}
