//! The span of the chosen atoms, which OMP and SOMP both grow by Gram-Schmidt in the Gram domain.

use kernel_core::Real;
use kernel_core::simd::{Pack, Simd, add_scaled, scale};

use crate::AtomGram;
use crate::padded::{Padded, STRIP};
use crate::strip::{Strip, add_columns, load, store, strips};

pub(crate) struct Span<T: Real> {
    pub(crate) chosen: Vec<usize>,
    /// Each unit atom's squared distance from the span.
    pub(crate) distances: Padded<T>,
    /// Column t: every atom's coordinate along the span's t-th orthonormal direction.
    directions: Padded<T>,
    /// The chosen atoms' own coordinates: a Cholesky factor, packed by rows, with its diagonal
    /// inverted.
    triangle: Vec<T>,
    spare: Padded<T>,
}

impl<T: Real> Span<T> {
    /// Room for a span among so many `atoms`. [`clear`](Self::clear) must follow.
    pub(crate) fn new(atoms: usize) -> Self {
        Self {
            chosen: Vec::new(),
            distances: Padded::zeros(atoms, 1),
            directions: Padded::zeros(atoms, 0),
            triangle: Vec::new(),
            spare: Padded::zeros(atoms, 1),
        }
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self, gram: &AtomGram<T>) {
        self.chosen.clear();
        self.triangle.clear();
        for (distance, &factor) in self.distances.col_mut(0).iter_mut().zip(gram.factors()) {
            *distance = if factor > T::ZERO { T::ONE } else { T::ZERO };
        }
    }

    /// Chooses `atom`, and returns one over its distance from the span so far.
    /// [`sweep`](Self::sweep) must follow before the next one is chosen.
    #[inline(always)]
    pub(crate) fn push(&mut self, atom: usize) -> T {
        let inverse = self.distances.col(0)[atom].sqrt().recip();
        for step in 0..self.chosen.len() {
            self.triangle.push(self.directions.col(step)[atom]);
        }
        self.triangle.push(inverse);
        self.chosen.push(atom);
        self.distances.col_mut(0)[atom] = T::ZERO;
        inverse
    }

    /// Computes the newest direction and the distances that it leaves, and hands each strip of both
    /// to `visit` while they are in registers.
    #[inline(always)]
    pub(crate) fn sweep<S: Simd>(
        &mut self,
        simd: S,
        gram: &AtomGram<T>,
        mut visit: impl FnMut(usize, Strip<T, S>, Strip<T, S>),
    ) {
        let step = self.chosen.len() - 1;
        let own = &self.triangle[step * (step + 1) / 2..];
        let inverse = Pack::splat(simd, own[step]);
        let products = gram.column(self.chosen[step], self.spare.col_mut(0));
        self.directions.grow(step + 1);
        let (rows, stride) = (self.directions.rows(), self.directions.stride());
        let (earlier, newest) = self.directions.values_mut().split_at_mut(step * stride);
        let distances = self.distances.col_mut(0);

        for at in strips::<T, S>(rows) {
            let terms = own.iter().map(|&it| -it).zip(earlier.chunks_exact(stride));
            let mut direction = add_columns(simd, load(simd, &products[at..]), terms, at);
            let mut distance = load(simd, &distances[at..]);
            for k in 0..STRIP {
                direction[k] = direction[k] * inverse;
                distance[k] = distance[k] - direction[k] * direction[k];
            }
            store(direction, &mut newest[at..]);
            store(distance, &mut distances[at..]);
            visit(at, direction, distance);
        }
    }

    /// Turns coordinates along the directions into weights of the chosen atoms, by back
    /// substitution (Eq. 23). `values` has a run of `signals` for each direction, in units of `unit`.
    pub(crate) fn to_weights(&self, gram: &AtomGram<T>, values: &mut [T], signals: usize, unit: T) {
        for (step, &atom) in self.chosen.iter().enumerate().rev() {
            let own = &self.triangle[step * (step + 1) / 2..][..=step];
            let (earlier, weights) = values[..(step + 1) * signals].split_at_mut(step * signals);
            let rescale = unit * gram.factors()[atom];
            if let [weight] = weights {
                *weight *= own[step];
                earlier.iter_mut().zip(own).for_each(|(value, &own)| *value -= own * *weight);
                *weight *= rescale;
            } else {
                scale(weights, own[step]);
                for (values, &own) in earlier.chunks_exact_mut(signals).zip(own) {
                    add_scaled(values, -own, weights);
                }
                scale(weights, rescale);
            }
        }
    }
}
