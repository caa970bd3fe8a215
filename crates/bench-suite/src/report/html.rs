//! The report as one page that needs no other file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kdict_io::escape_markup as escape;

use super::{Block, Figure, Report, Section, TITLE};

pub(super) fn page(report: &Report) -> String {
    let (mut links, mut body) = (String::new(), String::new());
    for (group, parts) in report.groups() {
        body += &format!("<h2>{}</h2>\n", escape(group.title()));
        for (experiment, part) in parts {
            let (name, title) = (experiment.name, escape(experiment.title));
            links += &format!("<a href=\"#{name}\">{name}</a>\n");
            body += &format!("<h3 id=\"{name}\">{title} <code>{name}</code></h3>\n");
            body += &section(part);
        }
    }
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{TITLE}</title>\n<style>\n{}</style>\n<h1>{TITLE}</h1>\n\
         <nav>\n{links}</nav>\n{}{body}</html>\n",
        include_str!("report.css"),
        section(&report.introduction()),
    )
}

fn section(section: &Section) -> String {
    let block = |block: &Block| match block {
        Block::Text(text) => format!("<p>{}</p>\n", escape(text)),
        Block::Table(lines) => {
            let body: String = lines[1..].iter().map(|cells| line("td", cells)).collect();
            format!("<table>\n{}{body}</table>\n", line("th", &lines[0]))
        }
        Block::Figures(figures) => {
            let figures: String = figures.iter().map(figure).collect();
            format!("<div class=\"figures\">\n{figures}</div>\n")
        }
    };
    section.blocks.iter().map(block).collect()
}

fn line(tag: &str, cells: &[String]) -> String {
    let cells = cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(cell)));
    format!("<tr>{}</tr>\n", cells.collect::<String>())
}

fn figure(figure: &Figure) -> String {
    let (caption, content) = (escape(&figure.caption), STANDARD.encode(&figure.bytes));
    format!(
        "<figure><img alt=\"{caption}\" src=\"data:{};base64,{content}\">\
         <figcaption>{caption}</figcaption></figure>\n",
        figure.media
    )
}
