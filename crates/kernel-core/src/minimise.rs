//! Minimising a smooth function by L-BFGS.

use std::collections::VecDeque;

use crate::simd::{add_scaled, dot, scale};

/// The steps whose curvature is remembered.
const MEMORY: usize = 8;
const HALVINGS: usize = 20;

/// Moves `point` downhill for up to `steps` steps, until a step gains less than `tolerance`.
/// `loss(point, gradient)` returns the function's value and writes its gradient. Returns the last
/// value.
pub fn minimise(
    point: &mut [f64],
    (steps, tolerance): (usize, f64),
    loss: &mut dyn FnMut(&[f64], &mut [f64]) -> f64,
) -> f64 {
    let (mut gradient, mut next_gradient) = (vec![0.0; point.len()], vec![0.0; point.len()]);
    let mut value = loss(point, &mut gradient);
    // Each step taken, the change in the gradient, and their inner product.
    let mut history: VecDeque<(Vec<f64>, Vec<f64>, f64)> = VecDeque::new();
    for _ in 0..steps {
        let mut step = gradient.clone();
        let mut shares = Vec::new();
        for (moved, change, curvature) in history.iter().rev() {
            shares.push(dot(moved, &step) / curvature);
            add_scaled(&mut step, -shares[shares.len() - 1], change);
        }
        let unit = history.back().map(|(_, change, curvature)| curvature / dot(change, change));
        scale(&mut step, unit.unwrap_or_else(|| dot(&gradient, &gradient).sqrt().recip()));
        for ((moved, change, curvature), share) in history.iter().zip(shares.iter().rev()) {
            let correction = share - dot(change, &step) / curvature;
            add_scaled(&mut step, correction, moved);
        }
        scale(&mut step, -1.0);

        let accepted = (0..HALVINGS).find_map(|_| {
            let slope = dot(&step, &gradient);
            let next: Vec<f64> = point.iter().zip(&step).map(|(from, by)| from + by).collect();
            let found = (slope < 0.0).then(|| loss(&next, &mut next_gradient))?;
            let is_enough = found <= value + 1e-4 * slope;
            scale(&mut step, if is_enough { 1.0 } else { 0.3 });
            is_enough.then_some((found, next))
        });
        let Some((found, next)) = accepted else { break };
        point.copy_from_slice(&next);
        let change: Vec<f64> = next_gradient.iter().zip(&gradient).map(|(a, b)| a - b).collect();
        std::mem::swap(&mut gradient, &mut next_gradient);
        // The first step's length is a guess, so a small gain there says nothing.
        let is_settled = value - found < tolerance && !history.is_empty();
        value = found;
        if is_settled {
            break;
        }
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            history.push_back((step, change, curvature));
            history.drain(..history.len().saturating_sub(MEMORY));
        }
    }
    value
}
