//! The lasso and non-negative OMP, by one active-set method in the Gram domain.
//!
//! An atom's slope is its correlation with the residual, less its l1 penalty. The steepest atom is
//! admitted, and the objective falls with each, so the method ends at the exact minimum
//! (Osborne, Presnell and Turlach 2000; without a penalty, Lawson and Hanson 1974).

mod inverse;
mod support;

use kernel_core::simd::{Pack, Simd};
use kernel_core::{Real, dispatch};
use support::{Member, Support};

use crate::padded::{Padded, STRIP};
use crate::precision::{least_correlation, least_distance, residual};
use crate::strip::{Best, load, store, strips};
use crate::{AtomGram, Code, Coder, Lasso, Pursuit, Selection, Stop};

/// No exact run takes this many rounds an atom, so past it rounding has made a cycle.
const MOST_ROUNDS: usize = 20;
/// Newton steps against rounding. If these few do not close the gap, more will not.
const MOST_POLISHES: usize = 4;
/// With this many active atoms, measuring all slopes takes longer than admitting an atom.
const MANY_MEMBERS: usize = 24;
/// A lasso then tries one atom in a round for every so many active ones.
const MEMBERS_PER_ENTRY: usize = 6;

/// Atoms and the signal are at unit length here, and the penalties are scaled to suit.
pub(crate) struct ActiveSet<T: Real> {
    /// Under non-negative OMP, one without penalties.
    lasso: Lasso,
    /// The limits of non-negative OMP.
    pursuit: Option<Pursuit>,
    support: Support<T>,
    /// The atoms' correlations with the signal, and with its residual.
    initial: Padded<T>,
    correlations: Padded<T>,
    /// The atoms that are tried in a round, with their slopes.
    shortlist: Vec<(T, usize)>,
}

impl<T: Real> ActiveSet<T> {
    pub(crate) fn new(coder: Coder, atoms: usize) -> Self {
        let pursuit = coder.pursuit();
        let by_residual = pursuit.is_some_and(|it| it.selection == Selection::Residual);
        Self {
            lasso: match coder {
                Coder::Lasso(lasso) => lasso,
                _ => Lasso::new(0.0).non_negative(true),
            },
            pursuit,
            support: Support::new(atoms, by_residual),
            initial: Padded::zeros(atoms, 1),
            correlations: Padded::zeros(atoms, 1),
            shortlist: Vec::new(),
        }
    }

    pub(crate) fn code(&mut self, gram: &AtomGram<T>, correlations: &[T], length: T) -> Code<T> {
        let set = &mut *self;
        // The braces move `set`. A closure that only borrows is called through a shim, which is
        // compiled without the vector instructions when the body is this large.
        let stop = dispatch!(|simd| { set }.solve(simd, gram, correlations, length));
        let members = self.support.members.iter().filter(|it| it.sign * it.weight > T::ZERO);
        let residual = residual(self.support.members.len(), self.share(), length);
        let (atoms, weights): (Vec<_>, _) =
            members.map(|it| (it.atom, it.weight * length * gram.factors()[it.atom])).unzip();
        let stop = stop.unwrap_or_else(|| match self.pursuit {
            Some(pursuit) => pursuit.exhausted(atoms.len(), residual, length),
            // Without a penalty the gap proves nothing.
            None if self.lasso.alpha == 0.0 => Stop::NoAtomHelps,
            None if self.is_closed(0..gram.count()) => Stop::Gap,
            None => Stop::Precision,
        });
        Code { atoms, weights, residual, stop }
    }

    #[inline(always)]
    fn start(&mut self, gram: &AtomGram<T>, correlations: &[T], length: T) {
        self.support.clear();
        gram.normalise(correlations, length, self.initial.col_mut(0));
        let alpha = (T::of(self.lasso.alpha) / length.max(T::SMALLEST)).min(T::LARGEST);
        for (penalty, &factor) in self.support.penalties.col_mut(0).iter_mut().zip(gram.factors()) {
            *penalty = alpha * factor;
        }
    }

    /// Returns why it stopped, or `None` if no atom is steeper than rounding.
    #[inline(always)]
    fn solve<S: Simd>(
        &mut self,
        simd: S,
        gram: &AtomGram<T>,
        correlations: &[T],
        length: T,
    ) -> Option<Stop> {
        self.start(gram, correlations, length);
        let (mut polishes, mut rounds) = (0, 0);
        loop {
            let noise = self.noise();
            let steepest = self.measure(simd, noise);
            if let Some(stop) = self.stop(steepest, length) {
                return Some(stop);
            }
            rounds += 1;
            if rounds > MOST_ROUNDS * gram.count() {
                return Some(Stop::Precision);
            }
            // A member's slope is zero but for rounding, and no smaller slope can be trusted.
            let correlations = self.correlations.col(0);
            let error = |it: &Member<T>| {
                correlations[it.atom] - it.ridge * it.weight - it.sign * it.penalty
            };
            let drift =
                self.support.members.iter().fold(T::ZERO, |most, it| error(it).abs().max(most));
            let least = noise + drift + drift;
            match steepest.filter(|&atom| self.slope(atom, correlations[atom]) > least) {
                Some(atom) => {
                    self.shortlist(atom, least);
                    self.admit(simd, gram, least);
                }
                None if drift > noise && polishes < MOST_POLISHES => {
                    self.support.polish(simd, error);
                    polishes += 1;
                }
                None => return None,
            }
        }
    }

