//! Kernels made from other kernels.

use serde::{Deserialize, Serialize};

use super::{Kernel, Prepared, Tiles};
use crate::linalg::zeros;
use crate::{Columns, ColumnsMut, Real, Result, View};

macro_rules! pair_of_kernels {
    ($(#[$doc:meta])* $name:ident, $operator:tt) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $name<A, B>(pub A, pub B);

        impl<T: Real, A: Kernel<T>, B: Kernel<T>> Kernel<T> for $name<A, B> {
            fn eval(&self, x: &[T], y: &[T]) -> T {
                self.0.eval(x, y) $operator self.1.eval(x, y)
            }

            fn diagonal(&self, x: &[T]) -> T {
                self.0.diagonal(x) $operator self.1.diagonal(x)
            }

            fn fit(&self, samples: View<T>) -> Result<Self> {
                Ok(Self(self.0.fit(samples)?, self.1.fit(samples)?))
            }

            fn check(&self, samples: View<T>) -> Result<()> {
                self.0.check(samples)?;
                self.1.check(samples)
            }

            fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
                let parts = [self.0.prepare(samples), self.1.prepare(samples)];
                Box::new(Merged { parts, merge: |a: T, b: T| a $operator b })
            }
        }
    };
}

pair_of_kernels!(
    /// The sum of two kernels.
    Sum, +
);
pair_of_kernels!(
    /// The product of two kernels.
    Product, *
);

struct Merged<T, F> {
    parts: [Box<dyn Prepared<T>>; 2],
    merge: F,
}

impl<T: Real, F: Fn(T, T) -> T + Send + Sync> Prepared<T> for Merged<T, F> {
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        let [first, second] = self.parts.each_ref().map(|part| part.against(others));
        Box::new(move |rows, columns, mut out| {
            let mut tile = zeros(rows.len(), columns.len());
            first(rows.clone(), columns.clone(), out.whole_mut());
            second(rows, columns, tile.whole_mut());
            for column in 0..tile.ncols() {
                for (a, &b) in out.col_mut(column).iter_mut().zip(tile.col(column)) {
                    *a = (self.merge)(*a, b);
                }
            }
        })
    }
}

/// A kernel scaled to a unit diagonal: k(x, y) / √(k(x, x) k(y, y)).
///
/// A sample whose k(x, x) is 0, such as a blank image under a polynomial kernel, stays at 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Normalised<K>(pub K);

impl<K> Normalised<K> {
    fn factor<T: Real>(&self, x: &[T]) -> T
    where
        K: Kernel<T>,
    {
        let squared = self.0.diagonal(x);
        if squared <= T::ZERO { T::ZERO } else { squared.sqrt().recip() }
    }

    fn factors<T: Real>(&self, samples: View<T>) -> Vec<T>
    where
        K: Kernel<T>,
    {
        (0..samples.ncols()).map(|index| self.factor(samples.col(index))).collect()
    }
}

impl<T: Real, K: Kernel<T>> Kernel<T> for Normalised<K> {
    fn eval(&self, x: &[T], y: &[T]) -> T {
        self.0.eval(x, y) * self.factor(x) * self.factor(y)
    }

    fn diagonal(&self, x: &[T]) -> T {
        let squared = self.0.diagonal(x);
        // An overflow is passed on, to be reported.
        if squared > T::ZERO && squared.is_finite() { T::ONE } else { squared }
    }

    fn fit(&self, samples: View<T>) -> Result<Self> {
        self.0.fit(samples).map(Self)
    }

    fn check(&self, samples: View<T>) -> Result<()> {
        self.0.check(samples)
    }

    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        let (inner, factors) = (self.0.prepare(samples), self.factors(samples));
        Box::new(Scaled { kernel: self.clone(), inner, factors })
    }
}

struct Scaled<T, K> {
    kernel: Normalised<K>,
    inner: Box<dyn Prepared<T>>,
    factors: Vec<T>,
}

impl<T: Real, K: Kernel<T>> Prepared<T> for Scaled<T, K> {
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        let (inner, other_factors) = (self.inner.against(others), self.kernel.factors(others));
        Box::new(move |rows, columns, mut out| {
            inner(rows.clone(), columns.clone(), out.whole_mut());
            for (place, &other) in other_factors[columns].iter().enumerate() {
                for (value, &own) in out.col_mut(place).iter_mut().zip(&self.factors[rows.clone()])
                {
                    *value = *value * own * other;
                }
            }
        })
    }
}
