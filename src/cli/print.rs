//! The commands that only write out what is inside the binary.

use std::{fs::File, io::Write, path::Path};

use clap::CommandFactory;

use super::{
    args::Cli,
    failure::{Failure, Outcome},
};
use crate::{
    Error, Severity,
    embedder::Embedder,
    sketch::{gallery, palette},
    terminal::Terminal,
};

pub fn new(file: &Path, from: &str) -> Outcome {
    let source = gallery::source(from).map_err(Failure::Usage)?;
    if let Some(folder) = file.parent() {
        std::fs::create_dir_all(folder).map_err(Error::file("create", file))?;
    }
    if file.exists() {
        return Err(Error::file("create", file)(std::io::Error::other("it exists, and `new` never overwrites")).into());
    }
    let mut created = File::create_new(file).map_err(Error::file("create", file))?;
    if let Err(error) = created.write_all(source.as_bytes()) {
        let _ = std::fs::remove_file(file);
        return Err(Error::file("write", file)(error).into());
    }
    let terminal: &dyn Embedder = &Terminal;
    terminal.say(Severity::Note, format!("wrote {}: open it with pixcl, then edit and save", file.display()));
    Ok(())
}

pub fn gallery() -> Vec<u8> {
    let sketches = gallery::SKETCHES.iter().map(|(name, source)| format!("  {name:12}{}\n", gallery::summary(source)));
    let palettes = palette::BUILT_IN.iter().map(|palette| format!("  {:12}{}\n", palette.name, palette.credit));
    format!("Sketches\n{}\nPalettes\n{}", sketches.collect::<String>(), palettes.collect::<String>()).into()
}

pub fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "pixcl", &mut script);
    script
}

/// One page, with a section for each command's options.
pub fn man() -> std::io::Result<Vec<u8>> {
    let mut page = Vec::new();
    let command = Cli::command();
    let man = clap_mangen::Man::new(command.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    for sub in command.get_subcommands() {
        let mut options = Vec::new();
        clap_mangen::Man::new(sub.clone()).render_options_section(&mut options)?;
        let heading =
            format!(".SH \"PIXCL {}\"\n{}.\n", sub.get_name().to_uppercase(), sub.get_about().unwrap_or_default());
        page.extend(String::from_utf8_lossy(&options).replacen(".SH OPTIONS\n", &heading, 1).bytes());
    }
    man.render_version_section(&mut page)?;
    Ok(page)
}
