//! Our own parsers, as things to feed any text to. None may panic or take long.
//!
//! The test here gives each a few seeded mutations of real files, and `scripts/fuzz` runs libFuzzer on each.

use std::sync::LazyLock;

use crate::{
    Sketch,
    bench::{compare::compare, plot, report::BenchReport, table::table, verdict::verdict},
    cli::{check::oclgrind::Findings, osc},
    media::probe::Description,
    sketch::{
        Files,
        array::npy,
        debug::Transcriber,
        gallery,
        number::NumberType,
        palette,
        plan::Values,
        signature::{Argument, Element, Kind, Signature},
        source::Source,
    },
    viewer::remote::Command,
};

#[derive(Debug)]
pub struct Parser {
    pub name: &'static str,
    /// Texts that it accepts.
    pub seeds: &'static [&'static str],
    pub check: fn(&str),
}

pub static PARSERS: [Parser; 11] = [
    Parser {
        name: "pragmas",
        seeds: &[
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
            "param width b choices=a,b",
            "palette strength=0.5",
            "fps 12",
            "audio \"a b.wav\"",
            "tune N 4,8",
            "input i=<sample.png>",
            "buffer b stride=4 order=columns fill=2 keep",
            "bind width width*4",
            "pass k items=rows",
            "options -cl-std=CL2.0",
        ],
        check: |pragma| read_and_plan(&format!("#pragma pixcl {pragma}\n{KERNEL}")),
    },
    Parser { name: "kernels", seeds: &[KERNEL, STRUCTS, CONDITIONS, gallery::SKETCHES[4].1], check: read_and_plan },
    Parser {
        name: "palettes",
        seeds: &[
            "ff8800\n#001122ff\n",
            "GIMP Palette\nChannels: RGBA\n#\n1 2 3 4 a\n",
            "JASC-PAL\n0100\n1\n1 2 3\n",
            ";paint.net\nFF102030\n",
        ],
        check: read_palette,
    },
    Parser {
        name: "logs",
        seeds: &[
            "error: /t.cl:1:5 <Spelling=/t.cl:1:2>: bad\nwarning: t.cl:2:99: odd\n",
            "<kernel>:3:7: error: bad\n  ^\nptxas fatal : no\n",
        ],
        check: read_log,
    },
    Parser { name: "reports", seeds: &[REPORT], check: read_report },
    Parser {
        name: "arrays",
        seeds: &["{'descr': [('p', '<f4', (3,)), ('', '|V4')], 'fortran_order': False, 'shape': (2, 2), }"],
        check: read_array,
    },
    Parser {
        name: "swatches",
        seeds: &["ASEF\0\x01\0\0\0\0\0\x01\0\x01\0\0\0\x14\0\0RGB ?\0\0\0?\0\0\0?\0\0\0\0\0"],
        check: read_swatches,
    },
    Parser { name: "speech", seeds: &[SPEECH], check: read_speech },
    Parser { name: "commands", seeds: &["set tint #ff8800", "set c 0.5, 1", "pause"], check: read_command },
    Parser {
        name: "packets",
        seeds: &["/c\0\0,fi\0?\0\0\0\0\0\0\x01", "#bundle\0\0\0\0\0\0\0\0\x01\0\0\0\x0c/step\0\0\0,\0\0\0"],
        check: read_packet,
    },
    Parser {
        name: "probes",
        seeds: &[
            "streams.stream.0.codec_type=\"video\"\nstreams.stream.0.r_frame_rate=\"30/1\"\nformat.duration=\"2.5\"\n",
        ],
        check: read_probe,
    },
];

const CONDITIONS: &str = "#define A (1 << 2)\n#define F(x, ...) #x x ## 1 __VA_ARGS__\n\
    #if A > 3 && !defined(B) ? 1 : 0\n#include \"pixcl.h\"\n#elif __X\n#include A\n#endif\nF(a, A)\n";
const STRUCTS: &str = "#define N 2\nstruct A { char a, b[N]; } __attribute__((aligned(8)));
    typedef struct { struct A a[3][2]; float3 v; } B; kernel void k(global B *b) { b->v.x = 1; }";
const REPORT: &str = include_str!("../tests/data/bench-schema-1.json");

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
    let signatures = [Signature { name: "k".into(), symbol: "k".into(), args, group: None, is_guarded: true }];
    let planned = Sketch::source(source).load(&mut Files::default()).and_then(|revision| {
        let _ = (revision.facts.dialect.corrected(&revision.source), revision.explain_crash(""));
        revision.plan(&signatures).map(|plan| plan.describe(&Values::new()))
    });
    assert!(!planned.unwrap_or_else(|error| error.to_string()).is_empty());
}

const KERNEL: &str = "static const int t[2] = {1, 2}; int f(global int *q) { return *q++; }
kernel void k(write_only image2d_t screen, global int *b, global const int *prev_b, image2d_t i, sampler_t s, float3 p, int width) {
    int x = get_global_id(0), y = get_global_id(1); if (x >= width || y >= get_global_size(1)) return;
    b[y * width + x] = prev_b[x + 1] << 16; write_imagef(screen, (int2)(x, y), read_imagef(i, s, p.xy)); }\n";