    /// The rounding in a correlation, which grows with the weights that are taken off it.
    #[inline(always)]
    fn noise(&self) -> T {
        let weights: T = self.support.members.iter().map(|it| it.weight.abs()).sum();
        let least = if self.pursuit.is_some() { least_correlation() } else { T::ZERO };
        least.max(T::of(4.0) * T::EPSILON * (T::ONE + weights))
    }

    /// How fast the squared residual falls along an atom, in a direction that is allowed.
    #[inline(always)]
    fn pull(&self, correlation: T) -> T {
        if self.lasso.non_negative { correlation } else { correlation.abs() }
    }

    #[inline(always)]
    fn slope(&self, atom: usize, correlation: T) -> T {
        self.pull(correlation) - self.support.penalties.col(0)[atom]
    }

    /// Brings the correlations up to date, and finds the best atom that is steeper than `noise`.
    #[inline(always)]
    fn measure<S: Simd>(&mut self, simd: S, noise: T) -> Option<usize> {
        let Self { lasso, support, initial, correlations, .. } = self;
        let (mut best, barred) = (Best::new(simd), Best::barred(simd));
        let (noise, least) = (Pack::splat(simd, noise), Pack::splat(simd, least_distance()));
        for at in strips::<T, S>(initial.rows()) {
            let strip = support.subtract(simd, load(simd, &initial.col(0)[at..]), at);
            store(strip, &mut correlations.col_mut(0)[at..]);
            let penalty = load(simd, &support.penalties.col(0)[at..]);
            for k in 0..STRIP {
                let slope = if lasso.non_negative { strip[k] } else { strip[k].abs() } - penalty[k];
                let score = match &support.distances {
                    None => slope,
                    Some(distances) => {
                        let distance = &distances.col(0)[at + k * Pack::<T, S>::LEN..];
                        slope * slope / Pack::load(simd, distance).max(least)
                    }
                };
                best.offer(slope.if_above(noise, score, barred));
            }
        }
        best.place()
    }

    /// Lists the atoms to try in this round: the `steepest`, and for a large lasso the next few.
    #[inline(always)]
    fn shortlist(&mut self, steepest: usize, least: T) {
        let members = self.support.members.len();
        let mut list = std::mem::take(&mut self.shortlist);
        list.clear();
        if self.pursuit.is_some() || members < MANY_MEMBERS {
            list.push((T::ZERO, steepest));
        } else {
            let correlations = self.correlations.col(0).iter().enumerate();
            let slopes = correlations.map(|(atom, &it)| (self.slope(atom, it), atom));
            list.extend(slopes.filter(|it| it.0 > least));
            let order = |a: &(T, usize), b: &(T, usize)| b.0.wide().total_cmp(&a.0.wide());
            let count = members / MEMBERS_PER_ENTRY;
            if list.len() > count {
                list.select_nth_unstable_by(count, order);
                list.truncate(count);
            }
            list.sort_unstable_by(order);
        }
        self.shortlist = list;
    }

    /// Admits each listed atom that is still steeper than `least` at its turn.
    #[inline(always)]
    fn admit<S: Simd>(&mut self, simd: S, gram: &AtomGram<T>, least: T) {
        for (turn, &(_, atom)) in self.shortlist.iter().enumerate() {
            let correlation = match turn {
                0 => self.correlations.col(0)[atom],
                _ => self.initial.col(0)[atom] - self.support.product(atom),
            };
            let slope = self.slope(atom, correlation);
            if slope > least {
                let ridge = T::of(self.lasso.ridge) * gram.factors()[atom] * gram.factors()[atom];
                self.support.admit(simd, gram, (atom, correlation.signum(), ridge), slope);
            }
        }
    }

    #[inline(always)]
    fn stop(&self, steepest: Option<usize>, length: T) -> Option<Stop> {
        if let Some(pursuit) = self.pursuit {
            return pursuit.stop(self.support.members.len(), self.share(), length);
        }
        // One atom's gap is quick, and nearly always shows that the whole gap is too large.
        let closed = self.lasso.gap.is_some()
            && self.is_closed(steepest.into_iter())
            && self.is_closed(0..self.correlations.rows());
        closed.then_some(Stop::Gap)
    }

    /// The squared residual.
    #[inline(always)]
    fn share(&self) -> T {
        let (initial, left) = (self.initial.col(0), self.correlations.col(0));
        let members = self.support.members.iter();
        T::ONE - members.map(|it| it.weight * (initial[it.atom] + left[it.atom])).sum()
    }

    /// Whether the duality gap would be small enough, if only the members and these `atoms` existed.
    /// The dual point is the residual, shrunk until no correlation passes its penalty. A ridge counts
    /// as further entries of the atoms.
    #[inline(always)]
    fn is_closed(&self, atoms: impl Iterator<Item = usize>) -> bool {
        let (correlations, penalties) = (self.correlations.col(0), self.support.penalties.col(0));
        let mut shrink = T::ONE;
        let mut bound = |pull: T, penalty: T| {
            if pull * shrink > penalty {
                shrink = penalty / pull;
            }
        };
        atoms.for_each(|atom| bound(self.pull(correlations[atom]), penalties[atom]));
        let (mut squared, mut paid, mut gained) = (self.share().max(T::ZERO), T::ZERO, T::ZERO);
        for member in &self.support.members {
            let correlation = correlations[member.atom] - member.ridge * member.weight;
            bound(self.pull(correlation), member.penalty);
            squared += member.ridge * member.weight * member.weight;
            paid += member.penalty * member.weight.abs();
            gained += member.weight * correlation;
        }
        let fit = squared / T::of(2.0);
        let gap = fit * (T::ONE - shrink).powi(2) + paid - shrink * gained;
        gap <= self.lasso.allowed_gap::<T>() * (fit + paid)
    }
}
