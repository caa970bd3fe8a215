//! Kernels that are functions of the inner product.

use serde::{Deserialize, Serialize};

use super::{Form, Kernel, Panels, Prepared, TILE, Tiles};
use crate::simd::dot;
use crate::{ColumnsMut, Error, Real, Result, View, check, dispatch};

/// k(x, y) = xᵀy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Linear;

impl<T: Real> Kernel<T> for Linear {
    fn eval(&self, x: &[T], y: &[T]) -> T {
        dot(x, y)
    }

    fn form(&self) -> Form<'_> {
        Form::Linear
    }

    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        Box::new(Products { panels: Panels::new(&samples), power: None })
    }
}

/// k(x, y) = (gamma · xᵀy + offset)^degree.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Polynomial {
    /// From 1 to 64.
    pub degree: u32,
    /// Above 0.
    pub gamma: f64,
    /// At least 0, without which this is no Mercer kernel.
    pub offset: f64,
}

impl Polynomial {
    /// (xᵀy)^degree.
    pub fn new(degree: u32) -> Self {
        Self { degree, gamma: 1.0, offset: 0.0 }
    }

    /// Sets the factor on the inner product.
    pub fn gamma(self, gamma: f64) -> Self {
        Self { gamma, ..self }
    }

    /// Sets the constant that is added to the inner product.
    pub fn offset(self, offset: f64) -> Self {
        Self { offset, ..self }
    }

    pub(super) fn of_product<T: Real>(&self, product: T) -> T {
        (T::of(self.gamma) * product + T::of(self.offset)).powi(self.degree as i32)
    }

    /// Turns at most a tile's height of inner products into kernel values.
    #[inline(always)]
    fn raise<T: Real>(&self, values: &mut [T], bases: &mut [T; TILE]) {
        let (gamma, offset) = (T::of(self.gamma), T::of(self.offset));
        for (value, base) in values.iter_mut().zip(bases.iter_mut()) {
            *base = gamma * *value + offset;
            *value = *base;
        }
        // Square and multiply, along the bits of the degree.
        for bit in (0..self.degree.max(1).ilog2()).rev() {
            let set = self.degree >> bit & 1 == 1;
            for (value, &base) in values.iter_mut().zip(bases.iter()) {
                *value = *value * *value * if set { base } else { T::ONE };
            }
        }
    }
}

impl<T: Real> Kernel<T> for Polynomial {
    fn eval(&self, x: &[T], y: &[T]) -> T {
        self.of_product(dot(x, y))
    }

    fn fit(&self, _: View<T>) -> Result<Self> {
        if !(1..=64).contains(&self.degree) {
            return Err(Error::setting("the polynomial's degree", self.degree, "from 1 to 64"));
        }
        check::positive("the polynomial's gamma", self.gamma)?;
        check::non_negative("the polynomial's offset", self.offset)?;
        Ok(*self)
    }

    fn form(&self) -> Form<'_> {
        Form::Polynomial(*self)
    }

    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        Box::new(Products { panels: Panels::new(&samples), power: Some(*self) })
    }
}

struct Products<T: Real> {
    panels: Panels<T>,
    power: Option<Polynomial>,
}

impl<T: Real> Prepared<T> for Products<T> {
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        Box::new(move |rows, columns, mut out| {
            self.panels.products(&rows, others.columns_range(columns), &mut out);
            if let Some(power) = self.power {
                let mut bases = [T::ZERO; TILE];
                dispatch!(|_simd| for column in 0..out.ncols() {
                    power.raise(out.col_mut(column), &mut bases);
                });
            }
        })
    }
}
