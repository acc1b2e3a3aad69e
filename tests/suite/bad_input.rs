//! Mistakes and broken machines get one clear message and the right exit status.

use crate::common::{live::Desktop, *};

#[test]
fn wrong_options_exit_with_2() {
    let sandbox = Sandbox::with("#pragma pixcl param speed 1\n".to_owned() + &solid(", uchar speed", "speed"));
    for (options, message) in [
        ("--set sped=2", "there is no parameter `sped`; did you mean `speed`?"),
        ("--set speed=300", "outside 0..255"),
        ("--set speed", "NAME=VALUE"),
        ("--size 0x4", "not a size"),
        ("--size 99999x4", "past the limit"),
        ("--kernel j", "did you mean `k`?"),
        ("--pragma 'sise 4x4'", "<command line>:1:1: error: there is no pragma `sise`; did you mean `size`?"),
        ("--palette pico9", "did you mean `pico8`?"),
        ("--device 9", "no OpenCL device is `9`"),
        ("--fps 0", "frames a second"),
        ("--timeout -1", "unexpected argument"),
    ] {
        sandbox.fails(&format!("render a.cl -o a.png {options}"), 2, message);
    }
    sandbox.fails("a.cl -o a.png", 2, "start with `pixcl render`");
    sandbox.fails("render a -o a.png", 1, "did you mean `a.cl`?");
    sandbox.fails("rendr a.cl", 2, "did you mean `render`?");
    sandbox.fails("render a.cl -o a.bmp", 2, "names no format");
    assert_eq!(sandbox.files(), ["a.cl"]);
}

#[test]
fn mistakes_in_a_sketch_have_their_place() {
    let sandbox = Sandbox::new();
    for (line, message) in [
        ("#pragma pixcl size 8x8", "a.cl:2:20: error: this contradicts the pragma at a.cl:1"),
        ("#pragma pixcl pass k repaet=2", "a.cl:1:22: error: there is no option `repaet`; did you mean `repeat`?"),
        ("#pragma pixcl pass k repeat=1000000", "a.cl:1:29: error: 1000000 is past the limit of 100000"),
        ("#pragma size 8x8", "a.cl:1:9: error: unknown pragma `size`; did you mean `pixcl size`?"),
        ("#pragma loop 2", "did you mean `pixcl loop`?"),
        ("#pragma pixcl pass j", "a.cl:1:20: error: there is no kernel `j`"),
        ("#pragma pixcl param nope 1", "a.cl:1:21: error: there is no number argument `nope`"),
        ("#pragma pixcl buffer data count=99999999999", "past the limit of 2147483647"),
        ("#pragma pixcl buffer data count=2000000000", "a.cl:1:22: error: `data` needs 122070 MiB"),
        ("#pragma pixcl image data", "its pragma is `buffer`"),
        ("#pragma pixcl palette lost.hex", "a.cl:1:23: error: cannot read lost.hex"),
        ("vec3 f(vec2 p);", "this looks like GLSL"),
        ("float f(void) { return px_noise(0); }", "need #include <pixcl.h>"),
        ("#include \"a.cl\"", "`a.cl` is included without end"),
    ] {
        sandbox.write("a.cl", format!("{line}\n{}", solid(", global float16 *data", "data[x].x++")));
        sandbox.fails("check a.cl", 1, message);
    }
    for text in ["", "int f(void) { return 1; }"] {
        sandbox.write("a.cl", text);
        sandbox.fails("check a.cl", 1, "a.cl:1:1: error: there is no kernel here");
    }
}

pub fn diagnostics(sandbox: &Sandbox) {
    sandbox.write(
        "a.cl",
        "/* two\nlines */\n#include \"my lib/é.h\"\n#warning look here\n".to_owned() + &solid("", "f()"),
    );
    sandbox.write("my lib/é.h", "#pragma once\n\nint f(void) { /* é */ return OOPS; }\n");
    let failed = sandbox.fails("check a.cl", 1, "my lib/é.h:3:30: error: use of undeclared identifier 'OOPS'\n");
    assert!(
        failed.err.contains("    3 | int f(void) { /* é */ return OOPS; }\n      |                              ^\n"),
        "{}",
        failed.err
    );
    assert!(!failed.err.contains("generated") && failed.out.is_empty(), "{}", failed.err);
    let warned = sandbox.ok("check a.cl -D OOPS").err;
    // rusticl gives no log of a build that succeeds.
    let has_log = !sandbox.ok("doctor").out.contains("(rusticl)");
    assert!(warned.starts_with("a.cl:4:2: warning: look here") || !has_log, "{warned}");
    sandbox.write("open.cl", "kernel void k(global int *screen) {\n    screen[0] = 1;\n");
    sandbox.fails("check open.cl", 1, "open.cl:2:19: error: the file ends too soon: expected '}'");
}

#[test]
fn compiler_messages_point_into_the_users_own_files() {
    diagnostics(&Sandbox::new());
}

#[test]
fn a_message_keeps_its_place_whatever_moves_the_code() {
    let sandbox = Sandbox::new();
    for (before, spaces, place) in
        [("", "", "1:22"), ("// One.\n/* Two. */\n", "", "3:22"), ("#line 50\n", "  ", "2:24")]
    {
        sandbox.write("a.cl", format!("{before}int f(void) {{ return {spaces}3.25f; }}\n{}", solid("", "f()")));
        let warned = sandbox.ok("check a.cl").err;
        assert!(warned.starts_with(&format!("a.cl:{place}: warning: implicit conversion")), "{warned}");
    }
    sandbox.write("a.cl", "\nfloat h(float x);\n".to_owned() + &solid("", "h(x)"));
    sandbox.fails("check a.cl", 1, "a.cl:2:7: error: `h` is declared here, but never defined");
}

