//! Fig. 1: classes on a sphere, and how far each dictionary's codes pull them apart.

use std::f64::consts::TAU;

use anyhow::{Context as _, Result};
use kdict::sparse_pursuit::AtomGram;
use kdict::{Classifier, Rule};
use kernel_core::linalg::product;
use kernel_core::random::stream;
use kernel_core::{Columns, DMatrix, Gaussian, Kernel, Linear, gram};
use rand::RngExt;

use crate::methods::{ClassKSvd, Design, Discriminative, Hyperplane, dense};
use crate::report::plot::{self, Panel};
use crate::{Context, Draw, Entry, Experiment, Figure, Fitted, Group, Samples, Section};

pub const FIG1: Experiment = Experiment {
    name: "fig1",
    title: "Fig. 1: classes on a sphere",
    group: Group::Nldd,
    needs: &[],
    optional: &[],
    by_default: true,
    run,
};

const CLASSES: [&str; 3] = ["class 1", "class 2", "class 3"];
/// The training points of a class; as many test.
const POINTS: usize = 150;
const WIDTH: f64 = 0.2;
const DESIGN: Design = Design { atoms: 30, sparsity: 3, rule: Rule::Joint { eta: 0.5 } };
const COST: f64 = 10.0;

/// From points to their heights over each class's hyperplane, a row for each class.
type Heights = Box<dyn Fn(&DMatrix<f64>) -> Result<DMatrix<f64>>>;
type Learn = fn(&Samples, u64) -> Result<Heights>;

/// Each panel's method, title and dictionary.
const METHODS: [(&str, &str, Learn); 3] = [
    ("ksvd", "(b) K-SVD codes", |train, seed| {
        separate(ClassKSvd { kernel: Linear, design: DESIGN }.learn(train, seed)?, train)
    }),
    ("kernel-ksvd", "(c) Kernel K-SVD codes", |train, seed| {
        let method = ClassKSvd { kernel: Gaussian::with_width(WIDTH), design: DESIGN };
        separate(method.learn(train, seed)?, train)
    }),
    ("nldd", "(d) NLDD codes", |train, seed| {
        let method = Discriminative::new(Gaussian::with_width(WIDTH), DESIGN);
        separate(method.learn(train, seed)?, train)
    }),
];

fn run(context: &Context) -> Result<Section> {
    let draw = |seed| Draw::new("sphere", seed, sphere(seed).draw(POINTS, POINTS, seed), &[]);
    let draws = (0..context.draws() as u64).map(draw).collect::<Result<Vec<_>>>()?;
    let Draw { train, test, seed, .. } = &draws[0];
    let scatter = |title: &str, axes, values: &DMatrix<f64>| {
        let points = |members: &Vec<usize>| {
            members.iter().map(|&at| (values[(0, at)], values[(1, at)])).collect()
        };
        let series = test.members().iter().map(points).collect();
        Panel { title: title.into(), axes, series, joined: false }
    };

    let mut panels = vec![scatter("(a) The sphere, seen along z", ["x", "y"], &test.x)];
    let mut rows = Vec::new();
    for (name, title, learn) in METHODS {
        let axes = ["Height over class 1's hyperplane", "Height over class 2's hyperplane"];
        panels.push(scatter(title, axes, &learn(train, *seed)?(&test.x)?));
        let method = move |train: &Samples, seed: u64| {
            let heights = learn(train, seed)?;
            Ok(Fitted::new("", move |points| {
                Ok(heights(points)?.column_iter().map(|heights| heights.imax()).collect())
            }))
        };
        rows.push(context.measure(&draws, &Entry::new(name, method))?);
    }

    let mut section = Section::default();
    let Design { atoms, sparsity, .. } = DESIGN;
    section.text(format!(
        "Three classes take turns in six bands around the unit sphere, so no plane separates them. \
         {POINTS} points of each train, and {POINTS} test. Each dictionary has {atoms} atoms a \
         class, a code has {sparsity} of all the atoms, and the kernel is exp(−‖x − y‖² / {WIDTH}). \
         A linear SVM with C {COST} parts each class's codes from the rest, and the highest wins."
    ));
    let caption = "The test points of seed 0, and their codes projected on the SVM hyperplanes.";
    section.figures([Figure::svg("fig1", caption, plot::panels(&panels, &CLASSES)?)]);
    section.results(&rows);
    section.claims([(&rows[1], &rows[0]), (&rows[2], &rows[1])]);
    Ok(section)
}

/// Points on six bands of equal area about the y axis. A band fills the middle half of its share.
fn sphere(seed: u64) -> Samples {
    let (mut random, bands) = (stream(seed, 1), 2 * CLASSES.len());
    let (mut coordinates, mut labels) = (Vec::new(), Vec::new());
    for band in (0..bands).cycle().take(bands * POINTS) {
        let y = 2.0 * (band as f64 + random.random_range(0.25..0.75)) / bands as f64 - 1.0;
        let (radius, angle) = ((1.0 - y * y).sqrt(), random.random_range(0.0..TAU));
        coordinates.extend([radius * angle.cos(), y, radius * angle.sin()]);
        labels.push(band % CLASSES.len());
    }
    Samples { x: DMatrix::from_vec(3, labels.len(), coordinates), labels }
}

/// Fits a hyperplane between each class's training codes and the others.
fn separate<K: Kernel<f64>>(model: Classifier<f64, K>, train: &Samples) -> Result<Heights> {
    let atoms = AtomGram::new(&model.dictionary().gram()?)?;
    let pursuit = model.scorer().head().pursuit().context("the rule codes nothing")?;
    let encode = move |points: &DMatrix<f64>| -> Result<DMatrix<f64>> {
        let codes = model.dictionary().encode(&pursuit, &atoms, points)?;
        Ok(dense(&codes, atoms.count()))
    };
    let codes = encode(&train.x)?;
    let products = gram(&Linear, &codes)?;
    let plane = |class| {
        let own: Vec<bool> = train.labels.iter().map(|&label| label == class).collect();
        Hyperplane::fit(&products, &own, COST)
    };
    let planes = (0..CLASSES.len()).map(plane).collect::<Result<Vec<_>>>()?;
    let weights = DMatrix::from_fn(codes.ncols(), planes.len(), |at, it| planes[it].weights[at]);
    let normals = product(&codes, &weights);
    Ok(Box::new(move |points| {
        let heights = product(normals.t(), &encode(points)?);
        Ok(heights.map_with_location(|class, _, height| height + planes[class].bias))
    }))
}
