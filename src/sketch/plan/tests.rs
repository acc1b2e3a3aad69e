//! The manual's rules, as tables. No device is needed, since the signatures are read off the source.

use super::{Keep, Plan, Values};
use crate::{
    Result, Sketch,
    sketch::{
        Files, Items,
        number::NumberType,
        signature::{Argument, Element, Kind, Signature},
    },
};

pub const XY: &str = "int x = get_global_id(0), y = get_global_id(1);";

/// What a driver would report for a parameter that is declared as `text`.
fn argument(text: &str) -> Argument {
    let words: Vec<_> = text.split([' ', '*', '\n']).filter(|word| !word.is_empty()).collect();
    let has = |word| words.contains(&word);
    let number = words.iter().find_map(|word| NumberType::named(word));
    let kind = match number.map(Element::Number) {
        None if has("sampler_t") => Kind::Sampler,
        None => Kind::Image { readable: !has("write_only"), writable: has("write_only") },
        Some(element) if has("local") => Kind::Local(element),
        Some(element) if text.contains('*') => Kind::Pointer { element, writable: !has("const") && !has("constant") },
        Some(element) => Kind::Value(element),
    };
    Argument { name: words[words.len() - 1].into(), kind }
}

pub fn plan_of(sketch: &Sketch) -> Result<Plan> {
    let revision = sketch.load(&mut Files::default())?;
    let signature = |text: &str| {
        let (name, rest) = text.split_once('(').unwrap();
        let args = rest.split_once(')').unwrap().0.split(',').map(argument).collect();
        Signature { name: name.into(), symbol: name.into(), args, group: None, is_guarded: true }
    };
    revision.plan(&revision.source.text.split("kernel void ").skip(1).map(signature).collect::<Vec<_>>())
}

/// The text of a sketch with these pragmas, which semicolons part, and then `code`.
pub fn source(pragmas: &str, code: &str) -> String {
    let lines = pragmas.split(';').filter(|text| !text.trim().is_empty()).map(|text| format!("#pragma pixcl {text}\n"));
    lines.collect::<String>() + code
}

#[track_caller]
fn plan(pragmas: &str, code: &str) -> Plan {
    plan_of(&Sketch::source(source(pragmas, code))).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn a_pointer_is_state_unless_it_is_proven_to_be_one_number() {
    let macros = "#define ADD(to, n) to += n\n#define FIRST(p) (*(p))\nvoid bump(global int *p) { ++*p; }\n";
    for (pragmas, declaration, body, expected) in [
        ("", "global int *a", "v = FIRST(a);", "parameter a = 1"),
        ("", "global int *a", "ADD(a[0], 1);", "a: 16 x int"),
        ("", "global int *a", "bump(a);", "a: 16 x int"),
        ("", "global int *a", "v = a[0]; unknown(a);", "a: 16 x int"),
        ("", "global int *a", "v = a[0];\n#ifdef __X\na[0] = 1;\n#endif\n", "a: 16 x int"),
        ("", "global int *a", "v = a[1];", "a: 16 x int"),
        ("buffer a count=1", "global int *a", "v = a[0];", "a: 1 x int"),
        ("param a 7", "global const int *a", "v = unknown(a);", "parameter a = 7"),
        ("", "global const int *frame", "v = *frame;", "  frame"),
        ("", "global int *frame", "v = frame[x];", "frame: 16 x int"),
        ("bind a width * 4", "int a", "v = a;", "  width*4"),
        ("", "float iTime", "v = iTime;", "  time"),
        ("param iTime 2", "float iTime", "v = iTime;", "parameter iTime = 2.0"),
        ("", "int rows", "v = rows;", "parameter rows = 1"),
        ("", "float t", "v = t;", "parameter t = 1.0"),
    ] {
        let code =
            format!("{macros}kernel void k(write_only image2d_t screen, {declaration}) {{ {XY} int v; {body} }}");
        let described = plan(&format!("size 4x4; {pragmas}"), &code).describe(&Values::new());
        assert!(described.lines().nth(3).unwrap().ends_with(expected), "{declaration}: {body}\n{described}");
    }
}

#[test]
fn a_pass_in_one_dimension_is_launched_over_what_it_writes() {
    let pragmas = "buffer list count=50; buffer table count=4";
    for (body, expected) in [
        ("screen[i] = table[i % 4];", Items::Pixels),
        ("screen[i] = list[i];", Items::Pixels),
        (
            "int row = i / width; for (int j = 0; j < 3; j++) screen[row * width + (i - row * width)] = j;",
            Items::Pixels,
        ),
        ("list[i] += table[i & 3];", Items::Fixed([50, 1])),
        ("table[0] = 1; list[i] = 1;", Items::Fixed([50, 1])),
        ("screen[(int)list[i]] = table[1];", Items::Fixed([50, 1])),
        ("screen[i + get_global_id(1) * width] = list[i];", Items::Canvas),
    ] {
        let code = format!(
            "kernel void k(global float *table, global float4 *screen, global float *list, int width) {{
             int i = get_global_id(0); {body} }}"
        );
        assert_eq!(plan(pragmas, &code).passes[0].items, expected, "{body}");
    }
}

#[test]
fn a_kernel_that_another_calls_is_not_the_entry() {
    let code = "kernel void put(global int *to) { *to = 1; } kernel void k(global int4 *screen) { put(screen); }";
    assert_eq!(plan("", code).passes[0].name, "k");
}

