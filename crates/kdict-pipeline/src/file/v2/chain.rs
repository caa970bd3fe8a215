//! The stages before a model.

use serde::{Deserialize, Serialize};

use crate::file::parts::{Lookup, Oriented, Transform};

#[derive(Serialize, Deserialize)]
#[serde(tag = "stage", rename_all = "kebab-case")]
pub(crate) enum Stage {
    Lookup(Lookup),
    Fill { tensors: String },
    Encode { columns: Vec<Coding> },
    Oriented(Oriented),
    Patches { tensors: String, shape: [usize; 3], floors: [f32; 2], weights: [f32; 3] },
    Steps { tensors: String, steps: Vec<Transform> },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Coding {
    Number {
        curves: Vec<Curve>,
        fill: Vec<f64>,
        flag: bool,
    },
    Category {
        levels: usize,
        slots: Vec<usize>,
        size: f64,
        neutral: Vec<f64>,
        has_gaps: bool,
        effects: Vec<Vec<f64>>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Curve {
    Linear(f64, f64),
    Clipped(f64, f64),
    Knots(Vec<f64>, Vec<f64>),
}
