//! Dictionary learning against plain transcriptions of the paper, and on awkward inputs.

mod coders;
mod edge_cases;
mod online;
mod paper;
mod properties;
mod readout;
mod support;
mod trained;
