//! Pictures of a kernel PCA.

use anyhow::Result;
use kdict_io::{Strip, Window, scatter_svg};
use kdict_pipeline::{AnyKernel, Model, Pipeline, rounded};
use kernel_core::DMatrix;

use crate::samples::{Number, Samples};
use crate::terminal::percent;

/// Contours are drawn for at most this many components of a level.
const MOST_CONTOURS: usize = 8;

/// Each level's title, and its components' shares of the variance.
pub fn panels<T: Number>(model: &Model<T>) -> Vec<(String, Vec<f64>)> {
    match model {
        Model::KernelPca(pca) => vec![(pca.kernel().to_string(), pca.explained_variance_ratio())],
        Model::Mkpca(pca) => (pca.levels().iter())
            .map(|it| {
                (AnyKernel::from(it.kernel().clone()).to_string(), it.explained_variance_ratio())
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// A scatter plot for each level, two to a row.
pub fn plot<T: Number>(
    model: &Model<T>,
    scores: &DMatrix<T>,
    samples: &Samples<T>,
) -> Result<String> {
    let (mut plots, mut start) = (Vec::new(), 0);
    for (kernel, ratios) in panels(model).iter().filter(|panel| !panel.1.is_empty()) {
        let axis = |index: usize| format!("pc{} ({})", index + 1, percent(ratios[index]));
        let (x, y) = (axis(0), if ratios.len() > 1 { axis(1) } else { "sample".into() });
        let points = scores.rows(start, ratios.len().min(2)).map(T::wide);
        let title = format!("Kernel PCA: {kernel}");
        plots.push(scatter_svg(&points, samples.file.labels.as_ref(), &title, [&x, &y])?);
        start += ratios.len();
    }
    Ok(if plots.len() == 1 { plots.remove(0) } else { side_by_side(&plots) })
}

/// One picture from several of the same size.
fn side_by_side(plots: &[String]) -> String {
    let side = |name: &str| plots[0].split(name).nth(1)?.split('"').next()?.parse::<u32>().ok();
    let ([width, height], across) = (["width=\"", "height=\""].map(|it| side(it).unwrap_or(0)), 2);
    let place = |(index, plot): (u32, &String)| {
        let (x, y) = (index % across * width, index / across * height);
        format!("<g transform=\"translate({x} {y})\">\n{plot}</g>\n")
    };
    let body: String = (0..).zip(plots).map(place).collect();
    let (width, height) = (across * width, (plots.len() as u32).div_ceil(across) * height);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
    )
}

/// A row of contour plots for each level, from coarse to fine. The samples have two features.
pub fn contours<T: Number>(model: &Pipeline<T>, samples: &Samples<T>) -> Result<String> {
    let is_whole = |&at: &usize| !samples.values.column(at).sum().wide().is_nan();
    let whole = Vec::from_iter((0..samples.values.ncols()).filter(is_whole));
    let points = samples.values.select_columns(&whole).map(T::wide);
    let window = Window::around(&points);
    let values = model.transform(&window.grid().map(T::of))?.map(T::wide);
    let (mut strips, mut start) = (Vec::new(), 0);
    for (at, (_, ratios)) in panels(model.model()).iter().enumerate() {
        let label = match model.model() {
            Model::Mkpca(pca) => format!("Level {}", pca.levels()[at].level()),
            other => other.kernel().name().to_owned(),
        };
        let title = |(number, &ratio)| format!("Component {number}: {}", percent(ratio));
        let titles: Vec<String> = (1..=MOST_CONTOURS).zip(ratios).map(title).collect();
        strips.insert(0, Strip { label, values: values.rows(start, titles.len()).into(), titles });
        start += ratios.len();
    }
    let names = samples.file.layout.feature_titles();
    let [across, up] = [(0, &window.x), (1, &window.y)].map(|(axis, range)| {
        format!("{} from {} to {}", names[axis], rounded(range.start), rounded(range.end))
    });
    Ok(window.draw(&strips, &points, &format!("Across: {across}. Up: {up}."))?)
}
