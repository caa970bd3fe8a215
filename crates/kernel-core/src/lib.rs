//! Kernels and the linear algebra beneath them.
