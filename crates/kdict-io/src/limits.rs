//! Size limits. Each is checked before the memory is asked for.

use crate::error::{Error, Result, bail, error};

use std::io::Read;

/// The default for [`ReadOptions::max_values`](crate::ReadOptions::max_values): 512 MiB of `f64`.
pub const MAX_VALUES: usize = 1 << 26;
/// The most values in one sample.
pub const MAX_FEATURES: usize = 1 << 20;
/// The most bytes in one row of a text file.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// The most bytes by which blank lines and comments may outweigh the rows among them.
pub const MAX_BLANK_BYTES: usize = 64 << 20;
/// The most distinct labels.
pub const MAX_CLASSES: usize = 1 << 16;
/// The most bytes in one label.
pub const MAX_LABEL_BYTES: usize = 1 << 10;
/// The most variables in a MAT or `.npz` file.
pub const MAX_VARIABLES: usize = 1 << 12;
/// The most pixels in an image file, before any resizing.
pub const MAX_PIXELS: usize = 1 << 26;

/// How much may be held in memory at once.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub values: usize,
}

impl Budget {
    /// A sample also costs a label and bookkeeping, so narrow ones count as this many values.
    const NARROWEST: usize = 8;

    pub fn samples(self, width: usize) -> usize {
        self.values / width.max(Self::NARROWEST)
    }

    pub fn check(self, samples: usize, width: usize) -> Result<()> {
        if samples > self.samples(width) {
            return Err(self.exceeded(format!("{samples} samples of {width} values are")));
        }
        Ok(())
    }

    pub fn check_shape(self, shape: &[usize]) -> Result<()> {
        if product(shape) > self.values {
            return Err(self.exceeded(format!("a {} array is", shape_text(shape))));
        }
        Ok(())
    }

    pub fn exceeded(self, subject: String) -> Error {
        let limit = self.values;
        error!(
            TooLarge,
            "too large: {subject} past the limit of {limit} values in memory; --max-values raises it"
        )
    }

    /// Checks the text that has been read for one batch, most of which may not be values.
    pub fn check_text(self, bytes: usize) -> Result<()> {
        Self::check_bytes(bytes, self.values.saturating_mul(32).max(MAX_LINE_BYTES))
    }

    /// Reads a whole stream that has to be held in memory.
    pub fn read_all(self, stream: impl Read) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        stream.take((self.held_bytes() as u64).saturating_add(1)).read_to_end(&mut bytes)?;
        self.check_held(bytes.len())?;
        Ok(bytes)
    }

    /// Checks the size of a file that has to be held in memory beside its values.
    pub fn check_held(self, bytes: usize) -> Result<()> {
        Self::check_bytes(bytes, self.held_bytes())
    }

    /// Checks the memory that a library will need for something other than values.
    pub fn check_memory(self, bytes: usize) -> Result<()> {
        Self::check_bytes(bytes, self.values.saturating_mul(size_of::<f64>()).max(MAX_LINE_BYTES))
    }

    fn held_bytes(self) -> usize {
        self.values.saturating_mul(4).max(MAX_LINE_BYTES)
    }

    fn check_bytes(bytes: usize, limit: usize) -> Result<()> {
        if bytes > limit {
            bail!(
                TooLarge,
                "too large: the content is past the limit of {} MiB; --max-values raises it",
                limit >> 20
            );
        }
        Ok(())
    }
}

pub(crate) fn check_width(width: usize) -> Result<()> {
    if width > MAX_FEATURES {
        bail!(TooLarge, "too large: a sample is past the limit of {MAX_FEATURES} values");
    }
    Ok(())
}

pub(crate) fn check_variables(count: usize) -> Result<()> {
    if count > MAX_VARIABLES {
        bail!(TooLarge, "too large: the file is past the limit of {MAX_VARIABLES} variables");
    }
    Ok(())
}

pub(crate) fn product(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &side| count.saturating_mul(side))
}

pub(crate) fn shape_text(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}
