//! What an experiment runs in: the data, the number of draws, and the clock on each method.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{Contender, Data, Draw, Fitted, Row, Samples, Trial};

/// A method in a table.
pub struct Entry {
    /// The `method` of its row.
    pub name: String,
    /// The method.
    pub method: Box<dyn Contender>,
    /// Its published accuracy.
    pub paper: Option<f64>,
    /// The most draws that it runs.
    pub most_draws: usize,
    /// Whether its models are kept for later experiments of the run. Among entries that set
    /// this, equal names must mean equal methods on any one draw.
    pub kept: bool,
}

impl Entry {
    /// An entry that runs every draw and has no published accuracy.
    pub fn new(name: impl Into<String>, method: impl Contender + 'static) -> Self {
        let method = Box::new(method);
        Self { name: name.into(), method, paper: None, most_draws: usize::MAX, kept: false }
    }

    /// Sets the published accuracy.
    pub fn paper(self, accuracy: f64) -> Self {
        Self { paper: Some(accuracy), ..self }
    }

    /// Limits a slow method to the first `draws`.
    pub fn at_most(self, draws: usize) -> Self {
        Self { most_draws: draws, ..self }
    }
}

/// A model, and the seconds that it took to fit.
type Timed = Rc<(Fitted, f64)>;

/// The state of one run.
pub struct Context {
    /// The data sets.
    pub data: Data,
    /// Whether this is a `--full` run.
    pub full: bool,
    kept: RefCell<HashMap<u64, Timed>>,
}

impl Context {
    /// A run on `data`.
    pub fn new(data: Data, full: bool) -> Self {
        Self { data, full, kept: RefCell::default() }
    }

    /// How many seeded draws a random protocol makes.
    pub fn draws(&self) -> usize {
        if self.full { 10 } else { 3 }
    }

    /// A progress bar on the terminal, which is cleared when dropped.
    pub fn progress(&self, message: impl Into<String>, steps: usize) -> ProgressBar {
        let style = ProgressStyle::with_template("{msg:32} {bar:30} {pos}/{len} {elapsed}");
        let bar = ProgressBar::new(steps as u64)
            .with_style(style.expect("the template is valid"))
            .with_message(message.into())
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        bar
    }

    /// Fits and scores each of `entries` on each of `draws`.
    pub fn measure_all(&self, draws: &[Draw], entries: &[Entry]) -> Result<Vec<Row>> {
        entries.iter().map(|entry| self.measure(draws, entry)).collect()
    }

    /// Fits and scores `entry` on each of `draws`.
    pub fn measure(&self, draws: &[Draw], entry: &Entry) -> Result<Row> {
        self.measure_on(draws, draws.iter().map(|draw| &draw.test), entry)
    }

    /// [`measure`](Self::measure) with other test samples for each draw.
    pub fn measure_on<'a>(
        &self,
        draws: &[Draw],
        tests: impl IntoIterator<Item = &'a Samples>,
        entry: &Entry,
    ) -> Result<Row> {
        let draws = &draws[..draws.len().min(entry.most_draws)];
        let dataset = draws.first().context("there are no draws to measure")?.dataset;
        let mut row = Row::new(dataset, &entry.name, entry.paper);
        let task = format!("{} on {dataset}", entry.name);
        let bar = self.progress(&task, draws.len());
        for (draw, test) in bar.wrap_iter(draws.iter().zip(tests)) {
            let timed = self.fit(draw, entry).with_context(|| format!("cannot fit {task}"))?;
            let ((model, fitting), start) = (&*timed, Instant::now());
            let predicted = model.predict(&test.x)?;
            let seconds = fitting + start.elapsed().as_secs_f64();
            row.trials.push(Trial::new(test, predicted, seconds, model.settings.clone()));
        }
        Ok(row)
    }

    fn fit(&self, draw: &Draw, entry: &Entry) -> Result<Timed> {
        let key = entry.kept.then(|| fingerprint(draw, entry));
        if let Some(timed) = key.and_then(|key| self.kept.borrow().get(&key).cloned()) {
            return Ok(timed);
        }
        let start = Instant::now();
        let model = entry.method.fit(&draw.train, draw.seed)?;
        let timed = Rc::new((model, start.elapsed().as_secs_f64()));
        if let Some(key) = key {
            self.kept.borrow_mut().insert(key, timed.clone());
        }
        Ok(timed)
    }
}

/// A hash of all that fixes a kept model.
fn fingerprint(draw: &Draw, entry: &Entry) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&entry.name, draw.seed, &draw.train.labels).hash(&mut hasher);
    draw.train.x.iter().for_each(|value| hasher.write_u64(value.to_bits()));
    hasher.finish()
}
