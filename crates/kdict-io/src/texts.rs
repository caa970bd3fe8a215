//! A column of text, which holds each distinct text once.

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use std::hash::{BuildHasher, Hasher};

/// Cells of text, in order.
#[derive(Clone, Default)]
pub(crate) struct Texts {
    /// The distinct texts, end to end, in the order of their first cells.
    joined: String,
    entries: Vec<Entry>,
    table: HashTable<u32>,
    /// Each cell's entry.
    codes: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Entry {
    start: usize,
    end: usize,
    hash: u64,
}

impl Texts {
    #[inline]
    pub fn push(&mut self, text: &str) {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write(text.as_bytes());
        let code = self.code(text, hasher.finish());
        self.codes.push(code);
    }

    #[inline]
    fn code(&mut self, text: &str, hash: u64) -> u32 {
        let Self { joined, entries, table, .. } = self;
        let is_text = |&code: &u32| {
            let Entry { start, end, .. } = entries[code as usize];
            joined.as_bytes()[start..end] == *text.as_bytes()
        };
        table.find(hash, is_text).copied().unwrap_or_else(|| {
            let code = entries.len() as u32;
            entries.push(Entry { start: joined.len(), end: joined.len() + text.len(), hash });
            joined.push_str(text);
            table.insert_unique(hash, code, |&code| entries[code as usize].hash);
            code
        })
    }

    /// Appends the cells that another thread has gathered.
    pub fn merge(&mut self, other: &Self) {
        let entries = other.distinct().zip(&other.entries);
        let codes: Vec<_> = entries.map(|(text, entry)| self.code(text, entry.hash)).collect();
        self.codes.extend(other.codes.iter().map(|&code| codes[code as usize]));
    }

    /// Each cell's index among the [`distinct`](Self::distinct) texts.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    pub fn len(&self) -> usize {
        self.codes.len()
    }

    pub fn bytes(&self) -> usize {
        self.joined.len()
    }

    pub fn has_any(&self, [a, b]: [u8; 2]) -> bool {
        memchr::memchr2(a, b, self.joined.as_bytes()).is_some()
    }

    pub fn cell(&self, index: usize) -> &str {
        let entry = self.entries[self.codes[index] as usize];
        &self.joined[entry.start..entry.end]
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.cell(index))
    }

    pub fn distinct(&self) -> impl Iterator<Item = &str> + Clone {
        self.entries.iter().map(|entry| &self.joined[entry.start..entry.end])
    }

    /// The distinct texts, each with its number of cells.
    pub fn counted(&self) -> Vec<(&str, usize)> {
        let mut counted: Vec<_> = self.distinct().map(|text| (text, 0)).collect();
        self.codes.iter().for_each(|&code| counted[code as usize].1 += 1);
        counted
    }

    /// The first cell that holds a distinct text.
    pub fn first_cell(&self, code: usize) -> usize {
        self.codes.iter().position(|&other| other as usize == code).unwrap_or(0)
    }

    /// Each cell's value, given that of each distinct text.
    pub fn spread<T: Copy>(&self, values: &[T]) -> Vec<T> {
        self.codes.iter().map(|&code| values[code as usize]).collect()
    }
}

impl<T: AsRef<str>> FromIterator<T> for Texts {
    fn from_iter<I: IntoIterator<Item = T>>(cells: I) -> Self {
        let mut texts = Self::default();
        cells.into_iter().for_each(|cell| texts.push(cell.as_ref()));
        texts
    }
}
