//! Kernel PCA as a feature extractor (Schölkopf, Smola and Müller 1998).

use anyhow::Result;
use kernel_core::{Kernel, Linear};
use mkpca::KernelPca;

use super::{Contender, Fitted, Svm};
use crate::Samples;

/// Kernel principal components, then a linear SVM on them whose C is chosen by validation.
#[derive(Clone, Debug)]
pub struct Kpca<K> {
    /// The kernel.
    pub kernel: K,
    /// The most components.
    pub components: usize,
}

impl<K: Kernel<f64>> Contender for Kpca<K> {
    fn fit(&self, train: &Samples, seed: u64) -> Result<Fitted> {
        let pca = KernelPca::new(self.kernel.clone()).components(self.components).seed(seed);
        let (pca, scores) = pca.fit_transform(&train.x)?;
        let svm = Svm::validated(Linear).fit(&train.with_features(scores), seed)?;
        let settings = format!("{} components, linear SVM, {}", pca.components(), svm.settings);
        Ok(Fitted::new(settings, move |samples| svm.predict(&pca.transform(samples)?)))
    }
}
