//! NLDD's atoms during training, and the two steps that alternate on them.

use std::ops::Range;

use kernel_core::linalg::zeros;
use kernel_core::{ColumnsMut, DMatrix, Real, Result, parallel};
use sparse_pursuit::{AtomGram, ClassSignals, JointCode, Pursuit};

use super::Pool;
use crate::classes::ranges;
use crate::space::{Atoms, Space};
use crate::training::Training;
use crate::update::{Factored, Group, Step, update_atoms};

/// A diagonal block of A: atoms that are combinations of some classes' signals, and code them.
pub(super) struct Block<T: Real> {
    pub(super) classes: Range<usize>,
    pub(super) signals: Range<usize>,
    pub(super) atoms: Atoms<T>,
    /// The codes of its classes, once there are any.
    pub(super) codes: Vec<JointCode<T>>,
    /// Each atom's Fisher term.
    pub(super) separations: Vec<T>,
    /// Each atom's mean squared product with the atoms that the other blocks' classes hold.
    pub(super) overlaps: Vec<T>,
}

pub(super) struct Candidates<'a, T: Real> {
    pub(super) space: Space<'a, T>,
    pub(super) lengths: Vec<T>,
    /// Each class's signals.
    pub(super) classes: Vec<Range<usize>>,
    /// One for each class, or one for all in a shared pool.
    pub(super) blocks: Vec<Block<T>>,
}

/// Signals, and atoms' coordinates in the space of those signals.
type Part<T> = (Range<usize>, DMatrix<T>);

impl Pool {
    /// How many atoms a class starts with, if it is to keep `atoms`.
    fn candidates(self, atoms: usize) -> usize {
        match self {
            Self::Own => atoms.saturating_mul(2),
            Self::Shared => atoms,
        }
    }

    /// The most atoms that are kept, and the numbers held in a space of a given dimension.
    pub(super) fn needs(self, sizes: &[usize], atoms: usize) -> (usize, impl Fn(u64) -> u64) {
        let each = move |count: usize| sizes.iter().map(move |&size| size.min(count));
        let all = each(self.candidates(atoms)).sum::<usize>() as u64;
        let widest = match self {
            Self::Own => each(self.candidates(atoms)).max().unwrap_or(0) as u64,
            Self::Shared => all,
        };
        let (signals, classes) = (sizes.iter().sum::<usize>() as u64, sizes.len() as u64);
        let working = move |dimension: u64| {
            all * (2 * widest + classes) + widest * (4 * signals + 2 * dimension.min(signals))
        };
        (each(atoms).sum(), working)
    }
}

impl<'a, T: Real> Candidates<'a, T> {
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
        let block = |members: Range<usize>| {
            let signals = classes[members.start].start..classes[members.end - 1].end;
            let mut start = Vec::new();
            for class in members.clone() {
                let (own, count) = (&classes[class], pool.candidates(training.atoms));
                let drawn = training.draw(class, &lengths[own.clone()], count);
                start.extend(drawn.into_iter().map(|signal| own.start + signal - signals.start));
            }
            let atoms = space.part(signals.clone()).atoms_from(&start);
            let (separations, overlaps) = (vec![T::ZERO; start.len()], vec![T::ZERO; start.len()]);
            Block { classes: members, signals, atoms, codes: Vec::new(), separations, overlaps }
        };
        let blocks = parallel::map(members, block);
        let mut candidates = Self { space, lengths, classes, blocks };
        candidates.measure();
        candidates
    }

    /// Algorithm 1 for the codes (Eq. 15) and Algorithm 2 for the atoms (Eq. 24), on each block by
    /// itself. [`measure`](Self::measure) must follow.
    pub(super) fn iterate(&mut self, pursuit: Pursuit, fisher: T, coherence: T) -> Result<()> {
        parallel::try_map(&mut self.blocks, |block| {
            let Block { signals, atoms, separations, overlaps, .. } = block;
            let space = self.space.part(signals.clone());
            let classes = ranges(self.classes[block.classes.clone()].iter().map(Range::len));

            let gram = AtomGram::new(&atoms.gram())?;
            let mut correlations = zeros(atoms.count(), signals.len());
            space.correlate(atoms, 0..signals.len(), correlations.whole_mut());
            let describe = |own: &Range<usize>| ClassSignals {
                correlations: correlations.columns_range(own.clone()),
                lengths: &self.lengths[signals.clone()][own.clone()],
            };
            let terms = separations.iter().zip(overlaps);
            let bonus: Vec<T> =
                terms.map(|(&it, overlap)| fisher * it - coherence * *overlap).collect();
            block.codes = match classes.iter().map(describe).collect::<Vec<_>>()[..] {
                [class] => vec![pursuit.supervised_somp(&gram, class, &bonus)?],
                ref all => pursuit.supervised_somp_in_turns(&gram, all, &bonus, coherence)?,
            };

            let codes = classes.iter().zip(&mut block.codes);
            let mut groups: Vec<_> =
                codes.map(|(own, code)| Group::joint(own.start, code)).collect();
            update_atoms(atoms, Factored::new(space, &mut groups, true), Step::default());
            Ok(())
        })
        .map(drop)
    }

    /// The atoms that each class holds, and their Gram matrix.
    pub(super) fn chosen(&self) -> Vec<(Part<T>, DMatrix<T>)> {
        let of_block = |block: &Block<T>| -> Vec<_> {
            let atoms = block.codes.iter().map(|code| block.atoms.gather(&code.atoms));
            let with_gram = atoms.map(|atoms| (atoms.gram(), atoms.coordinates));
            with_gram.map(|(gram, atoms)| ((block.signals.clone(), atoms), gram)).collect()
        };
        parallel::map(&self.blocks, of_block).into_iter().flatten().collect()
    }
}
