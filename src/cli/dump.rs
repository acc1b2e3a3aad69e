//! `pixcl render --dump`: resources as NumPy files.

use std::{
    fs::File,
    io::BufWriter,
    path::{Path, PathBuf},
    str::FromStr,
};

use super::failure::{Failure, Outcome};
use crate::{
    Error, Frames, Result,
    embedder::Embedder,
    export::Staging,
    sketch::{plan::Plan, suggest},
};

#[derive(Clone, Debug)]
pub struct DumpRequest {
    resource: String,
    pub path: PathBuf,
}

impl FromStr for DumpRequest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=') {
            Some((name, path)) if path.to_lowercase().ends_with(".npy") => {
                Ok(Self { resource: name.trim().into(), path: path.into() })
            }
            _ => Err("write NAME=FILE.npy"),
        }
    }
}

/// A request that is known to be possible.
pub struct Dump {
    resource: usize,
    staging: Staging,
    name: PathBuf,
}

impl Dump {
    /// Checks `requests` against `plan`. No file may replace one of the `inputs`, or another of them.
    pub fn prepare(
        requests: &[DumpRequest],
        plan: &Plan,
        inputs: &[&Path],
        embedder: &dyn Embedder,
    ) -> Outcome<Vec<Self>> {
        let mut taken = inputs.to_vec();
        let mut dumps = Vec::new();
        for DumpRequest { resource, path } in requests {
            let names = plan.resources.iter().map(|resource| resource.name.as_str());
            let found = plan.resource_named(resource).or((resource == "screen").then_some(plan.screen));
            let resource = found.ok_or_else(|| Failure::Usage(suggest::unknown("image or buffer", resource, names)))?;
            let (staging, name) = Staging::beside(path, embedder)?;
            staging.spare(&taken, [name.clone()].into_iter())?;
            taken.push(path);
            dumps.push(Self { resource, staging, name });
        }
        Ok(dumps)
    }

    /// Writes what the last of `frames` has left.
    pub fn write(self, frames: &Frames) -> Result<()> {
        let array = frames.array(self.resource)?;
        let written =
            File::create(self.staging.path(&self.name)).and_then(|file| array.write_npy(BufWriter::new(file)));
        written.map_err(Error::file("write", &self.staging.target(&self.name)))?;
        self.staging.commit()
    }
}
