//! NLDD's atoms during training, and the two steps that alternate on them.

use std::ops::Range;

use kernel_core::linalg::{mirror_lower, multiply, zeros};
use kernel_core::simd::{dot, sum};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, ViewMut};
use rayon::prelude::*;
use sparse_pursuit::{ClassSignals, JointCode, Pursuit, Supervision};

use super::{Objective, Pool};
use crate::classes::ranges;
use crate::space::{Atoms, Space};
use crate::training::Training;
use crate::update::{Group, update_atoms};

/// A diagonal block of A: atoms that are combinations of some classes' signals, and code them.
struct Block<T: Real> {
    classes: Range<usize>,
    signals: Range<usize>,
    /// The places of its atoms among all.
    places: Range<usize>,
    atoms: Atoms<T>,
    /// The codes of its classes.
    codes: Vec<JointCode<T>>,
}

pub(super) struct Candidates<'a, T: Real> {
    space: Space<'a, T>,
    lengths: Vec<T>,
    /// Each class's signals.
    classes: Vec<Range<usize>>,
    pool: Pool,
    /// One for each class, or one for all in a shared pool.
    blocks: Vec<Block<T>>,
    /// The inner products of all atoms.
    gram: DMatrix<T>,
}

impl Pool {
    /// How many atoms a class starts with, if it is to keep `atoms`.
    fn candidates(self, atoms: usize) -> usize {
        match self {
            Self::Own => atoms.saturating_mul(2),
            Self::Shared => atoms,
        }
    }
}

impl<'a, T: Real> Candidates<'a, T> {
    /// The most atoms that are kept, and the numbers held in a space of a given dimension.
    pub(super) fn needs(
        pool: Pool,
        sizes: &[usize],
        atoms: usize,
    ) -> (usize, impl Fn(u64) -> u64 + use<T>) {
        let each = |count: usize| sizes.iter().map(move |&size| size.min(count));
        let all = each(pool.candidates(atoms)).sum::<usize>() as u64;
        let widest = match pool {
            Pool::Own => each(pool.candidates(atoms)).max().unwrap_or(0) as u64,
            Pool::Shared => all,
        };
        let signals = sizes.iter().sum::<usize>() as u64;
        let working = move |dimension: u64| {
            all * (all + 2 * widest) + 4 * widest * signals + 2 * dimension.min(signals) * widest
        };
        (each(atoms).sum(), working)
    }

    /// Starts from distinct signals of each class, at unit length.
    pub(super) fn new(
        space: Space<'a, T>,
        classes: Vec<Range<usize>>,
        pool: Pool,
        training: &Training,
    ) -> Self {
        let lengths = space.lengths();
        let members = match pool {
            Pool::Own => ranges(vec![1; classes.len()]),
            Pool::Shared => ranges([classes.len()]),
        };
        let mut blocks: Vec<Block<T>> = Vec::new();
        for members in members {
            let signals = classes[members.start].start..classes[members.end - 1].end;
            let mut start = Vec::new();
            for class in members.clone() {
                let own = classes[class].clone();
                let drawn =
                    training.draw(class, &lengths[own.clone()], pool.candidates(training.atoms));
                start.extend(drawn.into_iter().map(|signal| own.start + signal - signals.start));
            }
            let atoms = space.part(signals.clone()).atoms_from(&start, &lengths[signals.clone()]);
            let first = blocks.last().map_or(0, |block| block.places.end);
            let places = first..first + start.len();
            blocks.push(Block { classes: members, signals, places, atoms, codes: Vec::new() });
        }
        let count = blocks.last().map_or(0, |block| block.places.end);
        Self { space, lengths, classes, pool, blocks, gram: zeros(count, count) }
    }

