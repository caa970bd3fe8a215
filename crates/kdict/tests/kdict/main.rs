//! Dictionary learning against plain transcriptions of the paper, and on awkward inputs.

mod edge_cases;
mod paper;
mod properties;
mod readout;
mod support;
mod trained;
