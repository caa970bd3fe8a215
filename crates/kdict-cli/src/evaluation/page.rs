//! The page of `--report`. It has no script, and loads nothing.

use anyhow::Result;
use kdict_io::{Guide, escape_markup, guided_svg};
use kdict_pipeline::{Evaluation, ValueScores};

use super::{ByClass, Outcome};
use crate::terminal::percent;

/// The most columns whose importance is drawn.
const MOST_BARS: usize = 30;

pub fn html(outcome: &Outcome) -> Result<String> {
    let mut body = section("Figures", "", &table(&[], &outcome.lines(), "figures", plain));
    body += &match &outcome.evaluation {
        Evaluation::Classes(scores) => classes(&ByClass { scores, names: &outcome.classes })?,
        Evaluation::Values(scores) => residuals(scores)?,
    };
    body += &importance(&outcome.importances);
    let (title, style) = (escape_markup(&outcome.title), include_str!("page.css"));
    Ok(format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>\n{body}</html>\n"
    ))
}

/// `content` is markup, and the rest is text.
fn section(heading: &str, guide: &str, content: &str) -> String {
    let guide =
        if guide.is_empty() { String::new() } else { format!("<p>{}</p>", escape_markup(guide)) };
    format!("<section><h2>{heading}</h2>{guide}\n<div>{content}</div></section>\n")
}

fn plain(_: usize, _: usize) -> String {
    String::new()
}

/// Each row starts with its own heading. `style` gives that of a cell, from its row and column.
fn table(
    headings: &[String],
    rows: &[Vec<String>],
    class: &str,
    style: impl Fn(usize, usize) -> String,
) -> String {
    let heading = |text: &String| format!("<th>{}</th>", escape_markup(text));
    let mut html = format!("<table class=\"{class}\">\n");
    if !headings.is_empty() {
        html += &format!("<tr>{}</tr>\n", String::from_iter(headings.iter().map(heading)));
    }
    for (row, cells) in rows.iter().enumerate() {
        let cell = |(column, text): (usize, &String)| {
            format!("<td style=\"{}\">{}</td>", style(row, column), escape_markup(text))
        };
        let others = String::from_iter(cells[1..].iter().enumerate().map(cell));
        html += &format!("<tr>{}{others}</tr>\n", heading(&cells[0]));
    }
    html + "</table>"
}

fn classes(by_class: &ByClass) -> Result<String> {
    let listed = |rows: &[Vec<String>]| table(&rows[0], &rows[1..], "list", plain);
    let shade = |truth: usize, predicted: usize| {
        let count = by_class.scores.count(truth, predicted);
        let share = count as f64 / by_class.scores.size(truth).max(1) as f64;
        let colour = if truth == predicted { "0 114 178" } else { "205 45 45" };
        match count {
            0 => "color: #999".to_owned(),
            _ => format!("background: rgb({colour} / {:.2})", 0.08 + 0.45 * share),
        }
    };
    let mut html = match by_class.matrix() {
        Some(rows) => section(
            "Confusion matrix",
            "A row for each true class, and a column for each predicted one. The shade is the share of the row.",
            &table(&rows[0], &rows[1..], "matrix", shade),
        ),
        None => section("Commonest mistakes", "", &listed(&by_class.mistakes())),
    };
    html += &section("Classes", "", &listed(&by_class.figures()));
    let bins = by_class.scores.calibration();
    if !bins.is_empty() {
        let points = Vec::from_iter(bins.iter().map(|bin| (bin.probability, bin.frequency)));
        let subject = match by_class.scores.known() {
            2 => format!("\"{}\"", by_class.names[1]),
            _ => "the most probable class".to_owned(),
        };
        let guide = format!(
            "Samples are grouped by the probability that the model gave to {subject}, in steps of \
             a tenth. Probabilities that can be taken at their word lie on the diagonal. A group \
             of few samples strays from it by chance."
        );
        let axes = ["mean probability", "share that were of that class"];
        let total: f64 = bins.iter().map(|bin| bin.weight).sum();
        let mut rows =
            vec![["probability", "came true", "of the samples"].map(String::from).to_vec()];
        rows.extend(
            bins.iter()
                .map(|it| [it.probability, it.frequency, it.weight / total].map(percent).to_vec()),
        );
        let plot = guided_svg(&points, Guide::Diagonal, "", axes)?;
        html += &section("Calibration", &guide, &(plot + &listed(&rows)));
    }
    Ok(html)
}

fn residuals(scores: &ValueScores) -> Result<String> {
    let (points, samples) = (scores.residuals(), scores.samples());
    let mut guide =
        "A point above the line was predicted too low. A good model leaves no pattern.".to_owned();
    if points.len() < samples {
        guide += &format!(" An even spread of {} of the {samples} samples is drawn.", points.len());
    }
    let plot = guided_svg(points, Guide::Zero, "", ["prediction", "true value − prediction"])?;
    Ok(section("Residuals", &guide, &plot))
}

fn importance(ranked: &[(String, f64)]) -> String {
    let Some(&(_, most)) = ranked.first().filter(|first| first.1 > 0.0) else {
        return String::new();
    };
    let row = |(name, share): &(String, f64)| vec![name.clone(), percent(*share), String::new()];
    let rows = Vec::from_iter(ranked.iter().take(MOST_BARS).map(row));
    let length = |row: usize, _| format!("--length: {}", percent(ranked[row].1 / most));
    let mut guide = "Each column's share of how far the answers depend on the columns.".to_owned();
    if rows.len() < ranked.len() {
        guide += &format!(" These are the first {MOST_BARS} of {}.", ranked.len());
    }
    section("Column importance", &guide, &table(&[], &rows, "bars", length))
}
