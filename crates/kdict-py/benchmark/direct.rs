//! The Rust side of `overhead.py`: makes each call that is named on standard input, on the arrays
//! and the model in the folder that it is given, and prints the seconds that it took.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs, io};

use anyhow::{Context, Result, bail};
use kdict::{KSvd, Nldd, Pursuit};
use kdict_pipeline::{AnyKernel, Method, Pipeline, Settings};
use kernel_core::{DMatrix, Gaussian, Linear, Silent, gram};
use mkpca::KernelPca;

const FEATURES: usize = 256;

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).context("give the folder")?);
    let bytes = fs::read(folder.join("samples"))?;
    let values: Vec<f64> = bytes.as_chunks().0.iter().map(|&it| f64::from_ne_bytes(it)).collect();
    let x = DMatrix::from_vec(FEATURES, values.len() / FEATURES, values);
    let (atoms, few) = (x.columns(0, 512), x.columns(0, 3000));
    let labels: Vec<usize> = (0..few.ncols()).map(|sample| sample % 10).collect();
    let names: Vec<String> = (0..10).map(|class| class.to_string()).collect();
    let model = Pipeline::<f64>::load(folder.join("model"))?;

    let kernel = AnyKernel::from(Gaussian::with_width(FEATURES as f64));
    let pca = Settings::new(Method::KernelPca(KernelPca::new(kernel.clone()).components(10)));
    let nldd = Settings::new(Method::Nldd(Nldd::new(kernel.clone())));
    let ksvd = KSvd::new(Linear.into()).atoms(256).sparsity(10).iterations(3);
    let ksvd = Settings::new(Method::Dictionary(ksvd));
    let groups = vec![20; x.ncols() / 20];

    for call in io::stdin().lines() {
        let start = Instant::now();
        match call?.as_str() {
            "kernel_matrix" => consume(gram(&kernel, &x)?),
            "omp" => consume(Pursuit::atoms(10).omp(&atoms, &x)?),
            "somp" => consume(Pursuit::atoms(10).somp_groups(&atoms, &x, &groups)?),
            "KSVD.fit" => consume(ksvd.fit(&x, &Silent)?),
            "KernelPCA.fit_transform" => consume(pca.fit_transform(&few, &Silent)?),
            "NLDDClassifier.fit" => consume(nldd.fit_classifier(&few, &labels, &names, &Silent)?),
            "predict" => consume(model.predict(&x)?),
            "predict, one sample" => consume(model.predict(&x.columns(0, 1))?),
            other => bail!("no call is named {other}"),
        }
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}

fn consume<T>(result: T) {
    black_box(result);
}
