//! Contour plots of functions on a square, as a grid of panels in one SVG drawing.

use crate::error::{Result, bail};
use crate::escape::escape_markup;
use contour::ContourBuilder;
use nalgebra::DMatrix;
use std::ops::Range;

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
/// More points would hide the contours.
const MOST_DOTS: usize = 1000;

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
    /// The window that shows `points`, which are columns of two values, with a margin.
    pub fn around(points: &DMatrix<f64>) -> Self {
        let [x, y] = [0, 1].map(|axis| {
            let values = || points.column_iter().filter_map(|point| point.get(axis).copied());
            let (low, high) =
                (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
            let margin = if high > low { 0.15 * (high - low) } else { 1.0 + high.abs() };
            low - margin..high + margin
        });
        Self { x, y }
    }

    /// The points at which functions are to be sampled, as columns.
    pub fn grid(&self) -> DMatrix<f64> {
        let share = |index: usize| (index as f64 - 1.5) * STEP as f64 / SIDE as f64;
        DMatrix::from_fn(2, SAMPLES * SAMPLES, |axis, index| match axis {
            0 => self.x.start + share(index % SAMPLES) * (self.x.end - self.x.start),
            _ => self.y.end - share(index / SAMPLES) * (self.y.end - self.y.start),
        })
    }

    /// Draws `strips` in blue, with up to 1,000 of `points` in red over every panel, and a `note`
    /// below unless it is empty.
    ///
    /// # Errors
    /// If a strip's values are not finite, or do not suit its titles and the grid.
    pub fn draw(&self, strips: &[Strip], points: &DMatrix<f64>, note: &str) -> Result<String> {
        let columns = strips.iter().map(|strip| strip.titles.len()).max().unwrap_or(0);
        let bottom = strips.len() * (TITLE + SIDE + GAP);
        let width = (MARGIN + columns * (SIDE + GAP)).max(MARGIN + 8 * note.chars().count());
        let height = bottom + if note.is_empty() { 0 } else { TITLE };
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
             viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='14' \
             text-anchor='middle'>\n<rect width='100%' height='100%' fill='white'/>\n"
        );
        let dots = self.dots(points);
        for (row, Strip { label, titles, values }) in strips.iter().enumerate() {
            if values.shape() != (titles.len(), SAMPLES * SAMPLES) || !values.sum().is_finite() {
                bail!(Mismatch, "contours need a finite value at each point of the grid");
            }
            let (top, label) = (row * (TITLE + SIDE + GAP) + TITLE, escape_markup(label));
            let middle = top + SIDE / 2;
            svg += &format!(
                "<text transform='translate(20 {middle}) rotate(-90)' font-weight='bold'>{label}</text>\n"
            );
            for (column, title) in titles.iter().enumerate() {
                let (left, title) = (MARGIN + column * (SIDE + GAP), escape_markup(title));
                let lines = contours(&Vec::from_iter(values.row(column).iter().copied()))?;
                svg += &format!(
                    "<text x='{}' y='{}'>{title}</text>\n\
                     <svg x='{left}' y='{top}' width='{SIDE}' height='{SIDE}' fill='none'>\n\
                     {lines}{dots}\n<rect width='{SIDE}' height='{SIDE}' stroke='#555'/></svg>\n",
                    left + SIDE / 2,
                    top - 6
                );
            }
        }
        if !note.is_empty() {
            let (y, note) = (bottom + TITLE / 2, escape_markup(note));
            svg += &format!("<text x='{MARGIN}' y='{y}' text-anchor='start'>{note}</text>\n");
        }
        Ok(svg + "</svg>\n")
    }

    fn dots(&self, points: &DMatrix<f64>) -> String {
        let dot = |at: usize| {
            let x = (points[(0, at)] - self.x.start) / (self.x.end - self.x.start) * SIDE as f64;
            let y = (self.y.end - points[(1, at)]) / (self.y.end - self.y.start) * SIDE as f64;
            format!("M{x:.1} {y:.1}h.01")
        };
        let count = if points.nrows() > 1 { points.ncols() } else { 0 };
        // With an even step, a file whose two classes alternate would show only one of them.
        let path: String = (0..count).step_by(count.div_ceil(MOST_DOTS) | 1).map(dot).collect();
        let width = if count > MOST_DOTS / 4 { 2.0 } else { 3.5 };
        format!("<path d='{path}' stroke='#d7191c' stroke-width='{width}' stroke-linecap='round'/>")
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
    for line in
        builder.x_step(step).y_step(step).lines(values, &heights).map_err(std::io::Error::other)?
    {
        let below = line.threshold() < 0.0;
        let style = if below { "'#5b9bd5' stroke-dasharray='3 2'" } else { "'#1746a2'" };
        svg += &format!("<path stroke={style} d='");
        for ring in line.geometry() {
            // Every second corner is enough for the eye, and halves the file.
            svg.push('M');
            for corner in ring.coords().step_by(2) {
                svg += &format!("{:.1} {:.1} ", corner.x, corner.y);
            }
            svg.push('Z');
        }
        svg.push_str("'/>");
    }
    Ok(svg)
}
