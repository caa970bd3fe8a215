//! Line and scatter charts, as panels of one SVG drawing.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

/// The size that leaves a square inside the axes.
const PANEL: (u32, u32) = (440, 450);
const LEGEND_HEIGHT: u32 = 30;
const FONT: &str = "sans-serif";

fn colours() -> impl Iterator<Item = RGBAColor> {
    (0..10).map(|class| kdict_io::class_colour(class, 10)).cycle()
}

/// Points of one colour.
pub type Series = Vec<(f64, f64)>;

/// One chart.
pub struct Panel {
    /// What stands above it.
    pub title: String,
    /// The titles of the horizontal and the vertical axis.
    pub axes: [&'static str; 2],
    /// A series for each name in the legend.
    pub series: Vec<Series>,
    /// Whether lines join each series' points.
    pub joined: bool,
}

/// Draws `panels`, two to a row, above one `legend` that names their series.
pub fn panels(panels: &[Panel], legend: &[&str]) -> Result<String> {
    let (rows, columns) = (panels.len().div_ceil(2), panels.len().min(2));
    let (width, height) = (PANEL.0 * columns as u32, PANEL.1 * rows as u32);
    let mut svg = String::new();
    {
        let size = (width, height + LEGEND_HEIGHT);
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        root.fill(&WHITE)?;
        let (charts, below) = root.split_vertically(height);
        for (area, panel) in charts.split_evenly((rows, columns)).iter().zip(panels) {
            draw(area, panel)?;
        }
        let places = below.margin(0, 0, 60, 20).split_evenly((1, legend.len()));
        for ((place, &name), colour) in places.iter().zip(legend).zip(colours()) {
            place.draw(&Circle::new((6, 12), 6, colour.filled()))?;
            place.draw(&Text::new(name, (18, 6), (FONT, 16)))?;
        }
        root.present()?;
    }
    Ok(svg)
}

fn draw(area: &DrawingArea<SVGBackend, Shift>, panel: &Panel) -> Result<()> {
    let points = || panel.series.iter().flatten();
    let mut chart = ChartBuilder::on(area)
        .caption(&panel.title, (FONT, 18))
        .margin(12)
        .x_label_area_size(42)
        .y_label_area_size(54)
        .build_cartesian_2d(span(points().map(|it| it.0)), span(points().map(|it| it.1)))?;
    // Ticks are sums of steps, so they need rounding; adding zero drops the sign of −0.
    let tick = |value: &f64| ((value * 1e6).round() / 1e6 + 0.0).to_string();
    (chart.configure_mesh())
        .x_desc(panel.axes[0])
        .y_desc(panel.axes[1])
        .x_labels(8)
        .y_labels(8)
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .label_style((FONT, 15))
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .draw()?;
    for (series, colour) in panel.series.iter().zip(colours()) {
        if panel.joined {
            chart.draw_series([PathElement::new(series.clone(), colour.stroke_width(2))])?;
        }
        chart.draw_series(series.iter().map(|&point| Circle::new(point, 3, colour.filled())))?;
    }
    Ok(())
}

/// The range of `values`, with a margin.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
        (low.min(value), high.max(value))
    });
    let margin = if high > low { 0.04 * (high - low) } else { 1.0 };
    low - margin..high + margin
}
