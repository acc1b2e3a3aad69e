//! What is proven about an argument, however the code spells its use.

use super::{Known, Known::*};
use crate::sketch::{Files, Sketch};

fn read_and_written(body: &str) -> (Known, Known) {
    let source = format!(
        "#define CELL(i) a[i]\n#define ADD(i) CELL(i) += 1\n#define AT(i) row[i]\n#define TWICE(a) 2 * a\n\
         #define JOIN(p, q) p ## q\ntypedef struct {{ int v[2]; }} Cell;\n\
         void put(global int *to) {{ *to = 1; }} int get(global int *from) {{ return *from; }}
         kernel void k(global int *a, global int *t) {{ int i = get_global_id(0), v; {body} }}"
    );
    let revision = Sketch::source(source).load(&mut Files::default()).unwrap();
    let argument = revision.facts.kernel("k").argument("a");
    (argument.is_read, argument.is_written)
}

#[test]
fn reads_and_writes_are_told_apart() {
    for (body, expected) in [
        ("a[i] = 1;", (No, Yes)),
        ("JOIN(CE, LL)(i) = 1;", (No, Yes)),
        ("put(a + i);", (No, Yes)),
        ("vstore4((int4)(1), i, a);", (No, Yes)),
        ("global int *row = a + i; AT(0) = 1;", (No, Yes)),
        ("((global Cell *)a)[i].v[1] = 1;", (No, Yes)),
        ("v = 255 & a[i];", (Yes, No)),
        ("*(t + a[i]) = 1;", (Yes, No)),
        ("put(t); v = get(&a[i]);", (Yes, No)),
        ("v = TWICE(3);", (No, No)),
        ("{ int a[2]; a[0] = 1; }", (No, No)),
        ("atomic_add(&(a[i]), 1);", (Yes, Yes)),
        ("ADD(i);", (Yes, Yes)),
    ] {
        assert_eq!(read_and_written(body), expected, "{body}");
    }
}

#[test]
fn what_cannot_be_followed_is_unknown() {
    for body in [
        "elsewhere(a);",
        "ulong address = (ulong)a;",
        "global int *both[2] = {a, t}; both[i][0] = 1;",
        "global int *p = t; for (; v; v--) { *p = 1; p = a; }",
        "global int *p = a; global int **q = &p; **q = 1;",
        "\n#if __SOME_DRIVER__\na[i] = 1;\n#endif\n",
    ] {
        assert_eq!(read_and_written(body).1, Unknown, "{body}");
    }
}

#[test]
fn a_sketch_that_is_made_to_explode_is_still_read() {
    let doubling = |format: fn(usize) -> String| (1..60).map(format).collect::<String>();
    let macros = doubling(|n| format!("#define M{n} M{} M{}\n", n - 1, n - 1));
    let calls = doubling(|n| format!("void f{n}(global int *p) {{ f{}(p); f{}(p + 1); }}\n", n - 1, n - 1));
    for (prelude, body) in [
        (format!("#define M0 *a += 1;\n{macros}"), "M59".into()),
        (format!("void f0(global int *p) {{ *p = 1; }}\n{calls}"), "f59(a);".into()),
        (String::new(), format!("{}*a = 1{};", "(".repeat(100_000), ")".repeat(100_000))),
        (String::new(), format!("{}*a = 1;{}", "{".repeat(100_000), "}".repeat(100_000))),
    ] {
        let sketch = Sketch::source(format!("{prelude}kernel void k(global int *a) {{ {body} }}"));
        let revision = sketch.load(&mut Files::default()).unwrap();
        assert_ne!(revision.facts.kernel("k").argument("a").is_written, No);
    }
}
