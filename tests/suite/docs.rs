//! Every sketch and every `pixcl` command in the manual runs. Its Rust is covered by the documentation tests.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::common::{live::*, *};

pub fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.is_file()).chain([root.join("README.md")]).collect()
}

/// The fenced blocks of a page, each as its language and its text.
pub fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// Runs what is on `page`, and gives the number of its sketches and commands.
fn follow(page: &Path, desktop: &Desktop) -> usize {
    let mut count = 0;
    let mut last_output = String::new();
    for (language, text) in blocks(&fs::read_to_string(page).unwrap()) {
        if language == "c" {
            let name = text.lines().next().unwrap().trim_start_matches("// ");
            desktop.write(name, text);
            count += 1;
        }
        // That page's sketch has bugs on purpose, and the page quotes what each command says of them.
        if page.ends_with("debugging.md") {
            for line in text.lines().filter(|_| language == "text") {
                assert!(last_output.contains(line), "`{line}` is not in\n{last_output}");
            }
        } else if language == "c" {
            let ran = desktop.ok(&format!("check {}", text.lines().next().unwrap().trim_start_matches("// ")));
            assert!(ran.err.is_empty() || page.ends_with("own-kernel.md"), "{}", ran.err);
        }
        if language != "sh" {
            continue;
        }
        for line in text.lines().filter_map(|line| line.strip_prefix("pixcl ")) {
            let (line, comment) = line.split_once(" # ").unwrap_or((line, ""));
            // A window must end, and a benchmark needn't be long.
            let extra = match words(line)[0] {
                "bench" if !line.contains("--sizes") => "--sizes 64x36 --frames 4",
                "tune" => "--seconds 600",
                "new" | "check" | "compare" | "render" | "doctor" | "gallery" | "editor" => "",
                _ => "--frames 4",
            };
            let line = format!("{line} {extra}");
            let ran = if comment == "fails" { desktop.fails(&line, 1, "error") } else { desktop.ok(&line) };
            last_output = ran.out + &ran.err;
            count += 1;
        }
    }
    count
}

pub fn the_debugging_page_finds_its_bugs(desktop: &Desktop) {
    let page = pages().into_iter().find(|page| page.ends_with("debugging.md")).unwrap();
    assert!(follow(&page, desktop) > 3);
}

#[test]
fn every_sketch_and_command_runs() {
    let count: usize = pages().iter().map(|page| follow(page, &Desktop::new(Sandbox::new()))).sum();
    assert!(count > 20, "only {count} were found");
}

#[test]
fn the_man_page_the_completions_and_the_manual_have_every_option() {
    let sandbox = Sandbox::new();
    let man = sandbox.ok("man").out.replace("\\-", "-");
    let completions = sandbox.ok("completions zsh").out;
    let manual = include_str!("../../docs/command-line.md");
    for command in ["", "new", "check", "render", "compare", "tune", "bench", "doctor"] {
        let help = sandbox.ok(&format!("{command} -h")).out;
        for option in help
            .split_whitespace()
            .filter(|word| word.starts_with("--") && !["--help", "--help')", "--version"].contains(word))
        {
            assert!(man.contains(option) && completions.contains(option) && manual.contains(option), "{option}");
        }
    }
}
