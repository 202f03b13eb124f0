//! A Hamming distance.

use crate::output::Report;
use crate::output::csv::Sheet;
use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use twinops::{Device, View};

pub struct Distance {
    /// Of the inputs.
    pub summary: String,
    pub device: Device,
    pub distance: i64,
    pub bits: u64,
}

impl Report for Distance {
    fn text(&self) -> Result<String> {
        let Self { summary, device, distance, bits } = self;
        Ok(format!("{summary} on {device}: {distance} of {bits} bits differ"))
    }

    fn json(&self) -> Result<impl Serialize> {
        Ok(json!({"bits": self.bits, "device": self.device.to_string(), "distance": self.distance}))
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        let distance = View::from_slice(std::slice::from_ref(&self.distance), &[]);
        vec![("distance".into(), distance.expect("a 0-d tensor holds one element"))]
    }

    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        sheet.header(["distance"])?;
        self.with_array(|distance| sheet.tensor(distance, 1, &[]))
    }
}
