//! The atoms that have a weight, and the moves that keep those weights optimal among themselves.

use kernel_core::Real;
use kernel_core::simd::{Pack, Simd};

use super::inverse::Inverse;
use crate::AtomGram;
use crate::padded::{Padded, STRIP};
use crate::precision::least_distance;
use crate::strip::{Strip, add_columns, load, store, strips};

/// An active atom, at unit length.
#[derive(Clone, Copy)]
pub(super) struct Member<T> {
    pub(super) atom: usize,
    /// 1 or -1. The weight keeps it for as long as the atom is active.
    pub(super) sign: T,
    pub(super) weight: T,
    /// The weights on its absolute value, and on half its square.
    pub(super) penalty: T,
    pub(super) ridge: T,
}

pub(super) struct Support<T: Real> {
    pub(super) members: Vec<Member<T>>,
    /// Each atom's l1 penalty. A member's is out of reach here, so that it is not chosen again.
    pub(super) penalties: Padded<T>,
    /// Each member's products with all atoms.
    products: Padded<T>,
    inverse: Inverse<T>,
    /// Each atom's squared distance from the members' span, if the selection needs that.
    pub(super) distances: Option<Padded<T>>,
    /// What the inverse is applied to, and the result: a number for each member.
    given: Padded<T>,
    solved: Padded<T>,
}

impl<T: Real> Support<T> {
    pub(super) fn new(atoms: usize, with_distances: bool) -> Self {
        Self {
            members: Vec::new(),
            penalties: Padded::zeros(atoms, 1),
            products: Padded::zeros(atoms, 0),
            inverse: Inverse::new(),
            distances: with_distances.then(|| Padded::zeros(atoms, 1)),
            given: Padded::zeros(atoms, 1),
            solved: Padded::zeros(atoms, 1),
        }
    }

    pub(super) fn clear(&mut self) {
        self.members.clear();
        self.inverse.clear();
        self.distances.iter_mut().for_each(|distances| distances.col_mut(0).fill(T::ONE));
    }

    /// `strip` less the products of the reconstruction with the atoms from `at` on.
    #[inline(always)]
    pub(super) fn subtract<S: Simd>(&self, simd: S, strip: Strip<T, S>, at: usize) -> Strip<T, S> {
        add_columns(
            simd,
            strip,
            self.members.iter().map(|it| -it.weight).zip(self.products.columns()),
            at,
        )
    }

    /// The product of the reconstruction with one atom.
    #[inline(always)]
    pub(super) fn product(&self, atom: usize) -> T {
        let terms = self.members.iter().enumerate();
        terms.map(|(place, member)| member.weight * self.products.col(place)[atom]).sum()
    }

    /// Gives weight to a new atom, along which the objective falls with this `slope`, until it falls
    /// no more. The others give way so as to stay optimal, and one that reaches zero leaves.
    ///
    /// A newcomer inside their span only trades weight with them, until one leaves and it is outside.
    #[inline(always)]
    pub(super) fn admit<S: Simd>(
        &mut self,
        simd: S,
        gram: &AtomGram<T>,
        (atom, sign, ridge): (usize, T, T),
        mut slope: T,
    ) {
        let penalty = std::mem::replace(&mut self.penalties.col_mut(0)[atom], T::LARGEST);
        let mut newcomer = Member { atom, sign, weight: T::ZERO, penalty, ridge };
        // Each pass but the last removes a member.
        let distance = loop {
            for place in 0..self.members.len() {
                self.given.col_mut(0)[place] = self.products.col(place)[atom];
            }
            let inside = self.solve(simd);
            let distance = (T::ONE + ridge - inside).max(least_distance());
            let (step, leaver) = self.advance(-sign, slope / distance);
            newcomer.weight += sign * step;
            slope = (slope - step * distance).max(T::ZERO);
            match leaver {
                Some(place) => self.remove(simd, place),
                None => break distance,
            }
        };
        self.products.grow(self.members.len() + 1);
        gram.write_column(atom, self.products.col_mut(self.members.len()));
        self.members.push(newcomer);
        self.inverse.push(self.solved.col(0), distance);
        if let Some(distances) = &mut self.distances {
            add_squares(simd, distances, -T::ONE, &self.products, self.inverse.newest());
        }
    }

    /// A Newton step against the members' `slope`s, which only rounding keeps from zero.
    #[inline(always)]
    pub(super) fn polish<S: Simd>(&mut self, simd: S, slope: impl Fn(&Member<T>) -> T) {
        for (given, member) in self.given.col_mut(0).iter_mut().zip(&self.members) {
            *given = slope(member);
        }
        self.solve(simd);
        if let (_, Some(place)) = self.advance(T::ONE, T::ONE) {
            self.remove(simd, place);
        }
    }

    #[inline(always)]
    fn solve<S: Simd>(&mut self, simd: S) -> T {
        // What `given` holds past the members meets zeros in the inverse.
        self.inverse.apply(simd, self.given.col(0), self.solved.col_mut(0))
    }

    /// Moves the weights along `sign` times `solved`, by `most` or until one of them is zero.
    /// Returns the step, and that member's place.
    #[inline(always)]
    fn advance(&mut self, sign: T, most: T) -> (T, Option<usize>) {
        let (mut step, mut leaver) = (most, None);
        for (place, (member, &rate)) in self.members.iter().zip(self.solved.col(0)).enumerate() {
            let (room, fall) =
                ((member.sign * member.weight).max(T::ZERO), -member.sign * sign * rate);
            if fall * step > room {
                (step, leaver) = (room / fall, Some(place));
            }
        }
        for (member, &rate) in self.members.iter_mut().zip(self.solved.col(0)) {
            member.weight += sign * step * rate;
        }
        (step, leaver)
    }

    #[inline(always)]
    fn remove<S: Simd>(&mut self, simd: S, place: usize) {
        let (count, lost) = (self.members.len(), self.solved.col_mut(0));
        self.inverse.swap_remove(simd, place, lost);
        if let Some(distances) = &mut self.distances {
            add_squares(simd, distances, T::ONE, &self.products, &lost[..count]);
        }
        let leaver = self.members.swap_remove(place);
        self.penalties.col_mut(0)[leaver.atom] = leaver.penalty;
        self.products.copy_column(count - 1, place);
    }
}

/// Adds `sign` times the square of each atom's coordinate along a `direction` that mixes the members.
#[inline(always)]
fn add_squares<T: Real, S: Simd>(
    simd: S,
    sums: &mut Padded<T>,
    sign: T,
    products: &Padded<T>,
    direction: &[T],
) {
    let (zeros, sign) = ([Pack::splat(simd, T::ZERO); STRIP], Pack::splat(simd, sign));
    for at in strips::<T, S>(sums.rows()) {
        let coordinates =
            add_columns(simd, zeros, direction.iter().copied().zip(products.columns()), at);
        let mut sum = load(simd, &sums.col(0)[at..]);
        for k in 0..STRIP {
            sum[k] = (coordinates[k] * coordinates[k]).mul_add(sign, sum[k]);
        }
        store(sum, &mut sums.col_mut(0)[at..]);
    }
}
