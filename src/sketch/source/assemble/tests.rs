use std::fs;

use super::*;

/// The expanded tokens and pragmas of `main.cl` among `files`.
fn run(files: &[(&str, &str)]) -> Result<Vec<String>, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let main = folder.path().join("main.cl");
    let arena = Bump::new();
    let options = Options { defines: &["TWO=2".into()], pins: &[], include_dirs: &[] };
    let assembled = assemble(&main, files[0].1.into(), options, &mut Files::default(), &arena)
        .map_err(|error| error.headline().replace(&folder.path().join("").display().to_string(), ""))?;
    let code = assembled.tokens.iter().map(|token| token.text.into());
    Ok(code.chain(assembled.pragmas.iter().map(|pragma| pragma.text.trim().into())).collect())
}

#[test]
fn guards_and_once_stop_cycles() {
    let files = [
        ("main.cl", "#include \"a.h\"\n#include \"./b.h\"\n# include \"a.h\"\nmain"),
        ("a.h", "#ifndef __A_H__\n#define __A_H__\n#include \"b.h\"\n#pragma pixcl alpha\na\n#endif"),
        ("b.h", "#pragma once\n#include \"a.h\"\nb"),
    ];
    assert_eq!(run(&files).unwrap(), ["b", "a", "main", "alpha"]);
}

#[test]
fn nothing_is_taken_from_comments_or_dead_branches() {
    let main = "// #include \"no.h\"\n/*\n#pragma pixcl no\n*/\n#if 0\n#include \"no.h\"\n#elif TWO == 2\n\
            #pragma pixcl \\\nyes // why\n#else\n#pragma pixcl no\n#endif\n#ifdef cl_khr_fp64\n#include \"no.h\"\n#endif";
    assert_eq!(run(&[("main.cl", main)]).unwrap(), ["yes"]);
}

#[test]
fn macros_and_files_decide_what_is_included() {
    let main = "#define QUOTE(name) #name\n#define HEADER(stem) QUOTE(stem.h)\n#include HEADER(a)\n\
            #if __has_include(HEADER(b)) && !__has_include(<c.h>)\n#pragma pixcl yes\n#endif";
    assert_eq!(run(&[("main.cl", main), ("a.h", "a"), ("b.h", "b")]).unwrap(), ["a", "yes"]);
}

#[test]
fn a_hosts_wrapping_is_no_part_of_the_sketch() {
    for main in ["R\"(\nint a; // )\n)\"\n", "// A kernel.\n R\"CL(int a;)CL\"", "int a;\n\0", "int a;\0\n"] {
        assert_eq!(run(&[("main.cl", main)]).unwrap(), ["int", "a", ";"], "{main}");
    }
}

#[test]
fn mistakes_have_their_place() {
    let error = |main| run(&[("main.cl", main), ("a.h", "\n #include \"a.h\""), ("b.h", "#if 1")]).unwrap_err();
    assert!(error("#include \"a.h\"").starts_with("a.h:2:11: error: `a.h` is included without end"));
    assert!(error("#include \"b.h\"").starts_with("b.h:1:1: error: this condition has no #endif"));
    assert!(error("\n#include <c.h>").starts_with("main.cl:2:10: error: cannot find `c.h`"));
    assert!(error("#pragma pixel alpha").starts_with("main.cl:1:9: error: unknown pragma `pixel`"));
    assert!(error("#ifdef __X\n#pragma pixcl alpha\n#endif").contains("only the compiler can decide"));
}
