//! libFuzzer on the parser that `PIXCL_PARSER` names. `scripts/fuzz` runs it on each.

#![no_main]

use std::{env, fs, sync::LazyLock};

use pixcl::fuzz::{PARSERS, Parser};

static PARSER: LazyLock<&Parser> = LazyLock::new(|| {
    let name = env::var("PIXCL_PARSER").expect("PIXCL_PARSER names a parser");
    PARSERS.iter().find(|parser| parser.name == name).expect("there is such a parser")
});

fn write_seeds() {
    let corpus = env::var("PIXCL_CORPUS").expect("PIXCL_CORPUS names a folder");
    for (index, seed) in PARSER.seeds.iter().enumerate() {
        fs::write(format!("{corpus}/seed-{index}"), seed).expect("the corpus can be written");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| (PARSER.check)(&String::from_utf8_lossy(bytes)));
