//! A column of text, which holds each distinct text once.

use foldhash::fast::FixedState;
use std::hash::{BuildHasher, Hasher};

/// The bytes of a [`Key`].
pub(crate) const KEY_BYTES: usize = 24;

/// An unused place in the hash table.
const FREE: (u32, u32) = (0, u32::MAX);
/// Up to this size the table is kept nearly empty, so that a search ends at its first step.
const SPARSE_TABLE: usize = 1 << 10;

/// Cells of text, in order.
#[derive(Clone, Default)]
pub(crate) struct Texts {
    /// The distinct texts, end to end, in the order of their first cells.
    joined: String,
    /// Each one's key, and where it ends.
    entries: Vec<(Key, usize)>,
    /// Each one's hash and index, in the first free place from that hash on.
    table: Vec<(u32, u32)>,
    /// Each cell's entry.
    codes: Vec<u32>,
}

/// A text's first bytes, then its length. For most cells that is all of it, and they are compared
/// and hashed without a branch on their length.
#[derive(Clone, Copy)]
struct Key([u64; 3]);

impl Key {
    #[inline(always)]
    fn new(window: &[u8; KEY_BYTES], length: usize) -> Self {
        static MASK: [[u8; KEY_BYTES]; 2] = [[0xff; KEY_BYTES], [0; KEY_BYTES]];
        let mask = &MASK.as_flattened()[KEY_BYTES - length.min(KEY_BYTES - 1)..];
        let word = |bytes: &[u8], index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
        let masked = |index| word(window, index) & word(mask, index);
        Self([masked(0), masked(1), masked(2) | (length.min(KEY_BYTES) as u64) << 56])
    }

    #[inline(always)]
    fn equals(self, other: Self) -> bool {
        (self.0[0] ^ other.0[0]) | (self.0[1] ^ other.0[1]) | (self.0[2] ^ other.0[2]) == 0
    }

    #[inline(always)]
    fn hash(self, text: &str) -> u32 {
        let mut hasher = FixedState::default().build_hasher();
        self.0.iter().for_each(|&word| hasher.write_u64(word));
        if let Some(rest) = text.as_bytes().get(KEY_BYTES - 1..) {
            hasher.write(rest);
        }
        hasher.finish() as u32
    }
}

impl Texts {
    pub fn push(&mut self, text: &str) {
        let (mut window, length) = ([0; KEY_BYTES], text.len().min(KEY_BYTES));
        window[..length].copy_from_slice(&text.as_bytes()[..length]);
        self.push_from(text, &window);
    }

    /// Like `push`, for a text that `window` starts with.
    #[inline(always)]
    pub fn push_from(&mut self, text: &str, window: &[u8; KEY_BYTES]) {
        let code = self.code(text, Key::new(window, text.len()));
        self.codes.push(code);
    }

    #[inline(always)]
    fn code(&mut self, text: &str, key: Key) -> u32 {
        let hash = key.hash(text);
        let mut at = hash as usize & self.table.len().wrapping_sub(1);
        while let Some(&(other, code)) = self.table.get(at).filter(|&&place| place != FREE) {
            if other == hash
                && self.entries[code as usize].0.equals(key)
                && (text.len() < KEY_BYTES || self.text(code as usize) == text)
            {
                return code;
            }
            at = (at + 1) & (self.table.len() - 1);
        }
        self.insert(text, key, hash)
    }

    #[inline(never)]
    fn insert(&mut self, text: &str, key: Key, hash: u32) -> u32 {
        let code = self.entries.len();
        let needed = (2 * (code + 1)).max(SPARSE_TABLE.min(16 * (code + 1)));
        if self.table.len() < needed {
            let old = std::mem::replace(&mut self.table, vec![FREE; needed.next_power_of_two()]);
            old.into_iter().filter(|&place| place != FREE).for_each(|place| self.place(place));
        }
        self.joined.push_str(text);
        self.entries.push((key, self.joined.len()));
        self.place((hash, code as u32));
        code as u32
    }

    fn place(&mut self, place: (u32, u32)) {
        let mask = self.table.len() - 1;
        let mut at = place.0 as usize & mask;
        while self.table[at] != FREE {
            at = (at + 1) & mask;
        }
        self.table[at] = place;
    }

    #[inline]
    fn text(&self, code: usize) -> &str {
        let start = code.checked_sub(1).map_or(0, |before| self.entries[before].1);
        &self.joined[start..self.entries[code].1]
    }

    /// Appends the cells that another thread has gathered.
    pub fn merge(&mut self, other: &Self) {
        // Prefetch the places that the lookups below will need. These loads are independent, so
        // their cache misses overlap.
        let mask = self.table.len().wrapping_sub(1);
        let places = other.table.iter().filter_map(|place| self.table.get(place.0 as usize & mask));
        std::hint::black_box(places.fold(0, |all, place| all ^ place.0));
        let entries = other.distinct().zip(&other.entries);
        let codes: Vec<_> = entries.map(|(text, &(key, _))| self.code(text, key)).collect();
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
        self.text(self.codes[index] as usize)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.cell(index))
    }

    pub fn distinct(&self) -> impl Iterator<Item = &str> {
        (0..self.entries.len()).map(|code| self.text(code))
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