#[test]
fn options_reach_the_compiler_or_are_refused_at_their_pragma() {
    let code = "#ifdef __FAST_RELAXED_MATH__\n#define V 9\n#else\n#define V 1\n#endif\n".to_owned() + &solid("", "V");
    let sandbox = Sandbox::with(&code);
    assert_eq!(sandbox.colour("a.cl"), [1; 3]);
    assert_eq!(sandbox.colour("a.cl --pragma 'options -cl-mad-enable -cl-fast-relaxed-math'"), [9; 3]);
    sandbox.write("a.cl", format!("\n#pragma pixcl options -cl-mad-enable -cl-quick\n{code}"));
    let refused = sandbox.fails("check a.cl", 1, "refuses `-cl-quick`");
    assert!(refused.err.starts_with("a.cl:2:38: error: "), "{}", refused.err);
}

#[test]
fn missing_and_oversized_files_are_refused() {
    let sandbox = Sandbox::new();
    for command in ["", "check", "bench", "render -o a.png"] {
        sandbox.fails(&format!("{command} 'no é.cl'"), 1, "cannot read no é.cl");
    }
    sandbox.fails("check dsuk", 1, "did you mean `dusk`?");
    sandbox.fails("check /dev/zero", 1, "a device or standard input");
    sandbox.write("text.png", "not a picture");
    sandbox.fails("check blur --input text.png", 1, "not a PNG, a JPEG");
    // A thumbnail's end before the scan, and a video after it, as phones write them.
    image::DynamicImage::from(pattern(64, 64)).into_rgb8().save(sandbox.path("a.jpg")).unwrap();
    let photo = [b"\xff\xd8\xff\xe1\0\x04\xff\xd9", &sandbox.read("a.jpg")[2..], b"\xff\xda video"].concat();
    sandbox.write("a.jpg", &photo);
    sandbox.ok("check blur --input a.jpg");
    sandbox.write("a.jpg", &photo[..photo.len() - 99]);
    sandbox.fails("check blur --input a.jpg", 1, "cannot read a.jpg: the file is cut short");
    // A header and a stub of data: there are no pixels to decode.
    let mut huge = png::Encoder::new(std::fs::File::create(sandbox.path("huge.png")).unwrap(), 16000, 16000)
        .write_header()
        .unwrap();
    huge.write_chunk(png::chunk::IDAT, &[0]).unwrap();
    drop(huge);
    sandbox.fails("check blur --input huge.png", 1, "16000x16000 is past the limit");
    sandbox.write("mine.cl", "my work");
    sandbox.fails("new mine.cl", 1, "exists");
    assert_eq!(sandbox.read("mine.cl"), b"my work");
}

#[test]
fn a_machine_that_lacks_something_says_what() {
    Sandbox::new().fails("", 1, "cannot open the display");
    let empty = Sandbox::new();
    let none = Desktop::new(Sandbox::new().env("OCL_ICD_VENDORS", empty.path("")));
    for command in ["", "render -o a.png", "bench"] {
        none.fails(command, 1, "there is no OpenCL driver: ");
    }
    let report = none.run("doctor");
    assert!(report.status == Some(1) && report.out.contains("install"), "{}", report.out);
    Sandbox::new().layer("no-images").fails("render -o a.png", 1, "has no image support");
    Sandbox::with(solid(", double time", "time")).layer("no-double").fails(
        "check a.cl",
        1,
        "has no `double`: use float",
    );
}

#[test]
fn doctor_works_with_no_display() {
    let report = Sandbox::new().ok("doctor").out;
    assert!(
        report.contains("through EGL") && report.contains("readback    works") && report.contains("no display"),
        "{report}"
    );
}

#[test]
fn doctor_names_a_driver_that_crashes_or_hangs() {
    for (body, verdict) in [("abort()", "crashes (SIGABRT)"), ("for (;;) pause()", "hangs")] {
        let sandbox = Sandbox::new();
        let source = format!(
            "#include <stdlib.h>\n#include <unistd.h>\n__attribute__((constructor)) void start(void) {{ {body}; }}"
        );
        sandbox.write("vendors/bad.icd", sandbox.compile("bad", &source).to_str().unwrap());
        let vendors = sandbox.path("vendors");
        let report = sandbox.env("OCL_ICD_VENDORS", vendors).run("doctor");
        assert!(report.status == Some(1) && report.out.contains(&format!("libbad.so {verdict}")), "{}", report.out);
    }
}

#[test]
fn a_closed_pipe_and_no_color_are_respected() {
    let sandbox = Sandbox::with("oops");
    for line in ["header", "gallery", "man", "completions bash", "check plasma", "render plasma --frames 999999 -o -"] {
        let closed = std::io::pipe().unwrap().1;
        let ran = Ran::from(sandbox.command(line).stdout(closed).output().unwrap());
        assert_eq!((ran.status, ran.err.as_str()), (Some(0), ""), "{line}");
    }
    let sandbox = sandbox.env("CLICOLOR_FORCE", "1");
    assert!(sandbox.run("check a.cl").err.contains('\x1b'));
    assert!(!sandbox.env("NO_COLOR", "1").run("check a.cl").err.contains('\x1b'));
}
