//! The pipeline from raw samples to labels, on generated data.

mod auto;
mod file;
mod generated;
mod hard_tables;
mod honesty;
mod kinds;
mod pipeline;
mod regression;
mod spec;
mod tables;
