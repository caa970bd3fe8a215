//! Scatter plots.

use crate::error::{Result, bail, shortened};
use crate::escape::printable;
use crate::labels::Labels;
use nalgebra::DMatrix;
use plotters::coord::Shift;
use plotters::prelude::*;
use std::ops::Range;

const PLOT: (u32, u32) = (720, 600);
/// Browsers struggle with more circles than this.
const MOST_POINTS: usize = 20_000;
const LEGEND_ROWS: usize = 25;
const LEGEND_ENTRIES: usize = 2 * LEGEND_ROWS;
const FONT: &str = "sans-serif";
const PALETTE: [RGBColor; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 140, 0),
    RGBColor(0, 158, 115),
    RGBColor(205, 45, 45),
    RGBColor(135, 85, 190),
    RGBColor(125, 80, 50),
    RGBColor(230, 120, 185),
    RGBColor(70, 70, 70),
    RGBColor(170, 180, 30),
    RGBColor(86, 190, 233),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Plots the first two rows of `scores` as SVG, with a colour for each class. A single row is
/// plotted against the samples' numbers. `axes` are the titles of x and y.
///
/// Past 20,000 samples an even spread of that many is drawn, and the title says so.
///
/// # Errors
/// If there are no scores, one is not finite, or there is not one label for each sample.
pub fn scatter_svg(
    scores: &DMatrix<f64>,
    labels: Option<&Labels>,
    title: &str,
    axes: [&str; 2],
) -> Result<String> {
    let count = scores.ncols();
    check_drawable(scores.as_slice())?;
    if let Some(labels) = labels.filter(|labels| labels.ids().len() != count) {
        bail!(Mismatch, "there are {count} samples to plot, but {} labels", labels.ids().len());
    }
    // Shuffle by multiples of the golden ratio. A fixed step could miss classes that alternate, and
    // in a sorted file the last class would be drawn over all the others.
    let mut samples: Vec<usize> = (0..count).collect();
    samples.sort_by_key(|&sample| (sample as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    samples.truncate(MOST_POINTS);
    let point = |&sample: &usize| {
        let y = if scores.nrows() > 1 { scores[(1, sample)] } else { (sample + 1) as f64 };
        ((scores[(0, sample)], y), labels.map_or(0, |labels| labels.ids()[sample]))
    };
    let points: Vec<_> = samples.iter().map(point).collect();
    let title = match count > MOST_POINTS {
        true => format!("{title} ({MOST_POINTS} of {count} samples)"),
        false => title.to_owned(),
    };

    let names = labels.map_or(&[][..], Labels::names);
    let mut legend: Vec<_> =
        names.iter().take(LEGEND_ENTRIES).map(|name| shortened(&printable(name), 28)).collect();
    if names.len() > LEGEND_ENTRIES {
        legend[LEGEND_ENTRIES - 1] = format!("and {} more", names.len() - LEGEND_ENTRIES + 1);
    }
    let text_width =
        |text: &String| text.chars().map(|c| if c.is_ascii() { 9 } else { 14 }).sum::<u32>();
    let column_width = 36 + legend.iter().map(text_width).max().unwrap_or(0);
    let width = PLOT.0 + column_width * legend.len().div_ceil(LEGEND_ROWS) as u32;

    draw_svg(width, |root| {
        let (plot, side) = root.split_horizontally(PLOT.0);
        draw_plot(&plot, &points, names.len(), None, &title, axes)?;
        draw_legend(&side, &legend, names.len(), column_width as i32)
    })
}

/// The line on which a perfect model's points would lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guide {
    /// y = 0, for residuals.
    Zero,
    /// y = x from 0 to 1, for a calibration curve. The points are joined.
    Diagonal,
}

/// Plots points (x, y) as SVG, over a guiding line. `axes` are the titles of x and y.
///
/// # Errors
/// If there are no points, or one is not finite.
pub fn guided_svg(
    points: &[(f64, f64)],
    guide: Guide,
    title: &str,
    axes: [&str; 2],
) -> Result<String> {
    check_drawable(&Vec::from_iter(points.iter().flat_map(|&(x, y)| [x, y])))?;
    let points: Vec<_> = points.iter().map(|&point| (point, 0)).collect();
    draw_svg(PLOT.0, |root| draw_plot(root, &points, 1, Some(guide), title, axes))
}

fn check_drawable(values: &[f64]) -> Result<()> {
    if values.is_empty() || values.iter().any(|value| value.is_nan() || value.abs() > 1e150) {
        bail!(Malformed, "the scores to plot must be finite numbers, and there must be some");
    }
    Ok(())
}

fn draw_svg(width: u32, draw: impl FnOnce(&Area) -> Drawn) -> Result<String> {
    let mut svg = String::new();
    let root = SVGBackend::with_string(&mut svg, (width, PLOT.1)).into_drawing_area();
    let drawn = root.fill(&WHITE).and_then(|()| draw(&root)).and_then(|()| root.present());
    drawn.map_err(std::io::Error::other)?;
    drop(root);
    Ok(svg)
}

fn draw_plot(
    area: &Area,
    points: &[((f64, f64), usize)],
    classes: usize,
    guide: Option<Guide>,
    title: &str,
    axes: [&str; 2],
) -> Drawn {
    let places = points.iter().map(|point| point.0);
    let line = match guide {
        None => Vec::new(),
        Some(Guide::Diagonal) => vec![(0.0, 0.0), (1.0, 1.0)],
        Some(Guide::Zero) => {
            let Range { start, end } = span(places.clone().map(|place| place.0));
            vec![(start, 0.0), (end, 0.0)]
        }
    };
    let all = places.clone().chain(line.clone());
    let (x, y) = (span(all.clone().map(|place| place.0)), span(all.map(|place| place.1)));
    let (x_ticks, y_ticks) = (tick_format(&x), tick_format(&y));
    let mut chart = ChartBuilder::on(area)
        .caption(printable(title), (FONT, 22))
        .margin(16)
        .margin_right(24)
        .x_label_area_size(48)
        .y_label_area_size(76)
        .build_cartesian_2d(x, y)?;
    chart
        .configure_mesh()
        .x_desc(printable(axes[0]))
        .y_desc(printable(axes[1]))
        .x_label_formatter(&x_ticks)
        .y_label_formatter(&y_ticks)
        .label_style((FONT, 15))
        .axis_desc_style((FONT, 18))
        .max_light_lines(0)
        .bold_line_style(RGBColor(232, 232, 232))
        .draw()?;
    chart.draw_series(guide.map(|_| PathElement::new(line, PALETTE[7])))?;
    let mut radius = if points.len() > 3000 { 2 } else { 3 };
    if guide == Some(Guide::Diagonal) {
        chart
            .draw_series([PathElement::new(Vec::from_iter(places), PALETTE[0].stroke_width(2))])?;
        radius = 6;
    }
    let dot =
        |&(at, class)| Circle::new(at, radius, class_colour(class, classes).mix(0.75).filled());
    chart.draw_series(points.iter().map(dot)).map(drop)
}

fn draw_legend(area: &Area, entries: &[String], classes: usize, column_width: i32) -> Drawn {
    for (class, entry) in entries.iter().enumerate() {
        let (x, y) = (
            8 + (class / LEGEND_ROWS) as i32 * column_width,
            56 + (class % LEGEND_ROWS) as i32 * 20,
        );
        if class + 1 < entries.len() || classes == entries.len() {
            area.draw(&Circle::new((x, y), 5, class_colour(class, classes).filled()))?;
        }
        area.draw(&Text::new(entry.as_str(), (x + 12, y - 5), (FONT, 16)))?;
    }
    Ok(())
}

/// The colour of one of so many `classes`, in every picture.
pub fn class_colour(class: usize, classes: usize) -> RGBAColor {
    if classes <= PALETTE.len() {
        return PALETTE[class].into();
    }
    HSLColor(class as f64 / classes as f64, 0.75, [0.45, 0.28, 0.66][class % 3]).to_rgba()
}

/// The values' range with a margin. It is never so narrow that ticks could not be told apart.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
    let margin = (0.04 * (high - low)).max(1e-6 * high.abs());
    let margin = if margin > 1e-150 { margin } else { 1.0 };
    low - margin..high + margin
}

/// Writes ticks with just the digits that the range needs.
fn tick_format(range: &Range<f64>) -> impl Fn(&f64) -> String + use<> {
    let step = ((range.end - range.start) / 5.0).log10().floor() as i32;
    let size = range.start.abs().max(range.end.abs()).log10().floor() as i32;
    move |&tick| match tick {
        _ if tick.abs() < 10f64.powi(step - 2) => "0".to_owned(),
        _ if (-3..6).contains(&size) => format!("{tick:.0$}", (-step).max(0) as usize),
        _ => format!("{tick:.0$e}", (size - step).max(0) as usize),
    }
}
