//! Sections as Markdown, and for the terminal.

use super::{Block, Figure, Section};

/// A section whose pictures are in the folder `images` beside the page.
pub fn markdown(section: &Section) -> String {
    let block = |block: &Block| match block {
        Block::Text(text) => format!("{}\n\n", escape(text)),
        Block::Table(lines) => {
            let mut table: Vec<String> = lines.iter().map(|line| cells(line)).collect();
            table.insert(1, format!("|{}\n", "---|".repeat(lines[0].len())));
            table.concat() + "\n"
        }
        Block::Figures(figures) => {
            let image = |it: &Figure| format!("![{}](images/{})", escape(&it.caption), it.file);
            let captions: Vec<_> = figures.iter().map(|it| escape(&it.caption)).collect();
            let images: Vec<_> = figures.iter().map(image).collect();
            format!("{}\n\n*{}*\n\n", images.join(" "), captions.join(" "))
        }
    };
    section.blocks.iter().map(block).collect()
}

fn cells(line: &[String]) -> String {
    line.iter().map(|cell| format!("| {} ", escape(cell))).collect::<String>() + "|\n"
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if r"\|*<[]".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

/// A section's tables in aligned columns, with the paragraphs that introduce them. The settings
/// are too wide for a terminal, and stay in the reports.
pub fn terminal(section: &Section) -> String {
    let block = |block: &Block| match block {
        Block::Text(text) => format!("{text}\n\n"),
        Block::Table(lines) => {
            let shown = lines[0].iter().take_while(|&title| title != "Settings").count();
            let width = |column: usize| {
                lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0)
            };
            let aligned = |line: &Vec<String>| {
                let cells = (0..shown).map(|at| format!("  {:1$}", line[at], width(at)));
                format!("{}\n", cells.collect::<String>().trim_end())
            };
            lines.iter().map(aligned).collect::<String>() + "\n"
        }
        Block::Figures(figures) => {
            figures.iter().map(|it| format!("  images/{}\n", it.file)).collect::<String>() + "\n"
        }
    };
    section.blocks.iter().map(block).collect()
}
