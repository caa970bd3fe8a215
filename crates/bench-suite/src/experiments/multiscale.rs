//! Regression on signals with detail at many scales (Donoho and Johnstone, 1994).

use std::f64::consts::PI;

use anyhow::{Context as _, Result};
use kdict_pipeline::Auto;
use kernel_core::linalg::{Cholesky, product};
use kernel_core::random::stream;
use kernel_core::{
    Columns, DMatrix, Gaussian, Grid, Wavelet, WaveletKernel, cross_gram, gram, parallel,
};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::{Context, Experiment, Group, Section};

pub const MULTISCALE: Experiment = Experiment {
    name: "multiscale",
    title: "Signals of many scales",
    group: Group::Mkpca,
    needs: &[],
    optional: &[],
    by_default: true,
    run,
};

const POINTS: usize = 1000;
const TESTED: usize = 4000;
const NOISE: f64 = 0.2;
const PLACES: [f64; 11] = [0.1, 0.13, 0.15, 0.23, 0.25, 0.4, 0.44, 0.65, 0.76, 0.78, 0.81];
const STEPS: [f64; 11] = [4.0, -5.0, 3.0, -4.0, 5.0, -4.2, 2.1, 4.3, -3.1, 2.1, -4.2];
const HEIGHTS: [f64; 11] = [4.0, 5.0, 3.0, 4.0, 5.0, 4.2, 2.1, 4.3, 3.1, 5.1, 4.2];
const WIDTHS: [f64; 11] = [0.005, 0.005, 0.006, 0.01, 0.01, 0.03, 0.01, 0.01, 0.005, 0.008, 0.005];

type Signal = fn(f64) -> f64;

const SIGNALS: [(&str, Signal); 4] = [
    ("Blocks", |t| (0..11).filter(|&at| t > PLACES[at]).map(|at| STEPS[at]).sum()),
    ("Bumps", |t| {
        (0..11).map(|at| HEIGHTS[at] * (1.0 + (t - PLACES[at]).abs() / WIDTHS[at]).powi(-4)).sum()
    }),
    ("HeaviSine", |t| 4.0 * (4.0 * PI * t).sin() - (t - 0.3).signum() - (0.72 - t).signum()),
    ("Doppler", |t| (t * (1.0 - t)).sqrt() * (2.1 * PI / (t + 0.05)).sin()),
];

fn run(context: &Context) -> Result<Section> {
    let grid = DMatrix::from_fn(1, TESTED, |_, at| (at as f64 + 0.5) / TESTED as f64);
    let levels = WaveletKernel { grid: Grid::Averaged, ..WaveletKernel::new(Wavelet::haar()) };
    let (mut lines, mut logarithms) = (Vec::new(), [0.0; 2]);
    let bar = context.progress("multiscale", SIGNALS.len() * context.draws());
    for (name, signal) in SIGNALS {
        let deviation = grid.map(signal).variance().sqrt();
        let (truth, mut errors) = (grid.map(signal) / deviation, [0.0; 3]);
        for seed in bar.wrap_iter(0..context.draws() as u64) {
            let mut random = stream(seed, 0);
            let x = DMatrix::from_fn(1, POINTS, |_, _| random.random::<f64>());
            let y =
                x.map(|t| signal(t) / deviation + NOISE * random.sample::<f64, _>(StandardNormal));
            let ours =
                |auto: Auto| auto.seed(seed).regress(&x, y.as_slice())?.predictor.values(&grid);
            let found = [
                gaussian(&x, &y, &grid)?,
                ours(Auto::new(levels.clone()))?,
                ours(Auto::default())?,
            ];
            for (error, found) in errors.iter_mut().zip(found) {
                let misses = DMatrix::from_vec(1, TESTED, found) - &truth;
                *error += misses.norm() / (TESTED as f64).sqrt() / context.draws() as f64;
            }
        }
        (0..2).for_each(|at| logarithms[at] += (errors[at + 1] / errors[0]).ln());
        lines.push(
            [name.to_owned()].into_iter().chain(errors.map(|it| format!("{it:.3}"))).collect(),
        );
    }
    let [levels, default] =
        logarithms.map(|it| format!("{:.3}", (it / SIGNALS.len() as f64).exp()));
    lines.push(vec!["Ratio, as a geometric mean".into(), "1".into(), levels, default]);

    let mut section = Section::default();
    section.text(format!(
        "Donoho and Johnstone's signals at unit deviation, from {POINTS} random points with noise \
         of deviation {NOISE}. Each figure is the RMSE against the true signal, as the mean of {} \
         draws. The Gaussian kernel has the width and ridge of the best marginal likelihood.",
        context.draws()
    ));
    section.table(
        &["Signal", "Gaussian, best width", "Haar levels alone", "Default regressor"],
        lines,
    );
    Ok(section)
}

/// Kernel ridge regression's values at `new`, under the likeliest of 20 widths and 5 ridges.
fn gaussian(x: &DMatrix<f64>, y: &DMatrix<f64>, new: &DMatrix<f64>) -> Result<Vec<f64>> {
    let centred = y.transpose().add_scalar(-y.mean());
    let fit = |index: i32| {
        let kernel = Gaussian::with_width(0.5_f64.powi(index / 5));
        let mut matrix = gram(&kernel, x).ok()?;
        (0..POINTS).for_each(|at| matrix[(at, at)] += 0.003 * 3.0_f64.powi(index % 5));
        let (factor, mut weights) = (Cholesky::new(matrix).ok()?, centred.clone());
        factor.solve(&mut weights);
        let volume = 2.0 * factor.lower().diagonal().map(f64::ln).sum();
        Some((POINTS as f64 * weights.dot(&centred).ln() + volume, kernel, weights))
    };
    let best = parallel::map(0..100, fit).into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0));
    let (_, kernel, weights) = best.context("no width could be fitted")?;
    Ok(product(weights.t(), &cross_gram(&kernel, x, new)?).add_scalar(y.mean()).data.into())
}
