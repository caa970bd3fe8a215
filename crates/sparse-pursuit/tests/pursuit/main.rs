//! Pursuit against its plain definition, and on inputs that trip other tools.

mod edge_cases;
mod properties;
