//! A classifier's scores, class by class.

use kdict_pipeline::ClassScores;
use serde_json::{Map, Value, json};

use super::decimals;

/// With more classes, the commonest mistakes are listed in place of the matrix.
const MOST_IN_MATRIX: usize = 40;
const MISTAKES_LISTED: usize = 10;

type Figure = fn(&ClassScores, usize) -> Option<f64>;
/// Each figure's key in JSON, and its heading.
const FIGURES: [(&str, &str, Figure); 3] = [
    ("recall", "recall", ClassScores::recall),
    ("precision", "precision", ClassScores::precision),
    ("f1", "F1", ClassScores::f1),
];

/// Tables are rows of cells, under a row of headings.
pub struct ByClass<'a> {
    pub scores: &'a ClassScores,
    pub names: &'a [String],
}

impl ByClass<'_> {
    pub fn row(&self, truth: usize) -> impl Iterator<Item = usize> {
        (0..self.names.len()).map(move |predicted| self.scores.count(truth, predicted))
    }

    pub fn add_to(&self, json: &mut Map<String, Value>) {
        let classes = 0..self.names.len();
        for (key, _, figure) in FIGURES {
            let entry =
                |class: usize| (self.names[class].clone(), json!(figure(self.scores, class)));
            json.insert(key.into(), classes.clone().map(entry).collect());
        }
        json.insert("classes".into(), json!(self.names));
        let confusion = classes.map(|truth| Value::from_iter(self.row(truth)));
        json.insert("confusion".into(), confusion.collect());
    }

    pub fn figures(&self) -> Vec<Vec<String>> {
        let headings = ["class", "samples"].into_iter().chain(FIGURES.map(|figure| figure.1));
        let row = |(class, name): (usize, &String)| {
            let figures = FIGURES.map(|(.., figure)| decimals(figure(self.scores, class)));
            [name.clone(), self.scores.size(class).to_string()].into_iter().chain(figures).collect()
        };
        let rows = self.names.iter().enumerate().map(row);
        std::iter::once(headings.map(String::from).collect()).chain(rows).collect()
    }

    /// The confusion matrix, unless it is too large to read.
    pub fn matrix(&self) -> Option<Vec<Vec<String>>> {
        let row = |(truth, name): (usize, &String)| {
            let counts = self.row(truth).map(|count| count.to_string());
            std::iter::once(name.clone()).chain(counts).collect()
        };
        let headings = [&[String::new()], self.names].concat();
        let rows = std::iter::once(headings).chain(self.names.iter().enumerate().map(row));
        (self.names.len() <= MOST_IN_MATRIX).then(|| rows.collect())
    }

    pub fn mistakes(&self) -> Vec<Vec<String>> {
        let mut wrong: Vec<_> = self.scores.pairs().filter(|(pair, _)| pair.0 != pair.1).collect();
        wrong.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let mut rows = vec![["true", "predicted", "samples"].map(String::from).to_vec()];
        for ((truth, predicted), count) in wrong.into_iter().take(MISTAKES_LISTED) {
            let [truth, predicted] = [truth, predicted].map(|class| self.names[class].clone());
            rows.push(vec![truth, predicted, count.to_string()]);
        }
        rows
    }
}