    /// Algorithm 1: each class chooses its atoms and codes its signals over them.
    pub(super) fn choose(
        &mut self,
        pursuit: Pursuit,
        fisher: T,
        coherence: T,
    ) -> Result<Objective> {
        let separations = self.compare_atoms();
        let bonus: Vec<T> = separations.iter().map(|&separation| fisher * separation).collect();
        let correlations: Vec<DMatrix<T>> = (self.blocks.par_iter())
            .map(|Block { signals, atoms, .. }| {
                let mut out = zeros(atoms.count(), signals.len());
                self.space.part(signals.clone()).correlate(
                    atoms,
                    0..signals.len(),
                    out.whole_mut(),
                );
                out
            })
            .collect();
        let mut classes = Vec::new();
        for (block, correlations) in self.blocks.iter().zip(&correlations) {
            classes.extend(self.classes[block.classes.clone()].iter().map(|own| ClassSignals {
                candidates: block.places.clone(),
                correlations: correlations.columns(own.start - block.signals.start, own.len()),
                lengths: &self.lengths[own.clone()],
            }));
        }
        let supervision =
            Supervision { bonus: &bonus, coherence, averaged: self.pool == Pool::Own };
        let chosen = pursuit.supervised_somp(&self.gram, &classes, supervision)?;

        let mut objective =
            Objective { reconstruction: 0.0, fisher: 0.0, coherence: chosen.coherence.wide() };
        let mut codes = chosen.codes.into_iter();
        for block in &mut self.blocks {
            block.codes = codes.by_ref().take(block.classes.len()).collect();
            let separations = &separations[block.places.clone()];
            for JointCode { atoms, residuals, .. } in &block.codes {
                objective.reconstruction +=
                    residuals.iter().map(|it| it.wide().powi(2)).sum::<f64>();
                objective.fisher += atoms.iter().map(|&atom| separations[atom].wide()).sum::<f64>();
            }
        }
        Ok(objective)
    }

    /// Algorithm 2, on each block by itself.
    pub(super) fn update(&mut self) {
        self.blocks.par_iter_mut().with_max_len(1).for_each(|block| {
            let classes = self.classes[block.classes.clone()].iter();
            let mut groups: Vec<Group<T>> = (classes.zip(&mut block.codes))
                .map(|(own, code)| Group::joint(own.start - block.signals.start, code))
                .collect();
            let space = self.space.part(block.signals.clone());
            update_atoms(space, &mut block.atoms, &mut groups);
            space.refresh(&mut block.atoms);
        });
    }

    /// Each class's atoms: the signals that they combine and their coordinates, then their Gram matrix.
    pub(super) fn chosen(&self) -> Vec<(Part<T>, DMatrix<T>)> {
        let of_block = |block: &Block<T>| -> Vec<_> {
            let atoms = block.codes.iter().map(|code| block.atoms.gather(&code.atoms));
            let with_gram = atoms.map(|atoms| (atoms.gram(), atoms.coordinates));
            with_gram.map(|(gram, atoms)| ((block.signals.clone(), atoms), gram)).collect()
        };
        self.blocks.par_iter().flat_map_iter(of_block).collect()
    }

    /// Brings the Gram matrix up to date, and returns each atom's [`separation`].
    fn compare_atoms(&mut self) -> Vec<T> {
        let count = self.gram.nrows();
        let mut rest = self.gram.as_mut_slice();
        let mut bands = Vec::new();
        for block in &self.blocks {
            let (band, later) = rest.split_at_mut(count * block.places.len());
            bands.push(ViewMut::from_slice(band, count, block.places.len()));
            rest = later;
        }
        let jobs = bands.into_par_iter().zip(&self.blocks).with_max_len(1).enumerate();
        let separations = jobs.flat_map_iter(|(index, (mut band, block))| {
            let own = block.atoms.coordinates.whole();
            let mut responses = zeros(self.space.signals(), own.ncols());
            self.space.responses(block.signals.clone(), own, &mut responses.whole_mut());
            for other in &self.blocks[index..] {
                let duals = match self.space {
                    Space::Kernel(_) => responses.rows_range(other.signals.clone()),
                    Space::Explicit(_) => own,
                };
                let mut out = band.rows_range_mut(other.places.clone());
                multiply(&mut out, other.atoms.coordinates.t(), &duals);
            }
            let classes = &self.classes;
            (0..responses.ncols()).map(move |atom| separation(responses.col(atom), classes))
        });
        let separations = separations.collect();
        mirror_lower(&mut self.gram);
        separations
    }
}

/// Signals, and atoms' coordinates in the space of those signals.
type Part<T> = (Range<usize>, DMatrix<T>);

/// aᵀS_b a − aᵀS_w a (Eq. 8 and 9): the variance of an atom's responses Ka between the classes,
/// less that within them.
fn separation<T: Real>(responses: &[T], classes: &[Range<usize>]) -> T {
    let count = T::count(responses.len());
    let mean = sum(responses) / count;
    let mut difference = T::ZERO;
    for class in classes {
        let (own, size) = (&responses[class.clone()], T::count(class.len()));
        let own_mean = sum(own) / size;
        let within = dot(own, own) - size * own_mean * own_mean;
        difference += size * (own_mean - mean).powi(2) - within;
    }
    difference / count
}
