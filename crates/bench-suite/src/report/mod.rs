//! The reports of a run: Markdown, HTML, JSON, and the generated parts of the manual.

mod html;
pub mod plot;
mod section;
mod text;

use kernel_core::parallel;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use kdict_io::write_atomic;
pub use section::{Block, Figure, Section};
pub use text::terminal;

use crate::{Experiment, Group};

const TITLE: &str = "kdict: the papers' experiments, measured again";

type Part = (&'static Experiment, Section);

/// Everything that a run measured.
#[derive(Default)]
pub struct Report {
    /// Whether this was a `--full` run.
    pub full: bool,
    /// The experiments that ran.
    pub parts: Vec<Part>,
    /// A line for each thing that did not.
    pub skipped: Vec<String>,
}

impl Report {
    /// Writes `report.md` with its pictures, `report.html` and `results.json` into `folder`.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let mut page = format!("# {TITLE}\n\n{}", text::markdown(&self.introduction()));
        for (group, parts) in self.groups() {
            page += &format!("## {}\n\n", group.title());
            for (Experiment { name, title, .. }, section) in parts {
                page += &format!("### {title} (`{name}`)\n\n{}", text::markdown(section));
            }
        }
        let records: Vec<_> = (self.parts.iter())
            .flat_map(|(experiment, part)| part.rows.iter().map(|row| row.record(experiment.name)))
            .collect();
        self.write_pictures(folder)?;
        write_atomic(folder.join("report.md"), page.as_bytes())?;
        write_atomic(folder.join("report.html"), html::page(self).as_bytes())?;
        write_atomic(folder.join("results.json"), &serde_json::to_vec_pretty(&records)?)?;
        Ok(())
    }

    /// Rewrites each experiment's part of `results.md` in `folder`: what stands between the
    /// comments `begin NAME` and `end NAME`. A part that the page lacks is added at its end.
    pub fn update_docs(&self, folder: &Path) -> Result<()> {
        let path = folder.join("results.md");
        let mut page =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        for (Experiment { name, title, .. }, section) in &self.parts {
            let (begin, end) = (format!("<!-- begin {name} -->"), format!("<!-- end {name} -->"));
            if !page.contains(&begin) {
                page += &format!("\n## {title}\n\n{begin}\n{end}\n");
            }
            let (before, after) = (page.split_once(&begin))
                .and_then(|(before, rest)| Some((before, rest.split_once(&end)?.1)))
                .with_context(|| format!("{} lacks the line {end}", path.display()))?;
            let (body, flag) = (text::markdown(section), if self.full { " --full" } else { "" });
            let origin = format!("From `cargo xtask reproduce {name}{flag}` on {}.", machine());
            page = format!("{before}{begin}\n\n{body}{origin}\n\n{end}{after}");
        }
        self.write_pictures(folder)?;
        Ok(write_atomic(&path, page.as_bytes())?)
    }

    fn write_pictures(&self, folder: &Path) -> Result<()> {
        let images = folder.join("images");
        fs::create_dir_all(&images).with_context(|| format!("cannot make {}", images.display()))?;
        for figure in self.parts.iter().flat_map(|(_, section)| section.pictures()) {
            write_atomic(images.join(&figure.file), &figure.bytes)?;
        }
        Ok(())
    }

    fn groups(&self) -> impl Iterator<Item = (Group, Vec<&Part>)> {
        let parts = |group| self.parts.iter().filter(|(it, _)| it.group == group).collect();
        let groups = Group::ALL.into_iter().map(move |group| (group, parts(group)));
        groups.filter(|(_, parts): &(_, Vec<_>)| !parts.is_empty())
    }

    fn introduction(&self) -> Section {
        let mut section = Section::default();
        let kind = if self.full { "full" } else { "default" };
        let version = env!("CARGO_PKG_VERSION");
        section.text(format!("A {kind} run of kdict {version} on {}.", machine()));
        section.text(
            "Accuracies are the mean ± standard deviation over a row's draws. A row with n draws \
             uses the seeds 0 to n − 1, which fix both the split and the method, and all methods \
             see the same draws. Seconds are for one draw: validation, fitting and prediction. \
             Differences are paired, with Student's 95% interval over the draws, or over the test \
             samples where there is one draw.",
        );
        self.skipped.iter().for_each(|line| section.text(line));
        section
    }
}

/// The processor, the number of threads and the system.
pub fn machine() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let processor = model.map_or(std::env::consts::ARCH, |(_, name)| name.trim());
    format!("{processor}, {} threads, {}", parallel::threads(), std::env::consts::OS)
}
