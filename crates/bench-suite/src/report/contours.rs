//! Contour plots of functions on a square, as a grid of panels in one SVG drawing.

use std::fmt::Write;
use std::ops::Range;

use anyhow::Result;
use contour::ContourBuilder;
use kdict_io::escape_markup;
use kernel_core::DMatrix;

/// A panel's side, and the room around it, in pixels.
const SIDE: usize = 200;
const GAP: usize = 8;
const TITLE: usize = 22;
const MARGIN: usize = 30;
/// Functions are sampled every so many pixels.
const STEP: usize = 2;
/// Samples along a side. Two rows lie outside each edge, where the contours close out of sight.
const SAMPLES: usize = SIDE / STEP + 4;
const CONTOURS: usize = 12;

/// The part of the plane that every panel shows.
pub struct Window {
    /// From left to right.
    pub x: Range<f64>,
    /// From bottom to top.
    pub y: Range<f64>,
}

/// A row of panels.
pub struct Strip {
    /// What stands to its left.
    pub label: String,
    /// What stands above each panel.
    pub titles: Vec<String>,
    /// A row for each panel, of its function's values at [`Window::grid`].
    pub values: DMatrix<f64>,
}

impl Window {
    /// The points at which functions are to be sampled, as columns.
    pub fn grid(&self) -> DMatrix<f64> {
        let share = |index: usize| (index as f64 - 1.5) * STEP as f64 / SIDE as f64;
        DMatrix::from_fn(2, SAMPLES * SAMPLES, |axis, index| match axis {
            0 => self.x.start + share(index % SAMPLES) * (self.x.end - self.x.start),
            _ => self.y.end - share(index / SAMPLES) * (self.y.end - self.y.start),
        })
    }

    /// Draws `strips` in blue, with `points` in red over every panel.
    pub fn draw(&self, strips: &[Strip], points: &DMatrix<f64>) -> Result<String> {
        let columns = strips.iter().map(|strip| strip.titles.len()).max().unwrap_or(0);
        let (width, height) =
            (MARGIN + columns * (SIDE + GAP), strips.len() * (TITLE + SIDE + GAP));
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
             viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='14' \
             text-anchor='middle'>\n<rect width='100%' height='100%' fill='white'/>\n"
        );
        let dots = self.dots(points)?;
        for (row, strip) in strips.iter().enumerate() {
            let (top, label) = (row * (TITLE + SIDE + GAP) + TITLE, escape_markup(&strip.label));
            let middle = top + SIDE / 2;
            writeln!(
                svg,
                "<text transform='translate(20 {middle}) rotate(-90)' font-weight='bold'>{label}</text>"
            )?;
            for (column, title) in strip.titles.iter().enumerate() {
                let (left, title) = (MARGIN + column * (SIDE + GAP), escape_markup(title));
                let values: Vec<f64> = strip.values.row(column).iter().copied().collect();
                writeln!(svg, "<text x='{}' y='{}'>{title}</text>", left + SIDE / 2, top - 6)?;
                writeln!(
                    svg,
                    "<svg x='{left}' y='{top}' width='{SIDE}' height='{SIDE}' fill='none'>"
                )?;
                writeln!(svg, "{}{dots}", contours(&values)?)?;
                writeln!(svg, "<rect width='{SIDE}' height='{SIDE}' stroke='#555'/></svg>")?;
            }
        }
        Ok(svg + "</svg>\n")
    }

    fn dots(&self, points: &DMatrix<f64>) -> Result<String> {
        let mut path = String::new();
        for point in points.column_iter() {
            let x = (point[0] - self.x.start) / (self.x.end - self.x.start) * SIDE as f64;
            let y = (self.y.end - point[1]) / (self.y.end - self.y.start) * SIDE as f64;
            write!(path, "M{x:.1} {y:.1}h.01")?;
        }
        Ok(format!("<path d='{path}' stroke='#d7191c' stroke-width='3.5' stroke-linecap='round'/>"))
    }
}

/// Evenly spaced contours: solid above zero, and paler and dashed below it.
fn contours(values: &[f64]) -> Result<String> {
    let low = values.iter().copied().fold(f64::INFINITY, f64::min);
    let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let height = |index: usize| low + (high - low) * (index as f64 + 0.5) / CONTOURS as f64;
    let heights: Vec<f64> = (0..CONTOURS).map(height).collect();
    let (origin, step) = (-2.0 * STEP as f64, STEP as f64);
    let builder = ContourBuilder::new(SAMPLES, SAMPLES, true).x_origin(origin).y_origin(origin);

    let mut svg = String::new();
    for line in builder.x_step(step).y_step(step).lines(values, &heights)? {
        let below = line.threshold() < 0.0;
        let style = if below { "'#5b9bd5' stroke-dasharray='3 2'" } else { "'#1746a2'" };
        write!(svg, "<path stroke={style} d='")?;
        for ring in line.geometry() {
            // Every second corner is enough for the eye, and halves the file.
            svg.push('M');
            for corner in ring.coords().step_by(2) {
                write!(svg, "{:.1} {:.1} ", corner.x, corner.y)?;
            }
            svg.push('Z');
        }
        svg.push_str("'/>");
    }
    Ok(svg)
}
