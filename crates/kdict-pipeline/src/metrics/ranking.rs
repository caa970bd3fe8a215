//! The area under a ROC curve, in bounded memory.

use super::ratio;

/// Scores of a class's own samples and of the others.
#[derive(Clone, Debug)]
pub(super) struct Ranking {
    cells: Vec<Cell>,
    most: usize,
}

/// The weights of the two kinds of sample at one score.
#[derive(Clone, Copy, Debug)]
struct Cell {
    score: f64,
    own: f64,
    other: f64,
}

impl Ranking {
    /// It holds at most so many scores.
    pub fn new(most: usize) -> Self {
        Self { cells: Vec::new(), most }
    }

    pub fn add(&mut self, score: f64, is_own: bool, weight: f64) {
        if self.cells.len() == self.most {
            // Any two neighbours that stay apart exceed this share, so at most half of them stay.
            self.merge(8.0 / self.most as f64);
        }
        let (own, other) = if is_own { (weight, 0.0) } else { (0.0, weight) };
        self.cells.extend((weight > 0.0).then_some(Cell { score, own, other }));
    }

    fn totals(&self) -> (f64, f64) {
        self.cells.iter().fold((0.0, 0.0), |(own, other), it| (own + it.own, other + it.other))
    }

    /// Sorts the cells. Equal scores become one, and so do neighbours while their shares of the two
    /// kinds add up to less than `limit`.
    fn merge(&mut self, limit: f64) {
        let (own, other) = self.totals();
        let share =
            |it: &Cell| ratio(it.own, own).unwrap_or(0.0) + ratio(it.other, other).unwrap_or(0.0);
        self.cells.sort_unstable_by(|a, b| a.score.total_cmp(&b.score));
        self.cells.dedup_by(|next, kept| kept.score == next.score && kept.absorb(next));
        self.cells.dedup_by(|next, kept| share(kept) + share(next) < limit && kept.absorb(next));
    }

    /// The chance that an own sample scores above another, with ties counting half.
    pub fn area(&self) -> Option<f64> {
        let mut sorted = self.clone();
        sorted.merge(0.0);
        let (mut below, mut wins) = (0.0, 0.0);
        for cell in &sorted.cells {
            wins += cell.own * (below + cell.other / 2.0);
            below += cell.other;
        }
        ratio(wins, sorted.totals().0 * below)
    }
}

impl Cell {
    /// Takes in another cell, at their mean score. It always can.
    fn absorb(&mut self, next: &Self) -> bool {
        (self.own, self.other) = (self.own + next.own, self.other + next.other);
        if next.score != self.score {
            let part = (next.own + next.other) / (self.own + self.other);
            self.score = (1.0 - part) * self.score + part * next.score;
        }
        true
    }
}
