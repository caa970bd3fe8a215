//! How predicted classes compare with the true ones.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Map, Value, json};

use crate::terminal::columns;

/// With more classes, the text lists the commonest mistakes in place of the matrix.
const MOST_IN_MATRIX: usize = 40;
const MISTAKES_LISTED: usize = 10;

pub struct Confusion {
    pub names: Vec<String>,
    /// The count for each pair of a true and a predicted class that occurs.
    counts: BTreeMap<(usize, usize), usize>,
}

impl Confusion {
    pub fn new(names: &[String]) -> Self {
        Self { names: names.to_vec(), counts: BTreeMap::new() }
    }

    pub fn add(&mut self, truth: usize, predicted: usize) {
        *self.counts.entry((truth, predicted)).or_default() += 1;
    }

    fn count(&self, truth: usize, predicted: usize) -> usize {
        self.counts.get(&(truth, predicted)).copied().unwrap_or(0)
    }

    /// The number of samples that are truly of this class.
    pub fn size(&self, class: usize) -> usize {
        self.counts.range((class, 0)..(class + 1, 0)).map(|(_, count)| count).sum()
    }

    fn recall(&self, class: usize) -> Option<f64> {
        let size = self.size(class);
        (size > 0).then(|| self.count(class, class) as f64 / size as f64)
    }

    /// The number of samples that were labelled correctly, and of all samples.
    fn tally(&self) -> (usize, usize) {
        let correct = (0..self.names.len()).map(|class| self.count(class, class)).sum();
        (correct, self.counts.values().sum())
    }

    fn balanced_accuracy(&self) -> f64 {
        let recalls: Vec<f64> = (0..self.names.len()).filter_map(|it| self.recall(it)).collect();
        recalls.iter().sum::<f64>() / recalls.len() as f64
    }

    fn row(&self, truth: usize) -> impl Iterator<Item = usize> {
        (0..self.names.len()).map(move |predicted| self.count(truth, predicted))
    }

    pub fn to_json(&self) -> Value {
        let (correct, samples) = self.tally();
        let classes = 0..self.names.len();
        let recall = |class: usize| (self.names[class].clone(), json!(self.recall(class)));
        json!({
            "accuracy": correct as f64 / samples as f64,
            "balanced_accuracy": self.balanced_accuracy(),
            "samples": samples,
            "classes": self.names,
            "recall": classes.clone().map(recall).collect::<Map<_, _>>(),
            "confusion": classes.map(|truth| self.row(truth).collect()).collect::<Vec<Vec<_>>>(),
        })
    }

    fn matrix(&self) -> String {
        let mut rows = vec![[&[String::new()], &self.names[..]].concat()];
        for (truth, name) in self.names.iter().enumerate() {
            let counts = self.row(truth).map(|count| count.to_string());
            rows.push(std::iter::once(name.clone()).chain(counts).collect());
        }
        format!("confusion matrix (rows: true, columns: predicted)\n{}", columns(&rows, 1))
    }

    fn mistakes(&self) -> String {
        let mut wrong: Vec<_> = self.counts.iter().filter(|(pair, _)| pair.0 != pair.1).collect();
        wrong.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let mut rows = vec![["true", "predicted", "samples"].map(String::from).to_vec()];
        for (&(truth, predicted), count) in wrong.into_iter().take(MISTAKES_LISTED) {
            let [truth, predicted] = [truth, predicted].map(|class| self.names[class].clone());
            rows.push(vec![truth, predicted, count.to_string()]);
        }
        format!("commonest mistakes (--json has the confusion matrix)\n{}", columns(&rows, 2))
    }
}

impl fmt::Display for Confusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (correct, samples) = self.tally();
        let accuracy = correct as f64 / samples as f64;
        writeln!(f, "accuracy           {accuracy:.4}  ({correct} of {samples})")?;
        writeln!(f, "balanced accuracy  {:.4}", self.balanced_accuracy())?;
        let mut rows = vec![["class", "samples", "recall"].map(String::from).to_vec()];
        for (class, name) in self.names.iter().enumerate() {
            let recall = self.recall(class).map_or("-".into(), |recall| format!("{recall:.4}"));
            rows.push(vec![name.clone(), self.size(class).to_string(), recall]);
        }
        let small = self.names.len() <= MOST_IN_MATRIX;
        write!(
            f,
            "\n{}\n\n{}",
            columns(&rows, 1),
            if small { self.matrix() } else { self.mistakes() }
        )
    }
}
