//! Compiles the generic numerical code here, once for each precision, and not in every caller.

use kdict::{Code, Data};
use kernel_core::{DMatrix, Observer, Real, Result, View};

use super::fit::Fitted;
use super::{AnyPipeline, Atoms, Pipeline, Settings, apply, fit, more, pictures};
use crate::file::{Container, read, write};
use crate::{Auto, FileError, Tuned, auto};

/// `f32` or `f64`.
pub trait Precision: Compiled {
    /// `"f32"` or `"f64"`.
    const NAME: &'static str;

    /// Forgets the precision.
    fn erase(pipeline: Pipeline<Self>) -> AnyPipeline;
}

impl Precision for f32 {
    const NAME: &'static str = "f32";

    fn erase(pipeline: Pipeline<Self>) -> AnyPipeline {
        AnyPipeline::F32(pipeline)
    }
}

impl Precision for f64 {
    const NAME: &'static str = "f64";

    fn erase(pipeline: Pipeline<Self>) -> AnyPipeline {
        AnyPipeline::F64(pipeline)
    }
}

macro_rules! compiled {
    ($($module:ident::$name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {
        /// The entry points, which no other crate can name.
        pub trait Compiled: Real {
            $(#[doc(hidden)] fn $name($($argument: $type),*) -> $output;)*
        }
        compiled!(f32: $($module::$name($($argument: $type),*) -> $output;)*);
        compiled!(f64: $($module::$name($($argument: $type),*) -> $output;)*);
    };
    ($float:ty: $($module:ident::$name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {
        impl Compiled for $float {
            $(#[inline(never)]
            fn $name($($argument: $type),*) -> $output {
                $module::$name($($argument),*)
            })*
        }
    };
}

compiled! {
    fit::fit(settings: &Settings, data: Data<Self>, observer: &dyn Observer) -> Result<Fitted<Self>>;
    auto::tune(settings: &Auto, data: Data<Self>, observer: &dyn Observer) -> Result<Tuned<Self>>;
    apply::predict(pipeline: &Pipeline<Self>, samples: View<Self>) -> Result<Vec<usize>>;
    apply::scores(pipeline: &Pipeline<Self>, samples: View<Self>) -> Result<DMatrix<Self>>;
    apply::probabilities(pipeline: &Pipeline<Self>, samples: View<Self>) -> Result<DMatrix<Self>>;
    apply::values(pipeline: &Pipeline<Self>, samples: View<Self>) -> Result<Vec<Self>>;
    apply::intervals(pipeline: &Pipeline<Self>, samples: View<Self>, coverage: f64) -> Result<DMatrix<Self>>;
    apply::transform(pipeline: &Pipeline<Self>, samples: View<Self>) -> Result<DMatrix<Self>>;
    apply::encode(pipeline: &Pipeline<Self>, samples: View<Self>) -> Result<Vec<Code<Self>>>;
    apply::inverse_transform(pipeline: &Pipeline<Self>, scores: View<Self>) -> Result<DMatrix<Self>>;
    apply::reconstruction_errors(pipeline: &Pipeline<Self>, samples: View<Self>) -> Result<Vec<Self>>;
    apply::anomaly_scores(pipeline: &Pipeline<Self>, samples: View<Self>) -> Result<Vec<f64>>;
    apply::blame(pipeline: &Pipeline<Self>, samples: View<Self>) -> Result<DMatrix<Self>>;
    more::partial_fit(pipeline: &mut Pipeline<Self>, samples: View<Self>) -> Result<f64>;
    more::sums(pipeline: &Pipeline<Self>, data: Data<Self>) -> Result<Vec<f64>>;
    more::refit(pipeline: &mut Pipeline<Self>, sums: &[f64], count: usize) -> Result<()>;
    pictures::atoms(pipeline: &Pipeline<Self>, limit: usize) -> Result<Atoms<Self>>;
    write::write(pipeline: &Pipeline<Self>) -> Result<Vec<u8>, FileError>;
    read::read(container: &Container) -> Result<Pipeline<Self>, FileError>;
}
