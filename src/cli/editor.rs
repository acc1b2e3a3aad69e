//! `pixcl editor`: the files that let clangd complete and check sketches.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    path::Path,
};

use crate::{Error, Result, Severity, embedder::Embedder, sketch::gallery, terminal::Terminal};

/// The folder for pixcl's own files, which are written afresh each time.
const OWN_FOLDER: &str = ".pixcl";
/// Paths in it are relative to its own folder, so the whole folder can be moved.
const FLAGS: &str = "-xcl\n-cl-std=CL1.2\n-I.\n-DPIXCL_EDITOR\n";
/// It leaves any C or C++ beside the sketches alone.
const CONFIGURATION: &str = "If:\n  PathMatch: .*\\.cl\nCompileFlags:\n  CompilationDatabase: .pixcl\n";

pub fn run(folder: &Path) -> Result<()> {
    let terminal: &dyn Embedder = &Terminal;
    let own = folder.join(OWN_FOLDER);
    fs::create_dir_all(&own).map_err(Error::file("create", &own))?;
    for (name, text) in [("pixcl.h", gallery::HEADER), ("compile_flags.txt", FLAGS)] {
        let path = own.join(name);
        fs::write(&path, text).map_err(Error::file("write", &path))?;
    }
    let path = folder.join(".clangd");
    match File::create_new(&path).and_then(|mut file| file.write_all(CONFIGURATION.as_bytes())) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(Error::file("write", &path)(error)),
        Err(_) if !fs::read_to_string(&path).is_ok_and(|text| text.contains(OWN_FOLDER)) => {
            let advice = format!("{} is yours, so it is unchanged: add these lines at its end", path.display());
            terminal.say(Severity::Warning, format!("{advice}\n---\n{}", CONFIGURATION.trim_end()));
        }
        _ => terminal
            .say(Severity::Note, format!("an editor with clangd now knows the sketches in {}", folder.display())),
    }
    Ok(())
}