fn read_palette(text: &str) {
    match palette::formats::text("a.hex", text) {
        Ok(colours) => assert!(colours.len() <= text.lines().count()),
        Err(error) => assert!(error.to_string().starts_with("a.hex:")),
    }
}

fn read_array(header: &str) {
    let length = (header.len() as u16).to_le_bytes();
    let file = [npy::MAGIC, &[1, 0], &length, header.as_bytes(), &[0; 64]].concat();
    let said = npy::Header::parse(&file).map_or_else(|reason| reason, |header| header.to_string());
    assert!(!said.is_empty());
}

#[test]
fn a_header_that_would_take_long_to_parse_is_refused() {
    let cases = [
        ("{".repeat(13), "a dictionary in another"),
        ("[(')]',".repeat(40), "10 levels"),
        (r"['\']".into(), "backslash"),
    ];
    for (text, cause) in cases {
        let file = [npy::MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat();
        assert!(npy::Header::parse(&file).unwrap_err().contains(cause), "{text}");
    }
}

fn read_swatches(text: &str) {
    for extension in ["ase", "aco", "act", "pal"] {
        if let Some(Ok(colours)) = palette::binary::read(extension, text.as_bytes()) {
            assert!(colours.len() <= text.len());
        }
    }
}

/// What kernels print, and what Oclgrind does.
const SPEECH: &str = "@pixcl@pass 0\nhello\n@pixcl@pass -1\nInvalid read of size 4 at global memory address 0x1\n\
    \tKernel: k\n\tEntity: Global(0,1,0) Local(0,0,0)\n\tAt line 3 (column 7) of input.cl:\n\n";

fn read_speech(text: &str) {
    let mut transcriber = Transcriber::default();
    let mut findings = Findings::default();
    for line in text.lines() {
        findings.read(line);
        assert!(transcriber.hear(line).is_none_or(|transcript| transcript.line_count() <= text.lines().count()));
    }
}

fn read_command(line: &str) {
    if let Ok(Some(Command::Set { name, value })) = Command::of_line(line) {
        assert!(line.contains(&name) && !value.is_empty());
    }
}

fn read_packet(packet: &str) {
    assert!(osc::requests(packet.as_bytes()).len() <= packet.len() + 1);
}

fn read_probe(text: &str) {
    let description = Description::parse(text);
    let rate = description.stream("video").and_then(|(_, stream)| stream.number("r_frame_rate"));
    assert!(rate.is_none_or(f64::is_finite));
}

fn read_log(log: &str) {
    static SOURCE: LazyLock<Source> =
        LazyLock::new(|| Sketch::source(format!("/* é */ {KERNEL}")).load(&mut Files::default()).unwrap().source);
    assert!(SOURCE.diagnose(log, true).iter().any(|diagnostic| diagnostic.to_string().contains(": error: ")));
}

fn read_report(text: &str) {
    static NOW: LazyLock<BenchReport> = LazyLock::new(|| {
        let now = BenchReport::parse(REPORT).unwrap();
        assert!(
            plot::svg(&now).unwrap().contains("700x700")
                && table(&now).contains("700x700")
                && !verdict(&now).is_empty()
        );
        now
    });
    let lines = BenchReport::parse(text).ok().and_then(|baseline| compare(&NOW, &baseline)).unwrap_or_default();
    assert!(lines.len() <= NOW.results.len() + NOW.skipped.len());
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::Rng,
        test_runner::{RngAlgorithm, TestRng},
    };

    use super::PARSERS;

    /// Texts that mean something to one parser or another, parted by backticks.
    const PIECES: &str = "#if `#endif\n`#else\n`#elif `#define A A\n`#include <pixcl.h>\n`#pragma once\n`#pragma pixcl `defined`\\\n`\n`\r`/*`*/`//`\"`'`(`)`[`]`{`\
        }`;`,`=`..`*`-`0`x`:`é`\u{a0}`99999999999999999999`1e308`2147483647`screen`prev_`kernel `return";

    /// `seed` with a few short runs replaced by a piece, by another part of itself or by nothing.
    fn mutate(seed: &str, below: &mut impl FnMut(usize) -> usize) -> String {
        let pieces: Vec<_> = PIECES.split('`').collect();
        let mut text: Vec<_> = seed.chars().collect();
        for _ in 0..=below(6) {
            let replacement = match below(3) {
                0 => pieces[below(pieces.len())].chars().collect(),
                1 => text.iter().copied().skip(below(text.len() + 1)).take(below(40)).collect(),
                _ => Vec::new(),
            };
            let start = below(text.len() + 1);
            let end = (start + below(12) * below(3)).min(text.len());
            text.splice(start..end, replacement);
        }
        text.into_iter().collect()
    }

    #[test]
    fn no_mutation_of_a_real_file_panics() {
        let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        let mut below = |limit: usize| rng.next_u64() as usize % limit;
        for parser in &PARSERS {
            for _ in 0..300 {
                let text = mutate(parser.seeds[below(parser.seeds.len())], &mut below);
                assert!(
                    std::panic::catch_unwind(|| (parser.check)(&text)).is_ok(),
                    "{} panicked on:\n{text}",
                    parser.name
                );
            }
        }
    }
}
