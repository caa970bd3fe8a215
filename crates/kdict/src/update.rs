//! The dictionary update: approximate K-SVD (Algorithm 2), in either kind of space.

use kernel_core::Real;
use kernel_core::simd::{add_scaled, dot};
use sparse_pursuit::{Code, JointCode};

use crate::space::{Atoms, Space};

/// Consecutive signals that use the same atoms: one signal after OMP, a class after SOMP.
pub(crate) struct Group<'a, T> {
    first: usize,
    size: usize,
    atoms: &'a [usize],
    /// A run of `size` weights for each atom.
    weights: &'a mut [T],
}

impl<'a, T: Real> Group<'a, T> {
    pub(crate) fn single(signal: usize, code: &'a mut Code<T>) -> Self {
        Self { first: signal, size: 1, atoms: &code.atoms, weights: &mut code.weights }
    }

    pub(crate) fn joint(first: usize, code: &'a mut JointCode<T>) -> Self {
        let size = code.weights.nrows();
        Self { first, size, atoms: &code.atoms, weights: code.weights.as_mut_slice() }
    }

    fn row(&self, place: usize) -> &[T] {
        &self.weights[place * self.size..][..self.size]
    }
}

/// Where an atom is used: a group, and the atom's place in it.
type Use = (usize, usize);

/// Refits each atom and its row of weights to the error that the others leave (Eq. 28), one after
/// another. Returns the atoms that no signal uses.
pub(crate) fn update_atoms<T: Real>(
    space: Space<T>,
    atoms: &mut Atoms<T>,
    groups: &mut [Group<T>],
) -> Vec<usize> {
    let mut uses: Vec<Vec<Use>> = vec![Vec::new(); atoms.count()];
    for (index, group) in groups.iter().enumerate() {
        group.atoms.iter().enumerate().for_each(|(place, &atom)| uses[atom].push((index, place)));
    }
    let mut others = Neighbours::new(atoms.count());
    let mut fresh = space.zeros(1);

    for (atom, uses) in uses.iter().enumerate().filter(|(_, uses)| !uses.is_empty()) {
        // Eₖγ = Xγ − A(Γγ), with atom k left out of A.
        others.collect(atom, uses, groups);
        let weighted_signals = uses.iter().flat_map(|&(index, place)| {
            groups[index].row(place).iter().copied().zip(groups[index].first..)
        });
        space.combine(&mut fresh, 0, weighted_signals);
        fresh.add(atoms, others.atoms.iter().map(|&other| (-others.values[other], other)));

        // An atom whose weights are all but zero has no direction to move in.
        let squared = fresh.inner(0, &fresh);
        if !squared.is_finite() || squared <= T::SMALLEST / T::EPSILON {
            continue;
        }
        let factor = squared.sqrt().recip();
        atoms.set(atom, factor, &fresh);

        // γ = EₖᵀKa.
        for &other in &others.atoms {
            others.values[other] = factor * atoms.inner(other, &fresh);
        }
        for &(index, place) in uses {
            let Group { first, size, atoms: members, weights } = &mut groups[index];
            let (before, rest) = weights.split_at_mut(place * *size);
            let (row, after) = rest.split_at_mut(*size);
            row.fill(T::ZERO);
            space.add_responses(row, *first, factor, &fresh);
            let rows = before.chunks_exact(*size).chain(after.chunks_exact(*size));
            for (other_row, &other) in rows.zip(members.iter().filter(|&&other| other != atom)) {
                match row {
                    [weight] => *weight -= others.values[other] * other_row[0],
                    _ => add_scaled(row, -others.values[other], other_row),
                }
            }
        }
    }
    (0..uses.len()).filter(|&atom| uses[atom].is_empty()).collect()
}

/// The atoms that share a signal with the one being updated, and a number for each.
struct Neighbours<T> {
    atoms: Vec<usize>,
    values: Vec<T>,
    /// The atom whose update last listed each one.
    listed_for: Vec<usize>,
}

impl<T: Real> Neighbours<T> {
    fn new(count: usize) -> Self {
        Self { atoms: vec![], values: vec![T::ZERO; count], listed_for: vec![usize::MAX; count] }
    }

    /// Lists the neighbours of `atom`, with Γγ: the product of their rows of weights with its own.
    fn collect(&mut self, atom: usize, uses: &[Use], groups: &[Group<T>]) {
        self.atoms.clear();
        for &(index, own) in uses {
            let group = &groups[index];
            for (place, &other) in group.atoms.iter().enumerate().filter(|it| it.0 != own) {
                if std::mem::replace(&mut self.listed_for[other], atom) != atom {
                    self.atoms.push(other);
                    self.values[other] = T::ZERO;
                }
                self.values[other] += match (group.row(own), group.row(place)) {
                    (&[a], &[b]) => a * b,
                    (a, b) => dot(a, b),
                };
            }
        }
    }
}
