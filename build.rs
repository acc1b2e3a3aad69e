//! Lets Windows link pixcl with no OpenCL SDK. `src/system/opencl_dll.rs` has the other half.

use std::{env, error::Error, fs, path::PathBuf};

use implib::{Flavor, ImportLibrary, MachineType};

const FUNCTIONS: &str = include_str!("src/system/opencl-functions.txt");

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/system/opencl-functions.txt");
    let machine = match (&*env::var("CARGO_CFG_TARGET_OS")?, &*env::var("CARGO_CFG_TARGET_ARCH")?) {
        ("windows", "x86_64") => MachineType::AMD64,
        ("windows", "aarch64") => MachineType::ARM64,
        _ => return Ok(()),
    };
    let (flavor, name) = match &*env::var("CARGO_CFG_TARGET_ENV")? {
        "msvc" => (Flavor::Msvc, "OpenCL.lib"),
        _ => (Flavor::Gnu, "libOpenCL.a"),
    };
    // `cl-sys` makes the linker look for this library. pixcl defines its functions, so nothing is taken from it.
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);
    let library = ImportLibrary::new("LIBRARY OpenCL.dll\nEXPORTS\npixclUnused\n", machine, flavor)?;
    library.write_to(&mut fs::File::create(folder.join(name))?)?;
    fs::write(folder.join("opencl_functions.rs"), format!("forward! {{ {FUNCTIONS} }}"))?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    Ok(())
}
