//! The MKPCA paper's two figures: components of three clusters in the plane.

use anyhow::Result;
use kdict_io::{Strip, Window};
use kernel_core::random::stream;
use kernel_core::{DMatrix, Gaussian, Kernel, Wavelet};
use mkpca::{KernelPca, KernelPcaModel, Mkpca};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::{Context, Experiment, Figure, Group, Section};

pub const MKPCA: Experiment = Experiment {
    name: "mkpca",
    title: "Figs. 1 and 2: three clusters at four resolutions",
    group: Group::Mkpca,
    needs: &[],
    optional: &[],
    by_default: true,
    run,
};

const CENTRES: [[f64; 2]; 3] = [[-0.5, -0.2], [0.0, 0.6], [0.5, 0.0]];
const DEVIATION: f64 = 0.1;
const CLUSTER: usize = 30;
const WIDTH: f64 = 0.1;
const COMPONENTS: usize = 4;
const WINDOW: Window = Window { x: -1.0..1.0, y: -0.8..1.2 };

fn run(_: &Context) -> Result<Section> {
    let mut random = stream(0, 0);
    let points = DMatrix::from_fn(2, CENTRES.len() * CLUSTER, |axis, index| {
        CENTRES[index / CLUSTER][axis] + DEVIATION * random.sample::<f64, _>(StandardNormal)
    });
    let gaussian = KernelPca::new(Gaussian::with_width(WIDTH)).components(COMPONENTS);
    let wavelet = Mkpca::new(Wavelet::daubechies(4)?).levels(-2..=1).components(COMPONENTS);

    let (plain, line) = describe("Gaussian".into(), &gaussian.fit(&points)?, &points)?;
    let (mut levels, mut lines) = (Vec::new(), vec![line]);
    for level in wavelet.fit(&points)?.levels().iter().rev() {
        let label = format!("Level {}", level.level()).replace('-', "−");
        let (strip, line) = describe(label, level, &points)?;
        levels.push(strip);
        lines.push(line);
    }

    let mut section = Section::default();
    section.text(format!(
        "Three Gaussian clusters of {CLUSTER} points with deviation {DEVIATION}, in red. The blue \
         contours are those of each component's score, dashed below zero. Each title gives the \
         component's share of the variance. The paper names neither its data nor its kernels, so \
         the figures agree in kind only."
    ));
    let caption = format!("Fig. 1: kernel PCA with exp(−‖x − y‖² / {WIDTH}).");
    section.figures([Figure::svg("mkpca-gaussian", caption, WINDOW.draw(&[plain], &points, "")?)]);
    let caption = "Fig. 2: MKPCA with the normalised db4 kernel, from coarse to fine.";
    section.figures([Figure::svg("mkpca", caption, WINDOW.draw(&levels, &points, "")?)]);
    let header =
        ["Kernel", "Variance in the four components, %", "Of that, inside the clusters, %"];
    section.table(&header, lines);
    Ok(section)
}

/// A model's panels, and its line in the table.
fn describe(
    label: String,
    model: &KernelPcaModel<f64, impl Kernel<f64>>,
    points: &DMatrix<f64>,
) -> Result<(Strip, Vec<String>)> {
    let percent = |share: f64| format!("{:.1}", 100.0 * share);
    let shares = model.explained_variance_ratio();
    let title = |(number, &share)| format!("Component {number}: {}%", percent(share));
    let titles = (1..).zip(&shares).map(title).collect();

    let scores = model.transform(points)?;
    let centre = |cluster: usize| scores.columns(cluster * CLUSTER, CLUSTER).column_mean();
    let between: f64 = (0..CENTRES.len()).map(|cluster| centre(cluster).norm_squared()).sum();
    let inside = 1.0 - CLUSTER as f64 * between / scores.norm_squared();
    let line = vec![label.clone(), percent(shares.iter().sum()), percent(inside)];
    Ok((Strip { label, titles, values: model.transform(&WINDOW.grid())? }, line))
}
