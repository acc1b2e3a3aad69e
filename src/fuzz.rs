//! Our own parsers, fed mutations of real files. None may panic or take long. `scripts/fuzz` runs this for longer.

use std::time::{Duration, Instant};

use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use crate::{
    Sketch,
    bench::{compare::compare, plot, report::Report, table::table, verdict::verdict},
    sketch::{
        Files, gallery,
        number::NumberType,
        signature::{Argument, Element, Kind, Signature},
    },
};

const PIECES: &[&str] = &[
    "#if ",
    "#endif\n",
    "#else\n",
    "#elif ",
    "#define A A\n",
    "#include <pixcl.h>\n",
    "#pragma once\n",
    "#pragma pixcl ",
    "defined",
    "\\\n",
    "\n",
    "\r",
    "/*",
    "*/",
    "//",
    "\"",
    "'",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ";",
    ",",
    "=",
    "..",
    "*",
    "-",
    "0",
    "x",
    ":",
    "é",
    "\u{a0}",
    "99999999999999999999",
    "1e308",
    "2147483647",
    "screen",
    "prev_",
    "kernel ",
    "return",
];

/// Calls `check` on mutations of `seeds`: 300 of them, or as many as fit `PIXCL_FUZZ_SECONDS`.
fn fuzz(seeds: &[&str], check: impl Fn(&str)) {
    let seconds = std::env::var("PIXCL_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let (mut rng, start, mut count) = (TestRng::deterministic_rng(RngAlgorithm::ChaCha), Instant::now(), 0);
    let mut below = |limit: usize| rng.next_u64() as usize % limit;
    while count < 300 || start.elapsed() < Duration::from_secs(seconds) {
        let mut text: Vec<_> = seeds[below(seeds.len())].chars().collect();
        for _ in 0..=below(6) {
            let (at, other) = (below(text.len() + 1), below(text.len() + 1));
            let end = (at + below(12) * below(3)).min(text.len());
            let copied = text[other..(other + below(40)).min(text.len())].to_vec();
            text.splice(
                at..end,
                [PIECES[below(PIECES.len())].chars().collect(), copied, Vec::new()].into_iter().nth(below(3)).unwrap(),
            );
        }
        let text: String = text.into_iter().collect();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&text)));
        assert!(outcome.is_ok(), "this input panicked:\n{text}");
        count += 1;
    }
    println!("{count} inputs");
}

/// Reads `source`, and plans it as if a compiler had found a kernel `k` with the usual kinds of argument.
fn read_and_plan(source: &str) {
    let number = |name| Element::Number(NumberType::named(name).unwrap());
    let args = [
        ("screen", Kind::Image { readable: false, writable: true }),
        ("b", Kind::Pointer { element: number("int"), writable: true }),
        ("prev_b", Kind::Pointer { element: number("int"), writable: false }),
        ("i", Kind::Image { readable: true, writable: false }),
        ("s", Kind::Sampler),
        ("p", Kind::Value(number("float3"))),
        ("width", Kind::Value(number("int"))),
    ];
    let args = args.map(|(name, kind)| Argument { name: name.into(), kind }).into();
    let signatures = [Signature { name: "k".into(), symbol: "k".into(), args, group: None }];
    let planned = Sketch::source(source).load(&mut Files::default()).and_then(|revision| {
        let _ = (revision.facts.dialect.corrected(&revision.source), revision.explain_crash(""));
        revision.plan(&signatures).map(|plan| plan.describe(&<_>::default()))
    });
    assert!(!planned.unwrap_or_else(|error| error.to_string()).is_empty());
}

const KERNEL: &str = "static const int t[2] = {1, 2}; int f(global int *q) { return *q++; }
kernel void k(write_only image2d_t screen, global int *b, global const int *prev_b, image2d_t i, sampler_t s, float3 p, int width) {
    int x = get_global_id(0), y = get_global_id(1); if (x >= width || y >= get_global_size(1)) return;
    b[y * width + x] = prev_b[x + 1] << 16; write_imagef(screen, (int2)(x, y), read_imagef(i, s, p.xy)); }\n";

#[test]
fn pragmas() {
    let pragmas = [
        "size 320x180",
        "param p 0.3,0.5,1 0.1..4 log",
        "param p #ff8800",
        "pass k once repeat=3 items=4x4 local=2x2",
        "loop 2.5",
        "image i format=rgba16f size=4x4",
        "buffer b count=9 layout=rgb range=0..9 values=1,2",
        "sampler s linear repeat",
        "palette \"pico8\" dither=bayer4",
        "bind p mouse",
        "input i=<sample.png>",
        "buffer b stride=4 order=columns fill=2 keep",
        "bind width width*4",
        "pass k items=rows",
        "options -cl-std=CL2.0",
    ];
    fuzz(&pragmas, |pragma| read_and_plan(&format!("#pragma pixcl {pragma}\n{KERNEL}")));
}

#[test]
fn includes_and_kernels() {
    let conditions =
        "#define A (1 << 2)\n#if A > 3 && !defined(B) ? 1 : 0\n#include \"pixcl.h\"\n#elif __X\n#include A\n#endif\n";
    let structs = "#define N 2\nstruct A { char a, b[N]; } __attribute__((aligned(8))); typedef struct { struct A a[3][2]; float3 v; } B;";
    fuzz(
        &[KERNEL, structs, KERNEL, &format!("{conditions}{KERNEL}"), conditions, gallery::SKETCHES[4].1],
        read_and_plan,
    );
}

#[test]
fn palettes() {
    let seeds = [
        "ff8800\n#001122ff\n",
        "GIMP Palette\nChannels: RGBA\n#\n1 2 3 4 a\n",
        "JASC-PAL\n0100\n1\n1 2 3\n",
        ";paint.net\nFF102030\n",
    ];
    fuzz(&seeds, |text| match crate::sketch::palette::formats::text("a.hex", text) {
        Ok(colours) => assert!(colours.len() <= text.lines().count()),
        Err(error) => assert!(error.to_string().starts_with("a.hex:")),
    });
}

#[test]
fn compiler_logs() {
    let source = Sketch::source(format!("/* é */ {KERNEL}")).load(&mut Files::default()).unwrap().source;
    let seeds = [
        "error: /t.cl:1:5 <Spelling=/t.cl:1:2>: bad\nwarning: t.cl:2:99: odd\n",
        "<kernel>:3:7: error: bad\n  ^\nptxas fatal : no\n",
    ];
    fuzz(&seeds, |log| {
        assert!(source.diagnose(log, true).iter().any(|diagnostic| diagnostic.to_string().contains(": error: ")))
    });
}

#[test]
fn benchmark_json() {
    let seed = include_str!("../tests/data/bench-schema-1.json");
    let now = Report::parse(seed).unwrap();
    assert!(
        plot::svg(&now).unwrap().contains("700x700") && table(&now).contains("700x700") && !verdict(&now).is_empty()
    );
    fuzz(&[seed], |text| {
        let lines = Report::parse(text).ok().and_then(|baseline| compare(&now, &baseline).ok()).unwrap_or_default();
        assert!(lines.len() <= now.results.len() + now.skipped.len());
    });
}
