//! The pipeline from raw samples to labels, on generated data.

mod atoms;
mod auto;
mod file;
mod generated;
mod hard_tables;
mod honesty;
mod kinds;
mod more;
mod pipeline;
mod regression;
mod scales;
mod spec;
mod tables;
