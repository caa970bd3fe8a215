//! Chooses one shape for a folder of training images.

use crate::limits::{Budget, MAX_FEATURES};
use kdict_data::ImageShape;

/// Lengths for the longer side. A classifier gains little from more than the first, and loses much
/// with less than the last.
const SIDES: [usize; 3] = [64, 48, 32];

/// The images' own shape if they share one that fits in memory. Otherwise their median shape, made
/// smaller, and in the last resort grey.
pub(super) fn choose(shapes: &[ImageShape], channels: usize, budget: Budget) -> ImageShape {
    let median = |side: fn(&ImageShape) -> usize| {
        let mut sides: Vec<_> = shapes.iter().map(side).collect();
        sides.sort_unstable();
        sides[sides.len() / 2]
    };
    let usual = ImageShape {
        height: median(|shape| shape.height),
        width: median(|shape| shape.width),
        channels,
    };
    let longer = usual.height.max(usual.width);
    let smaller = SIDES.map(|most| {
        let scaled = |side: usize| ((side * most.min(longer) + longer / 2) / longer).max(1);
        ImageShape { height: scaled(usual.height), width: scaled(usual.width), channels }
    });
    let is_shared = shapes.iter().all(|shape| shape.grey() == usual.grey());
    let fits = |shape: &ImageShape| {
        shape.values() <= MAX_FEATURES && shapes.len() <= budget.samples(shape.values())
    };
    let mut choices = is_shared.then_some(usual).into_iter().chain(smaller);
    choices.find(fits).unwrap_or(smaller[SIDES.len() - 1].grey())
}
