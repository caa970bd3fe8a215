//! Recovers a spike and a cosine from their sum.

use sparse_pursuit::{DMatrix, Pursuit};

fn main() -> sparse_pursuit::Result<()> {
    // 64 spikes, then 64 cosines.
    let atoms = DMatrix::from_fn(64, 128, |time, atom| match atom.checked_sub(64) {
        None => f64::from(time == atom),
        Some(pitch) => (std::f64::consts::PI * (time as f64 + 0.5) * pitch as f64 / 64.0).cos(),
    });
    let signal = 3.0 * atoms.column(20) - 0.5 * atoms.column(64 + 7);

    let code = Pursuit::atoms(10).tolerance(1e-6).omp_one(&atoms, signal.as_slice())?;
    for (atom, weight) in code.atoms.iter().zip(&code.weights) {
        println!("atom {atom}: weight {weight:.3}");
    }
    println!("residual {:.1e}, stopped by {:?}", code.residual, code.stop);
    Ok(())
}
