//! The file in the user's state folder that holds a sketch's unsaved values.
//!
//! Its first line is `// pixcl kept values 1 for KEY`, and each other line is a `param` or a `palette` pragma. KEY is
//! the sketch's real path, or a gallery sketch's name in angle brackets.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use crate::{Error, Result, Sketch, sketch};

pub struct KeptFile {
    pub key: String,
    path: PathBuf,
}

impl KeptFile {
    /// The file for `sketch`, unless the user has no state folder.
    pub fn of(sketch: &Sketch) -> Option<Self> {
        let folder = dirs::state_dir().or_else(dirs::data_local_dir)?.join("pixcl").join("kept");
        let key = sketch.identity();
        // The name must be the same in every release, and CRC-32 is.
        let path = folder.join(format!("{:08x}.txt", crc32fast::hash(key.as_bytes())));
        Some(Self { key, path })
    }

    fn heading(&self) -> String {
        format!("// pixcl kept values 1 for {}", self.key.replace(char::is_control, "?"))
    }

    /// The pragmas that are kept. A file for another sketch, whose key has the same checksum, has none.
    pub fn read(&self) -> Vec<String> {
        let text = sketch::text(&fs::read(&self.path).unwrap_or_default());
        let mut lines = text.lines();
        if lines.next() != Some(&self.heading()) {
            return Vec::new();
        }
        lines.map(String::from).collect()
    }

    /// Replaces the file in one step. With no `pragmas`, there is no file.
    pub fn write(&self, pragmas: &[String]) -> Result<()> {
        let replace = || -> io::Result<()> {
            if pragmas.is_empty() {
                return fs::remove_file(&self.path);
            }
            let folder = self.path.parent().expect("it is in the state folder");
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(file, "{}\n{}", self.heading(), pragmas.join("\n"))?;
            file.persist(&self.path)?;
            Ok(())
        };
        if self.read() == pragmas { Ok(()) } else { replace().map_err(Error::file("write", &self.path)) }
    }
}
