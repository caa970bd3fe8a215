//! The coding error left as X − AΓ, which never takes a matrix the size of the kernel's.

use kernel_core::Real;
use kernel_core::simd::{add_combination, dot};
use sparse_pursuit::{Code, JointCode};

use super::CodingError;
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

pub(crate) struct Factored<'a, 'b, T: Real> {
    space: Space<'a, T>,
    groups: &'a mut [Group<'b, T>],
    /// Whether an atom's weights are refitted with it, or held.
    refit: bool,
    /// For each atom, the groups that use it and its place in each.
    uses: Vec<Vec<(usize, usize)>>,
    /// The atoms that share a signal with the one being updated.
    neighbours: Vec<usize>,
    /// A number for each of them, by atom.
    values: Vec<Option<T>>,
}

impl<'a, 'b, T: Real> Factored<'a, 'b, T> {
    pub(crate) fn new(space: Space<'a, T>, groups: &'a mut [Group<'b, T>], refit: bool) -> Self {
        let count = groups.iter().flat_map(|group| group.atoms).max().map_or(0, |last| last + 1);
        let mut uses = vec![Vec::new(); count];
        for (index, group) in groups.iter().enumerate() {
            group.atoms.iter().enumerate().for_each(|(at, &atom)| uses[atom].push((index, at)));
        }
        Self { space, groups, refit, uses, neighbours: Vec::new(), values: vec![None; count] }
    }
}

impl<T: Real> CodingError<T> for Factored<'_, '_, T> {
    /// Xγ − A(Γγ), over the neighbours.
    fn times_weights(&mut self, atom: usize, atoms: &Atoms<T>, out: &mut Atoms<T>) {
        let uses = self.uses.get(atom).map_or(&[][..], Vec::as_slice);
        self.neighbours.drain(..).for_each(|other| self.values[other] = None);
        for &(index, own) in uses {
            let group = &self.groups[index];
            for (place, &other) in group.atoms.iter().enumerate().filter(|it| it.0 != own) {
                let value = self.values[other].get_or_insert_with(|| {
                    self.neighbours.push(other);
                    T::ZERO
                });
                *value += match (group.row(own), group.row(place)) {
                    (&[a], &[b]) => a * b,
                    (a, b) => dot(a, b),
                };
            }
        }
        let mut signals = Vec::new();
        for &(index, place) in uses {
            let group = &self.groups[index];
            signals.extend(group.row(place).iter().copied().zip(group.first..));
        }
        let minus = |&other: &usize| (-self.values[other].unwrap_or_default(), other);
        let others: Vec<_> = self.neighbours.iter().map(minus).collect();
        self.space.combine(&signals, (atoms, &others), out);
    }

    /// XᵀKa − Γᵀ(AᵀKa), over the neighbours.
    fn replace(&mut self, atom: usize, atoms: &Atoms<T>, fresh: &Atoms<T>) {
        if !self.refit {
            return;
        }
        for &other in &self.neighbours {
            self.values[other] = Some(atoms.inner(other, fresh));
        }
        for &(index, place) in &self.uses[atom] {
            let Group { first, size, atoms: members, weights } = &mut self.groups[index];
            let (before, rest) = weights.split_at_mut(place * *size);
            let (row, after) = rest.split_at_mut(*size);
            self.space.respond(*first, fresh, row);
            let factors = members.iter().filter_map(|&other| self.values[other]).map(|it| -it);
            let terms = factors.zip(before.chunks_exact(*size).chain(after.chunks_exact(*size)));
            match row {
                [weight] => *weight += terms.map(|(factor, other)| factor * other[0]).sum(),
                _ => add_combination(row, terms),
            }
        }
    }
}
