//! A smooth first guess at missing pixels.

use kernel_core::{Result, parallel};

use super::planes::Planes;

/// Each size starts from the answer at half the size, so these few rounds are enough.
const ROUNDS: usize = 8;
/// A hole is wide if it takes this many halvings to close.
const WIDE: usize = 2;
/// The weight of the slope beside that of the bending. It keeps a wide hole from overshooting.
const TENSION: f32 = 0.5;

/// `refine(planes, missing)` improves a guess.
pub(super) type Refine<'a> = dyn Fn(&mut Planes, &[bool]) -> Result<()> + 'a;

/// Fills the `missing` pixels so that the planes bend little, and returns how often the image must be
/// halved until none is missing. Some pixel must be known.
///
/// It starts from the image at half the size. Where that still has wide holes, `refine` carries
/// the edges around them further in than a patch at the full size could.
pub(super) fn fill(planes: &mut Planes, missing: &[bool], refine: &Refine) -> Result<usize> {
    if !missing.contains(&true) {
        return Ok(0);
    }
    // At half the size, a pixel is the mean of the known ones among its four.
    let shape = (planes.height, planes.width);
    let (height, width) = (shape.0.div_ceil(2), shape.1.div_ceil(2));
    let parent = |at: usize| at / shape.1 / 2 * width + at % shape.1 / 2;
    let pixels = |wanted: bool| (0..missing.len()).filter(move |&at| missing[at] == wanted);
    let mut counts = vec![0_u8; height * width];
    pixels(false).for_each(|at| counts[parent(at)] += 1);
    let halved = |plane: &Vec<f32>| {
        let mut means = vec![0.0; counts.len()];
        pixels(false).for_each(|at| means[parent(at)] += plane[at] / f32::from(counts[parent(at)]));
        means
    };
    let mut coarse = Planes { height, width, values: parallel::map(&planes.values, halved) };
    let holes: Vec<bool> = counts.iter().map(|&count| count == 0).collect();
    let depth = fill(&mut coarse, &holes, refine)?;
    if depth >= WIDE {
        refine(&mut coarse, &holes)?;
    }
    parallel::map(planes.values.iter_mut().zip(&coarse.values), |(plane, coarse)| {
        pixels(true).for_each(|at| plane[at] = coarse[parent(at)]);
        (0..ROUNDS).for_each(|_| relax(plane, missing, shape));
    });
    Ok(depth + 1)
}

/// One Gauss-Seidel round on the biharmonic equation under tension, with the edge pixels repeated outwards.
fn relax(plane: &mut [f32], missing: &[bool], (height, width): (usize, usize)) {
    let around = |at: usize, length: usize| {
        [0, 1, 2, 3, 4].map(|k| (at + k).saturating_sub(2).min(length - 1))
    };
    for (row, flags) in missing.chunks_exact(width).enumerate() {
        let rows = around(row, height).map(|row| row * width);
        for column in (0..width).filter(|&column| flags[column]) {
            let columns = around(column, width);
            let sum = |places: [(usize, usize); 4]| {
                places.iter().map(|&(i, j)| plane[rows[i] + columns[j]]).sum::<f32>()
            };
            let near = sum([(1, 2), (3, 2), (2, 1), (2, 3)]);
            let diagonal = sum([(1, 1), (1, 3), (3, 1), (3, 3)]);
            let far = sum([(0, 2), (4, 2), (2, 0), (2, 4)]);
            plane[rows[2] + column] =
                ((8.0 + TENSION) * near - 2.0 * diagonal - far) / (20.0 + 4.0 * TENSION);
        }
    }
}
