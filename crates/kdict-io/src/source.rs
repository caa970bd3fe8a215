//! What every format's reader provides.

use crate::batch::Batch;
use crate::error::Result;
use crate::plan::Plan;
use crate::report::Report;

/// A format's reader.
pub(crate) trait Source: Send {
    /// Appends at most `count` samples and returns how many: zero only at the end.
    fn append(&mut self, count: usize, batch: &mut Batch, report: &mut Report) -> Result<usize>;

    /// How many samples are left, if the file says.
    fn remaining(&self) -> Option<usize> {
        None
    }
}

pub(crate) type Opened = (Box<dyn Source>, Plan);
