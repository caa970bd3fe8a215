//! Labels, grouped into classes.

use kernel_core::{Error, Result, check};

/// The classes of a training set, numbered in the order of their labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Classes {
    /// The distinct labels, rising.
    pub labels: Vec<usize>,
    /// The samples of each class, in their given order.
    pub members: Vec<Vec<usize>>,
    /// The class of each sample.
    pub of_sample: Vec<usize>,
}

impl Classes {
    /// Groups `labels`, of which there must be one for each of `samples` and two that differ.
    pub fn new(labels: &[usize], samples: usize) -> Result<Self> {
        check::size("labels, one for each sample", samples, labels.len())?;
        let mut distinct = labels.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        if distinct.len() < 2 {
            return Err(Error::SingleClass);
        }
        let class_of = |&label| distinct.partition_point(|&known| known < label);
        let of_sample: Vec<usize> = labels.iter().map(class_of).collect();
        let mut members = vec![Vec::new(); distinct.len()];
        for (sample, &class) in of_sample.iter().enumerate() {
            members[class].push(sample);
        }
        Ok(Self { labels: distinct, members, of_sample })
    }

    /// The number of classes.
    pub fn count(&self) -> usize {
        self.labels.len()
    }

    /// The number of samples in each class.
    pub fn sizes(&self) -> Vec<usize> {
        self.members.iter().map(Vec::len).collect()
    }
}

/// Consecutive ranges of the given sizes, from 0.
pub(crate) fn ranges(sizes: impl IntoIterator<Item = usize>) -> Vec<std::ops::Range<usize>> {
    let mut end = 0;
    let next = |size| {
        end += size;
        end - size..end
    };
    sizes.into_iter().map(next).collect()
}
