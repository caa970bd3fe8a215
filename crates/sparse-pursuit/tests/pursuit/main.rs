//! Each coder against its plain definition, and on inputs that trip other tools.

mod edge_cases;
mod l1;
mod masks;
mod properties;
mod support;
