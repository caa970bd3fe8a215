//! A default model.

use serde::{Deserialize, Serialize};

use super::{Scorer, Stage};
use crate::file::parts::{HeldOut, Step, mirror};

#[derive(Serialize, Deserialize)]
pub(crate) struct Mix {
    pub members: Vec<Member>,
    pub output: Output,
    pub recall: Option<Recall>,
    pub steps: Vec<Step>,
    pub validation: Validation,
    pub held_out: HeldOut,
    pub importances: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Member {
    pub name: String,
    pub share: f64,
    pub chain: Vec<Stage>,
    pub expert: Expert,
    pub scale: Scale,
    pub offsets: Vec<f64>,
    pub weight: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Expert {
    Dictionary(Scorer),
    /// Without a matrix of votes, each atom votes for its own class among the `outputs`.
    Trained {
        tensors: String,
        classes: Vec<usize>,
        outputs: usize,
    },
    Wavelets {
        tensors: String,
        features: Vec<Extent>,
        outputs: Vec<Extent>,
        grids: Vec<Grid>,
    },
    Means {
        tensors: String,
    },
    Linear {
        tensors: String,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Output {
    Classes {
        link: Link,
        offsets: Vec<f64>,
        floors: Option<Vec<f64>>,
        costs: Vec<f64>,
        boosts: Vec<f64>,
    },
    Values {
        centre: f64,
        unit: f64,
        intervals: Intervals,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Validation {
    pub samples: usize,
    pub accuracy: Option<f64>,
    pub brier: Option<f64>,
    pub rmse: Option<f64>,
    pub r2: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Grid {
    pub placements: Vec<Placement>,
    /// A character for each cell, which stands that far past `0` as the cell is deep.
    pub depths: String,
}

/// A row's hash, its copies, and the non-zero entries of its mean target.
type Recalled = (u64, f64, Vec<(usize, f64)>);

mirror!(enum Scale = crate::predictor::Scale { Targets, Logits });
mirror!(struct Link = crate::predictor::Link { linear: f64, log: f64, softness: f64 });
mirror!(struct Recall = crate::predictor::Recall { trust: f64, rows: Vec<Recalled> });
mirror!(struct Intervals = crate::predictor::Intervals { intercept: f64, slope: f64, ratios: Vec<f64> });
mirror!(struct Extent = mkpca::Extent { least: f64, most: f64, centre: f64, spread: f64 });
mirror!(struct Placement = mkpca::Placement { shift: f64, scale: f64, delay: u8 });
