//! `pixcl compare` and `pixcl tune`. The kernels differ in speed so much that no machine can get their order wrong.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use crate::common::*;

/// `ROUNDS` only wastes time, and `SHADE` shows.
const WASTEFUL: &str = "#pragma pixcl size 32x32
#pragma pixcl tune ROUNDS 20000,5000,1
#pragma pixcl tune SHADE 9,200
#pragma pixcl pass fill
#pragma pixcl pass show
#define ROUNDS 7
kernel void fill(global uint *waste, global int *shade, int width) {
    int i = get_global_id(1) * width + get_global_id(0);
    uint hash = i;
    for (int round = 0; round < ROUNDS + (SHADE == 9) * 200; round++) hash = hash * hash + round;
    waste[i] = hash;
    shade[i] = SHADE;
}
kernel void show(global const int *shade, global uchar4 *screen, int width, int level) {
    int i = get_global_id(1) * width + get_global_id(0);
    screen[i] = (uchar4)(shade[i], i < 5 ? level : 0, 0, 255);
}
#pragma pixcl param level 1
";

fn compared(sandbox: &Sandbox, arguments: &str) -> Vec<serde_json::Value> {
    sandbox.ok(&format!("compare {arguments} --json out.json"));
    serde_json::from_slice::<serde_json::Value>(&sandbox.read("out.json")).unwrap()["candidates"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn candidates_are_timed_and_held_against_the_first() {
    let sandbox = Sandbox::with(WASTEFUL);
    let candidates = compared(&sandbox, "a.cl --vary ROUNDS=20000,1 --vary level=1,90");
    let column = |key: &str| candidates.iter().map(|it| it[key].clone()).collect::<Vec<_>>();
    assert_eq!(candidates[3]["name"], "a.cl ROUNDS=1 level=90");
    assert_eq!(column("differing_pixels"), [0, 15, 0, 15]);
    assert_eq!(
        candidates[1]["first_difference"],
        serde_json::json!({ "frame": 0, "pass": "show", "resource": "screen" })
    );
    assert_eq!(candidates[0]["ratio"], 1.0);
    assert!(candidates[2]["ratio"].as_f64() < Some(1.0) && candidates[2]["kernel_ms"]["mean"].as_f64() > Some(0.0));
    sandbox.fails("compare a.cl --vary NOPE=1,2", 2, "no such parameter or macro");
    sandbox.fails("compare a.cl --json a.cl", 2, "would replace");
}

#[test]
fn a_candidate_that_fails_is_listed_and_the_rest_go_on() {
    let sandbox = Sandbox::with(solid("", "9"));
    sandbox.write("broken.cl", "oops");
    sandbox.write("crash.cl", solid(", global int *p", "p[1L << 40] = x"));
    sandbox.write(
        "hang.cl",
        solid(", volatile global int *p", "f(p)")
            .replace("kernel", "int f(volatile global int *p) { while (p[1] == 0); return 0; } kernel"),
    );
    let candidates = compared(&sandbox, "broken.cl a.cl crash.cl hang.cl a.cl --timeout 2");
    let errors: Vec<_> = candidates.iter().map(|it| it["error"].as_str().unwrap_or("none")).collect();
    for (error, part) in errors.iter().zip(["broken.cl:1:1: error", "none", "SIGSEGV", "2 s", "none"]) {
        assert!(error.contains(part), "{errors:?}");
    }
    assert_eq!(candidates[4]["differing_pixels"], 0);
}

#[test]
fn the_tuner_writes_what_is_faster_and_gives_the_same_picture() {
    let sandbox = Sandbox::with(WASTEFUL);
    let before = sandbox.render("a.cl");
    let ran = sandbox.ok("tune a.cl --exact --seconds 600 --write --set level=2");
    assert!(ran.err.contains("only with the values of --set"), "{}", ran.err);
    let printed = ran.out;
    assert!(
        printed.contains("\n#pragma pixcl tune ROUNDS 1,20000,5000\n") && printed.contains("no pixel differs"),
        "{printed}"
    );
    let written = String::from_utf8(sandbox.read("a.cl")).unwrap();
    assert!(written.contains("tune ROUNDS 1,20000,5000\n#pragma pixcl tune SHADE 9,200\n"), "{written}");
    assert!(sandbox.render("a.cl") == before);
    sandbox.fails("tune plasma --write", 2, "has no file");
}

#[test]
fn a_given_macro_wins_over_a_tune_pragma_and_over_the_define_before_it() {
    let sandbox = Sandbox::with(format!("#define S 9\n#pragma pixcl tune S 3,4\n{}", solid("", "S")));
    assert_eq!([sandbox.colour("a.cl"), sandbox.colour("a.cl -D S=7")], [[3; 3], [7; 3]]);
}

#[test]
fn values_that_the_picture_hides_are_compared() {
    let sandbox = Sandbox::with(
        "#pragma pixcl buffer out count=50\n#pragma pixcl tune TERMS 20000,1
kernel void k(global float *out) {
    float sum = 300.0f + get_global_id(0);
    for (int term = 0; term < TERMS; term++) sum += 1.0f + fabs(sin(sum));
    out[get_global_id(0)] = sum;
}",
    );
    assert!(sandbox.ok("compare a.cl --vary TERMS=20000,1").out.contains("150 of 150, "));
    assert!(!sandbox.ok("tune a.cl --seconds 600").out.contains("#pragma pixcl tune"));
}

#[test]
fn each_candidates_warnings_are_given_once() {
    let sandbox = Sandbox::with(solid("", "9"));
    sandbox.write("b.cl", format!("#define R 3\n{}", solid("", "R")));
    let said = sandbox.ok("compare a.cl b.cl b.cl -D R=1").err;
    assert_eq!(said.matches("b.cl:1:9: warning: 'R' macro redefined").count(), 1, "{said}");
}

#[test]
fn each_output_of_another_hosts_kernel_is_compared() {
    let sandbox = Sandbox::with(
        "#pragma pixcl size 8x8\n#pragma pixcl buffer sums count=64\n#pragma pixcl tune TERMS 20000,1
kernel void k(write_only image2d_t out, global float *sums) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    float sum = p.x;
    for (int term = 0; term < TERMS; term++) sum += 1.0f + fabs(sin(sum));
    sums[8 * p.y + p.x] = sum;
    write_imagef(out, p, (float4)(p.x / 8.0f));
}",
    );
    let candidates = compared(&sandbox, "a.cl --vary TERMS=20000,1");
    assert_eq!(candidates[1]["differing_pixels"], 3 * 64);
    assert_eq!(candidates[1]["first_difference"]["resource"], "sums");
    assert!(!sandbox.ok("tune a.cl --seconds 600").out.contains("#pragma pixcl tune"));
}

#[test]
fn numbers_are_compared_whatever_their_name_and_type() {
    let sandbox = Sandbox::new();
    let kernels = [
        ("float", "out", 10),
        ("int", "out", 10),
        ("float", "result", 99),
        ("double", "out", 99),
        ("float2", "out", 10),
    ];
    for (index, (scalar, name, value)) in kernels.into_iter().enumerate() {
        let kernel = format!("kernel void k(global {scalar} *{name}) {{ {name}[get_global_id(0)] = {value}; }}");
        sandbox.write(&format!("{index}.cl"), format!("#pragma pixcl buffer {name} count=50\n{kernel}"));
    }
    let candidates = compared(&sandbox, "0.cl 1.cl 2.cl 3.cl 4.cl --pragma 'buffer screen range=0..1'");
    assert_eq!(candidates.iter().map(|it| it["differing_pixels"].clone()).collect::<Vec<_>>(), [0, 0, 150, 150, 150]);
}

#[test]
fn large_integers_are_exact_and_unused_elements_dilute_nothing() {
    let sandbox = Sandbox::with(
        "kernel void k(global ulong *out) { int i = get_global_id(0); if (i < 16) out[i] = (1UL << 62) + D; }",
    );
    let candidate = &compared(&sandbox, "a.cl --vary D=0,1")[1];
    assert!(candidate["differing_pixels"] == 48 && candidate["compared_pixels"] == 48, "{candidate}");

    // The first value makes the others' change small in numbers, though it is plain in the picture.
    sandbox.write(
        "a.cl",
        "kernel void k(global float *out) { int i = get_global_id(0); if (i < 16) out[i] = i ? D : 1e6f; }",
    );
    let candidate = &compared(&sandbox, "a.cl --vary D=0.5f,1")[1];
    assert!(candidate["visibly_differing_pixels"] == 45 && candidate["compared_pixels"] == 48, "{candidate}");
}

#[test]
fn a_report_never_replaces_a_sketch() {
    let sandbox = Sandbox::with(WASTEFUL);
    for command in ["compare --json a.cl plasma", "bench --json a.cl", "bench --csv a.cl", "bench --plot a.cl"] {
        sandbox.fails(command, 2, "which is source code");
    }
    assert_eq!(sandbox.read("a.cl"), WASTEFUL.as_bytes());
}

#[test]
fn the_tuner_gives_its_guesses_and_writes_nothing_into_a_sketch_that_has_changed() {
    let source = WASTEFUL.replace("#pragma pixcl param level 1\n", "");
    let sandbox = Sandbox::with(&source).env("PIXCL_LOG", "debug");
    let mut tuner = sandbox.command("tune a.cl --write --seconds 600").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(tuner.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains(" helper ")));
    let edited = source.replace("hash * hash", "hash * 3");
    sandbox.write("a.cl", &edited);
    let said = lines.collect::<String>();
    assert_eq!(tuner.wait().unwrap().code(), Some(1));
    assert!(
        said.contains("changed during the search") && said.contains("guesses `#pragma pixcl param level"),
        "{said}"
    );
    assert_eq!(sandbox.read("a.cl"), edited.as_bytes());
}
