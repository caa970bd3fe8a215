//! What an experiment hands back: rows to record, and blocks to show.

use crate::Row;

/// A picture.
#[derive(Clone, Debug)]
pub struct Figure {
    /// Its file's name, unique in the run.
    pub file: String,
    /// What it shows.
    pub caption: String,
    /// Its media type.
    pub media: &'static str,
    /// Its file's content.
    pub bytes: Vec<u8>,
}

impl Figure {
    /// A drawing, to be saved as `name`.svg.
    pub fn svg(name: &str, caption: impl Into<String>, svg: String) -> Self {
        let file = format!("{name}.svg");
        Self { file, caption: caption.into(), media: "image/svg+xml", bytes: svg.into() }
    }

    /// A bitmap, to be saved as `name`.png.
    pub fn png(name: &str, caption: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { file: format!("{name}.png"), caption: caption.into(), media: "image/png", bytes }
    }
}

/// A part of a [`Section`]. All text is plain, and is escaped for each format.
#[derive(Clone, Debug)]
pub enum Block {
    /// A paragraph.
    Text(String),
    /// Lines of cells, of which the first is the header.
    Table(Vec<Vec<String>>),
    /// Pictures side by side.
    Figures(Vec<Figure>),
}

/// One experiment's part of the report.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// What the reports show, in order.
    pub blocks: Vec<Block>,
    /// What goes into `results.json`.
    pub rows: Vec<Row>,
}

impl Section {
    /// Adds a paragraph.
    pub fn text(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Text(text.into()));
    }

    /// Adds a table of any kind. Columns that are blank throughout are left out.
    pub fn table(&mut self, header: &[&str], lines: impl IntoIterator<Item = Vec<String>>) {
        let mut lines: Vec<Vec<String>> = lines.into_iter().collect();
        let used: Vec<usize> = (0..header.len())
            .filter(|&column| lines.iter().any(|line| !line[column].is_empty()))
            .collect();
        if !used.is_empty() {
            lines.insert(0, header.iter().map(|&title| title.into()).collect());
            let keep = |line: &Vec<String>| used.iter().map(|&at| line[at].clone()).collect();
            self.blocks.push(Block::Table(lines.iter().map(keep).collect()));
        }
    }

    /// Adds pictures, side by side.
    pub fn figures(&mut self, figures: impl IntoIterator<Item = Figure>) {
        self.blocks.push(Block::Figures(figures.into_iter().collect()));
    }

    /// Records `rows`, and adds their table.
    pub fn results(&mut self, rows: &[Row]) {
        let number = |value: Option<f64>| value.map_or(String::new(), |it| format!("{it:.2}"));
        let mixed = rows.iter().any(|row| row.dataset != rows[0].dataset);
        let line = |row: &Row| {
            vec![
                if mixed { row.dataset.clone() } else { String::new() },
                row.method.clone(),
                row.variant.clone().unwrap_or_default(),
                number(row.paper),
                row.summary(),
                row.trials.len().to_string(),
                number(row.seconds()),
                row.settings(),
            ]
        };
        let header =
            ["Data", "Method", "Variant", "Paper, %", "Here, %", "Draws", "Seconds", "Settings"];
        self.table(&header, rows.iter().map(line));
        self.rows.extend_from_slice(rows);
    }

    /// Adds a table that tests each claim that the first of two rows beats the second.
    pub fn claims<'a>(&mut self, pairs: impl IntoIterator<Item = (&'a Row, &'a Row)>) {
        let line = |(ours, theirs): (&Row, &Row)| {
            let lead = ours.lead_over(theirs)?;
            let published = ours.paper.zip(theirs.paper);
            let verdict = match ours.coincides_with(theirs) {
                true => "the two coincide: every prediction is the same",
                false => lead.verdict(),
            };
            Some(vec![
                format!("{} beats {}", ours.method, theirs.method),
                published.map_or(String::new(), |(ours, theirs)| format!("{:+.2}", ours - theirs)),
                lead.to_string(),
                verdict.into(),
            ])
        };
        let header = ["Claim", "Paper, points", "Here, points (95% interval)", "Verdict"];
        self.table(&header, pairs.into_iter().filter_map(line));
    }

    /// Adds all of `other`.
    pub fn append(&mut self, other: Self) {
        self.blocks.extend(other.blocks);
        self.rows.extend(other.rows);
    }

    /// Every picture.
    pub fn pictures(&self) -> impl Iterator<Item = &Figure> {
        self.blocks.iter().flat_map(|block| match block {
            Block::Figures(figures) => &figures[..],
            _ => &[],
        })
    }
}
