//! What every format's reader provides.

use crate::error::Result;
use crate::labels::LabelsBuilder;
use crate::layout::Layout;

/// Samples on their way to a [`Dataset`].
#[derive(Default)]
pub(crate) struct Batch {
    pub values: Vec<f64>,
    pub labels: LabelsBuilder,
    pub files: Vec<String>,
    /// The size of the text that the values came from.
    pub text_bytes: usize,
}

/// A format's reader.
pub(crate) trait Source: Send {
    /// Appends at most `count` samples and returns how many: zero only at the end.
    fn append(&mut self, count: usize, batch: &mut Batch) -> Result<usize>;

    /// How many samples are left, if the file says.
    fn remaining(&self) -> Option<usize> {
        None
    }
}

pub(crate) type Opened = (Box<dyn Source>, Layout);
