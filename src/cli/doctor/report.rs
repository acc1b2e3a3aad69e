//! What the doctor has found, as JSON and as text.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use super::probe::Finding;
use crate::{
    Size,
    cl::Device,
    system::{
        advice::Need,
        survey::{System, Vendor},
    },
};

#[derive(Serialize)]
pub struct Report {
    pub schema: u32,
    pub pixcl: &'static str,
    pub system: System,
    pub architecture: &'static str,
    pub gpu_vendors: Vec<Vendor>,
    pub has_display: bool,
    pub environment: BTreeMap<String, String>,
    pub opencl: Finding,
    pub devices: Vec<DeviceFacts>,
    pub idle_drivers: Vec<Finding>,
    pub opengl: Finding,
    pub routes: Vec<RouteFinding>,
    pub ffmpeg: Option<String>,
}

#[derive(Serialize)]
pub struct RouteFinding {
    pub route: &'static str,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Serialize, Deserialize)]
pub struct DeviceFacts {
    index: usize,
    name: String,
    platform: String,
    is_gpu: bool,
    version: String,
    driver: String,
    memory_bytes: u64,
    largest_group: u64,
    largest_image: Option<Size>,
    extensions: Vec<String>,
}

impl From<&Device> for DeviceFacts {
    fn from(device: &Device) -> Self {
        Self {
            index: device.index,
            name: device.name.clone(),
            platform: device.platform_name.clone(),
            is_gpu: device.is_gpu(),
            version: device.version(),
            driver: device.driver(),
            memory_bytes: device.memory(),
            largest_group: device.max_group(),
            largest_image: device.has_images().then(|| device.max_image()),
            extensions: device.extensions().split_whitespace().map(String::from).collect(),
        }
    }
}

impl fmt::Display for DeviceFacts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { index, name, platform, version, driver, .. } = self;
        let kind = if self.is_gpu { "GPU" } else { "not a GPU" };
        writeln!(f, "  {index}: {name} ({platform})")?;
        write!(f, "     {kind}, {version}, driver {driver}, {} MiB, ", self.memory_bytes >> 20)?;
        match self.largest_image {
            Some(size) => writeln!(f, "images up to {size}"),
            None => writeln!(f, "no image support, so pixcl can't use it"),
        }
    }
}

/// Writes `finding` after `label`, with its advice under it.
fn write_finding(f: &mut fmt::Formatter, label: &str, finding: &Finding) -> fmt::Result {
    writeln!(f, "  {label}{}", finding.text)?;
    match &finding.advice {
        Some(advice) => writeln!(f, "    try: {advice}"),
        None => Ok(()),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "pixcl {}\n\nOpenCL", self.pixcl)?;
        for device in &self.devices {
            device.fmt(f)?;
        }
        if !self.opencl.works && self.idle_drivers.is_empty() {
            write_finding(f, "", &self.opencl)?;
        }
        for finding in &self.idle_drivers {
            write_finding(f, "", finding)?;
        }

        writeln!(f, "\nOpenGL")?;
        write_finding(f, "", &self.opengl)?;
        if !self.has_display {
            writeln!(f, "  there is no display, so no window can open; render, check and bench need none")?;
        }

        writeln!(f, "\nRoutes")?;
        for RouteFinding { route, finding } in &self.routes {
            let verdict = if finding.works { "works, on" } else { "not available:" };
            write_finding(f, &format!("{route:11} {verdict} "), finding)?;
        }
        if let Some(first) = self.routes.iter().find(|it| it.finding.works) {
            writeln!(f, "\n--route auto takes {}.", first.route)?;
        }
        if self.ffmpeg.is_none() {
            writeln!(f, "\nVideo and sound need ffmpeg: {}.", Need::Ffmpeg.advice())?;
        }
        Ok(())
    }
}
