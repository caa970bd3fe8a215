//! The set-up of each of the paper's tables, and every method's settings in it.

use kdict::Rule;
use kernel_core::{Gaussian, Kernel, Linear, Polynomial};

use crate::methods::{ClassKSvd, Design, Discriminative, Dksvd, Fddl, Klda, Kpca, Src, Svm};
use crate::{Contender, Entry, Protocol};

/// The paper's kernel for digits.
pub const QUARTIC: Polynomial = Polynomial { degree: 4, gamma: 1.0, offset: 0.0 };
/// The paper's kernel for faces.
pub const FACE_KERNEL: Gaussian = Gaussian { width: Some(1.6) };

/// A protocol with the kernel and the dictionaries that go with it.
#[derive(Clone, Copy)]
pub struct Setup<K> {
    /// The data.
    pub protocol: Protocol,
    /// The kernel of every kernel method.
    pub kernel: K,
    /// That kernel in words.
    pub formula: &'static str,
    /// The size and the rule of every dictionary method.
    pub design: Design,
}

/// Table 1.
pub const USPS: Setup<Polynomial> = Setup {
    protocol: Protocol::USPS,
    kernel: QUARTIC,
    formula: "(xᵀy)⁴",
    design: Design { atoms: 100, sparsity: 10, rule: Rule::PerClass },
};

/// Table 1 at half the size, on the embedded digits.
pub const DIGITS: Setup<Polynomial> = Setup {
    protocol: Protocol::DIGITS,
    design: Design { atoms: 50, sparsity: 5, rule: Rule::PerClass },
    ..USPS
};

/// Table 2, second row.
pub const YALE_B: Setup<Gaussian> = Setup {
    protocol: Protocol::YALE_B,
    kernel: FACE_KERNEL,
    formula: "exp(−‖x − y‖² / 1.6)",
    design: Design { atoms: 20, sparsity: 35, rule: Rule::Joint { eta: 0.5 } },
};

/// Table 2, first row.
pub const AR: Setup<Gaussian> = Setup {
    protocol: Protocol::AR,
    design: Design { atoms: 7, sparsity: 23, ..YALE_B.design },
    ..YALE_B
};

/// Table 3.
pub const AR_GENDER: Setup<Gaussian> = Setup {
    protocol: Protocol::AR_GENDER,
    design: Design { atoms: 100, sparsity: 30, rule: Rule::PerClass },
    ..YALE_B
};

impl<K: Kernel<f64> + Copy> Setup<K> {
    /// The protocol and the kernel in words.
    pub fn describe(&self) -> String {
        format!("{} Kernel: {}.", self.protocol.describe(), self.formula)
    }

    /// NLDD with the paper's weights.
    pub fn nldd(&self) -> Discriminative<K> {
        Discriminative::new(self.kernel, self.design)
    }

    /// The method called `name`.
    ///
    /// # Panics
    /// If there is no such method.
    pub fn entry(&self, name: &str) -> Entry {
        let Self { kernel, design, .. } = *self;
        let method: Box<dyn Contender> = match name {
            "ksvd" => Box::new(ClassKSvd { kernel: Linear, design }),
            "src" => Box::new(Src::validated()),
            "svm" => Box::new(Svm::validated(kernel)),
            "dksvd" => Box::new(Dksvd::validated(design.atoms)),
            "fddl" => Box::new(Fddl::validated(design.atoms, design.rule == Rule::PerClass)),
            "kpca" => Box::new(Kpca { kernel, components: 512 }),
            "klda" => Box::new(Klda::validated(kernel)),
            "kernel-ksvd" => Box::new(ClassKSvd { kernel, design }),
            "nldd" => Box::new(self.nldd()),
            _ => panic!("there is no method {name}"),
        };
        // Several experiments test the same models.
        Entry { name: name.into(), method, paper: None, most_draws: usize::MAX, kept: true }
    }
}
