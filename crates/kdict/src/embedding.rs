//! From samples to the [`Space`] that training works in, and from its atoms back to a dictionary.

use std::ops::Range;

use kernel_core::{
    Basis, Columns, ColumnsMut, DMatrix, Expansion, Kernel, Landmarks, Observer, Real, Result,
};

use crate::space::Space;
use crate::training::Training;

/// Past this many samples, landmarks are much faster than the whole kernel matrix.
const QUICK_SAMPLES: usize = 10_000;

pub(crate) enum Embedding<T: Real, K> {
    /// The samples are their own features.
    Linear { kernel: K, samples: DMatrix<T> },
    /// The whole kernel matrix.
    Exact { basis: Basis<T, K>, gram: DMatrix<T> },
    /// Nyström features along the axes of the landmarks' span.
    Landmarks { axes: Expansion<T, K>, features: DMatrix<T> },
}

impl<T: Real, K: Kernel<T>> Embedding<T, K> {
    /// Embeds checked `samples` under a fitted kernel, for a dictionary of up to `atoms` atoms.
    /// `working(dimension)` is how many further numbers the learning holds in memory.
    pub(crate) fn new(
        kernel: &K,
        samples: DMatrix<T>,
        training: &Training,
        atoms: usize,
        working: impl Fn(u64) -> u64,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let (features, count) = samples.shape();
        let (linear, size) = (kernel.is_linear(), count as u64);
        let numbers = |landmarks: Option<usize>| match landmarks {
            None if linear => working(features as u64),
            None => size * size + working(size),
            Some(rank) => {
                let training = rank as u64 * (size + rank as u64) + working(rank as u64);
                training.max(Landmarks::new(rank).workspace(count))
            }
        };
        let plan = training.route.plan(
            count,
            training.memory,
            linear || count <= QUICK_SAMPLES,
            Landmarks::new((2 * atoms).clamp(1000, 4000)),
            |landmarks| numbers(landmarks) * size_of::<T>() as u64,
        )?;
        Ok(match plan {
            None if linear => Self::Linear { kernel: kernel.clone(), samples },
            None => {
                let basis = Basis::new(kernel, samples)?;
                Self::Exact { gram: basis.gram(), basis }
            }
            Some(landmarks) => {
                let axes = landmarks.fit(kernel, &samples, training.seed, observer)?;
                Self::Landmarks { features: axes.project(&samples)?, axes }
            }
        })
    }

    pub(crate) fn space(&self) -> Space<'_, T> {
        match self {
            Self::Exact { gram, .. } => Space::Kernel(gram.whole()),
            Self::Linear { samples: features, .. } | Self::Landmarks { features, .. } => {
                Space::Explicit(features.whole())
            }
        }
    }

    /// The number of landmarks, unless the embedding is exact.
    pub(crate) fn landmarks(&self) -> Option<usize> {
        match self {
            Self::Landmarks { axes, .. } => Some(axes.count()),
            _ => None,
        }
    }

    /// The blocks of a dictionary, from atoms' coordinates in [parts](Space::part) of the space.
    pub(crate) fn blocks(
        &self,
        parts: Vec<(Range<usize>, DMatrix<T>)>,
    ) -> Result<Vec<Expansion<T, K>>> {
        let parts: Vec<_> = parts.into_iter().filter(|part| part.1.ncols() > 0).collect();
        let mut blocks = Vec::new();
        // Atoms that share their basis go in one block, so that its kernel values serve them all.
        let shared = |a: &Range<usize>, b: &Range<usize>| a == b || self.space().is_explicit();
        for run in parts.chunk_by(|a, b| shared(&a.0, &b.0)) {
            let coordinates = side_by_side(run);
            blocks.push(match self {
                Self::Linear { kernel, .. } => {
                    Expansion::new(Basis::new(kernel, coordinates)?, None)
                }
                Self::Landmarks { axes, .. } => axes.combined(coordinates),
                Self::Exact { basis, .. } if run[0].0.len() == basis.samples().ncols() => {
                    Expansion::new(basis.clone(), Some(coordinates))
                }
                Self::Exact { basis, .. } => {
                    let own = basis.samples().columns_range(run[0].0.clone()).copied();
                    Expansion::new(Basis::new(basis.kernel(), own)?, Some(coordinates))
                }
            }?);
        }
        Ok(blocks)
    }
}

fn side_by_side<T: Real>(parts: &[(Range<usize>, DMatrix<T>)]) -> DMatrix<T> {
    let columns = crate::classes::ranges(parts.iter().map(|part| part.1.ncols()));
    let mut whole = DMatrix::zeros(parts[0].1.nrows(), columns[columns.len() - 1].end);
    for (part, columns) in parts.iter().zip(columns) {
        whole.columns_range_mut(columns).assign(&part.1);
    }
    whole
}