#[track_caller]
fn keep(pragmas: &str, body: &str) -> Keep {
    let code = format!(
        "#define BAIL return\n#define SET(v, e) v = e\n#define HALVE(v) SET(v, v / 2)\n#define OLD(i) a[i]\n\
         #define TWICE(a) 2 * a\n#define PX p.x\n#define APPLY(v, op, e) v op e\nvoid spoil(int *n) {{ *n = 0; }}
         kernel void k(global int4 *a, global const int4 *prev_a, write_only image2d_t b, read_only image2d_t prev_b,
             write_only image2d_t screen, int width, int height, int n, short narrow) {{ {XY} {body} }}"
    );
    let plan = plan(&format!("bind narrow width; {pragmas}"), &code);
    let name = if body.contains("(b,") { "b" } else { "a" };
    plan.passes[0].keeps.iter().find(|&&(index, _)| plan.resources[index].name == name).unwrap().1
}

#[test]
fn a_write_that_every_item_makes_at_its_own_place_allows_a_swap() {
    for (pragmas, body) in [
        ("", "a[y * width + x] = 1;"),
        ("size window", "SET(a[y * width + x], TWICE(y & x));"),
        ("size 8x6", "if (x < 8) a[y * 8 + x] = 1;"),
        ("", "const int i = x + y * get_global_size(0); for (int j = 0; j < 3; j++) { f(j); } a[i] = 1;"),
        ("size window", "if (x >= width || y >= height) return; int2 p = (int2)(x, y); write_imagef(b, p, 0);"),
        ("", "int2 p = {x, y}; if (all(p < get_image_dim(b))) write_imagef(b, p, 0);"),
        ("", "global int4 *row = a + y * width; row[x] = 1;"),
        ("buffer a count=9; pass k items=9", "a[x] = 1;"),
    ] {
        assert_eq!(keep(pragmas, body), Keep::Swap, "{body}");
    }
}

#[test]
fn nothing_else_does() {
    for (pragmas, body) in [
        ("", "if (x > 3) a[y * width + x] = 1;"),
        ("", "if (x > 3) { f(); } else a[y * width + x] = 1;"),
        ("", "if (x == 0) { BAIL; } a[y * width + x] = 1;"),
        ("", "if (x & 1) re\\\nturn; a[y * width + x] = 1;"),
        ("", "if (x) goto end; a[y * width + x] = 1; end:;"),
        ("param n 9999", "if (x < n) a[y * width + x] = 1;"),
        ("size window", "if (x < 600) a[y * width + x] = 1;"),
        ("size window", "a[y * 512 + x] = 1;"),
        ("size window", "if (x < height) a[y * width + x] = 1;"),
        ("", "(x) /= 2; a[y * width + x] = 1;"),
        ("", "HALVE(x); a[y * width + x] = 1;"),
        ("", "APPLY(x, &=, ~1); a[y * width + x] = 1;"),
        ("", "int2 p = (int2)(x, y); PX &= ~1; a[p.y * width + p.x] = 1;"),
        ("", "spoil(&y); a[y * width + x] = 1;"),
        ("", "a[y * width + x] = OLD(0) + 1;"),
        ("", "a[y * width + x] = 1; unknown(a);"),
        ("", "a[y * width + x].x = 1;"),
        ("", "((global int *)a)[y * width + x] = 1;"),
        ("", "a[y * width + x] += 1;"),
        ("size 8x6", "a[y * height + x] = 1;"),
        ("", "a[y * narrow + x] = 1;"),
        ("", "uchar i = y * width + x; a[i] = 1;"),
        ("", "a += 1; a[y * width + x] = 1;"),
        ("buffer a count=999999", "a[y * width + x] = 1;"),
        ("pass k items=4x4", "write_imagef(b, (int2)(x, y), 0);"),
        ("", "int2 p = (int2)(x, y); p.x = 0; write_imagef(b, p, 0);"),
        ("", "\n#ifdef __X\na[y * width + x] = 1;\n#endif\n"),
        ("", "\n#ifdef __X\nreturn;\n#endif\na[y * width + x] = 1;"),
    ] {
        assert_eq!(keep(pragmas, body), Keep::Copy, "{body}");
    }
}

#[test]
fn a_pragma_that_cannot_hold_is_an_error_at_its_place() {
    let code = "kernel void k(global uchar *screen, int n) { screen[get_global_id(0)] = n; }";
    for (pragma, expected) in [
        ("pass k items=row", "1:28: error: there is no launch `row`; did you mean `rows`?"),
        ("bind n width*width", "1:22: error: `width*width` is not a product"),
        ("buffer screen layout=rgb stride=2", "1:47: error: this stride leaves no room"),
        ("buffer screen fill=256", "1:34: error: 256 is outside 0..255"),
        ("options -DN=1", "1:23: error: macros and includes can't be options"),
        ("options fast", "1:23: error: expected an option for the compiler"),
    ] {
        let message = plan_of(&Sketch::source(source(pragma, code))).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_sampler_whose_result_is_undefined_gets_a_warning() {
    for (flags, expected) in [
        ("CLK_ADDRESS_REPEAT", Some("can repeat only normalised coordinates")),
        ("CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP", Some("can't take integer coordinates")),
        ("CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP", None),
    ] {
        let code = format!(
            "constant sampler_t s = {flags}; kernel void k(image2d_t a, write_only image2d_t screen) {{
             {XY} write_imagef(screen, (int2)(x, y), read_imagef(a, s, (int2)(x, y))); }}"
        );
        let warnings = plan("input <sample.png>", &code).warnings();
        assert_eq!(warnings.len(), expected.iter().len(), "{flags}");
        assert!(warnings.iter().zip(expected).all(|(warning, expected)| warning.message.contains(expected)));
    }
}
