//! Seeing inside a kernel: margins, NaNs, NumPy and stories. `docs/debugging.md` has more, which `docs` runs.

use crate::common::{live::*, *};

/// It adds `value` at `index` of 16 integers from frame 5 on, in the first of two passes that write them.
fn stray(index: i32, value: i32) -> String {
    format!(
        "#pragma pixcl size 8x8\n#pragma pixcl buffer a count=16\n#pragma pixcl pass wild\n#pragma pixcl pass tame
kernel void tame(write_only image2d_t screen, global int *a) {{ a[0] = 1; }}
kernel void wild(global int *a, int frame) {{ a[frame >= 5 ? {index} : 1] = {value}; }}"
    )
}

const SPEAKER: &str = r#"#include <pixcl.h>
#pragma pixcl size 16x16
float twice(float x) { for (int i = 0; i < 2; i++) { x *= 2; px_watch(x); } return x; }
kernel void k(write_only image2d_t screen, global int *count, int frame) {
    int2 p = px_pixel();
    printf("at %d %d\n", p.x, p.y);
    int seen = ++count[p.y * 16 + p.x];
    px_watch((long2)(seen - frame, -p.y));
    px_assert(frame < 3 || p.x < 15);
    write_imagef(screen, p, (float4)(twice(p.x + 0.25f)));
}"#;

pub fn stray_writes_are_named(sandbox: &Sandbox) {
    for (index, value) in [(16, 7), (-1, 0), (-300, 1)] {
        sandbox.write("a.cl", stray(index, value));
        // The first frames are examined one by one, and later ones only afterwards.
        for options in ["--frames 9", "--frames 9 --size 2048x1100"] {
            let ran =
                sandbox.fails(&format!("render a.cl --dump a=a.npy {options}"), 1, "a.cl:6:30: error: pass `wild`");
            assert!(ran.err.contains(&format!("index {index} of `a`")) && !ran.err.contains("count=N"), "{}", ran.err);
        }
    }
    assert!(!sandbox.path("a.npy").exists());
}

pub fn a_story_is_told(sandbox: &Sandbox) {
    sandbox.write("a.cl", SPEAKER);
    let story = "pass k, item 3,1:\n  at 3 1\n  a.cl:8: (long2)(seen - frame, -p.y) = (1, -1)\n  a.cl:3: x = 6.5\n  a.cl:3: x = 13\n";
    assert_eq!(sandbox.ok("check a.cl --at 3,1 --start 2").out, story);
    sandbox.fails(
        "check a.cl --start 9",
        1,
        "a.cl:9:5: error: the assertion fails 16 times in pass `k` of frame 3, first for item 15,0; 15,1",
    );
    sandbox.fails("check a.cl --at 16,2", 2, "no pass has an item for 16,2");
    assert!(sandbox.ok("render a.cl --frames 5 -o a.gif").err.contains("at 3 1\n"));
}

pub fn nans_are_found(sandbox: &Sandbox) {
    let late = solid(", int frame", "sqrt(frame == 2 && get_global_id(0) > 11 ? -1.0f : 100.0f), 20, 30");
    sandbox.write("a.cl", late);
    let warning = "after pass `k` of frame 2, `screen` has NaN in 64 of its 256 pixels, first at 12,0";
    for command in ["check a.cl --start 2", "render a.cl --frames 5 -o a%d.png"] {
        let ran = sandbox.ok(command);
        assert!(ran.err.contains(warning), "{}", ran.err);
    }
    assert_eq!(sandbox.image("a2.png").get_pixel(0, 0).0, [10, 20, 30, 255]);
    assert_eq!(sandbox.ok("render a.cl --start 3 -o a.png").err, "");
}

#[test]
fn a_stray_write_names_its_pass_and_index() {
    stray_writes_are_named(&Sandbox::new());
    let desktop = Desktop::with(stray(20, 0));
    desktop.fails("a.cl --frames 9", 1, "at index 20 of `a`");
    let live = desktop.open("a.cl --window 400x400 --no-panel");
    live.says("pass `wild`");
    live.titled("stopped");
    live.quit();
}

#[test]
fn a_near_miss_reads_the_margin() {
    let sandbox = Sandbox::with(solid(", global uchar *a", "a[-3], a[300], (a[get_global_id(0)] = 7)"));
    assert_eq!(sandbox.colour("a.cl"), [11, 11, 7]);
}

#[test]
fn check_tells_a_story_and_checks_assertions() {
    a_story_is_told(&Sandbox::new());
}

#[test]
fn a_story_is_that_of_the_pixel_whatever_the_launch() {
    for (items, size, item) in
        [("transposed", "8x4", "1,7"), ("transposed", "8x8", "1,7"), ("rows", "8x4", "1"), ("columns", "8x4", "7")]
    {
        let sandbox = Sandbox::with(format!(
            "#pragma pixcl pass k items={items}\nkernel void k(global float4 *screen) {{
    printf(\"%d,%d\\n\", (int)get_global_id(0), (int)get_global_id(1));\n}}"
        ));
        let story = sandbox.ok(&format!("check a.cl --size {size} --at 7,1")).out;
        assert!(story.starts_with(&format!("pass k, item {item}:\n  {item}")) && story.lines().count() == 2, "{story}");
    }
}

#[test]
fn a_nan_is_reported_with_its_pass_and_place() {
    nans_are_found(&Sandbox::new());
}

pub fn the_window_looks_inside(desktop: &Desktop) {
    let sketch = |said: &str| {
        format!(
            "#include <pixcl.h>\n#pragma pixcl size 16x16\n#pragma pixcl image small size=2x1
kernel void k(global float *age, write_only image2d_t small, write_only image2d_t screen) {{
    int2 p = px_pixel();
    float now = ++age[p.y * 16 + p.x];
    printf(\"flood\\n\");
    px_watch({said});
    if (p.y == 0 && p.x < 2) write_imagef(small, p, (float4)(p.x ? INFINITY : sqrt(6.5f - now)));
    write_imagef(screen, p, (float4)(0.2f));
}}"
        )
    };
    desktop.write("a.cl", sketch("now"));
    let live = desktop.open("a.cl --window 320x320 --no-panel --pause-at-nan");
    live.says("after pass `k` of frame 6, `small` has NaN in 1 of its 2 pixels, first at 0,0");
    live.titled("paused");
    live.until("the warning on screen, with no input", || live.has_warning());
    live.says("and 244 more lines in this frame");
    assert!(live.log().matches("flood").count() < 100);

    live.point(30, 50);
    live.keys("p");
    live.says("pass k, item 1,2:\n  flood\n  a.cl:8: now = 7\n");
    desktop.write("a.cl", sketch("now * 2"));
    live.says("a.cl:8: now * 2 = 14\n");

    live.keys("i i");
    live.until("the loud colours, at the resource's own size", || {
        let shot = live.shot();
        shot.get_pixel(10, 100).0[..3] == [255, 0, 255] && shot.get_pixel(310, 100).0[..3] == [0, 255, 255]
    });
    live.quit();
}

#[test]
fn the_window_pauses_at_a_nan_and_tells_a_story() {
    the_window_looks_inside(&Desktop::new(Sandbox::new()));
}

#[test]
fn a_nan_in_a_later_field_is_loud() {
    let desktop = Desktop::with(
        "#pragma pixcl size 4x4\n#pragma pixcl buffer ants count=4\n#pragma pixcl pass k items=4
typedef struct { int age; int id; float2 pos; } Ant;
kernel void k(global Ant *ants, global float *screen) {
    int i = get_global_id(0);
    ants[i] = (Ant){ 0, -1, (float2)(0.0f, i == 1 ? NAN : i == 2 ? INFINITY : 0.0f) };
}",
    );
    let live = desktop.open("a.cl --window 320x320 --no-panel --quiet");
    live.titled("fps");
    live.keys("i");
    live.until("magenta and cyan", || {
        let shot = live.shot();
        let colours = [(10, 10), (310, 10), (10, 310)].map(|(x, y)| shot.get_pixel(x, y).0);
        colours == [[0, 0, 0, 255], [255, 0, 255, 255], [0, 255, 255, 255]]
    });
    live.quit();
}

fn numpy(sandbox: &Sandbox, program: &str) {
    let output =
        sandbox.tool("/usr/bin/python3").args(["-c", &format!("import numpy as np\n{program}")]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// One input has this `scalar`, which NumPy calls `dtype`. Not every driver has `double`.
pub fn arrays_make_the_round_trip(sandbox: &Sandbox, scalar: &str, dtype: &str) {
    sandbox.write(
        "a.cl",
        "typedef struct { float3 pos; int age; uchar tag[2]; } Ant;
kernel void k(global Ant *ants, global const SCALAR *heat, read_only image2d_t tint, global float4 *screen, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    if (y == 0) ants[x].age += ants[x].pos.z + ants[x].tag[1];
    screen[y * width + x] = (float)heat[y * width + x] + read_imagef(tint, (int2)(x, y));
}"
        .replace("SCALAR", scalar),
    );
    let inputs = "heat = np.arange(15, dtype=DTYPE).reshape(5, 3).T; tint = np.arange(60, dtype='>f4').reshape(3, 5, 4)
ants = np.zeros(7, [('pos', 'f4', 3), ('age', 'i4'), ('tag', 'u1', 2)]); ants['pos'][:, 2] = range(7); ants['tag'] = 1, 100".replace("DTYPE", &format!("'{dtype}'"));
    numpy(sandbox, &format!("{inputs}\nfor name in 'heat', 'tint', 'ants': np.save(name, globals()[name])"));
    let render = "render a.cl --input ants=ants.npy --input tint=tint.npy --frames 2";
    sandbox.ok(&format!("{render} --input heat=heat.npy --dump screen=s.npy --dump ants=out/a.npy"));
    numpy(
        sandbox,
        &format!(
            "{inputs}\nscreen, after = np.load('s.npy'), np.load('out/a.npy')
assert screen.dtype == 'f4' and np.array_equal(screen, heat[..., None] + tint)
assert after.dtype.names == ants.dtype.names and np.array_equal(after['pos'], ants['pos'])
assert list(after['age']) == [200, 202, 204, 206, 208, 0, 0]"
        ),
    );
    let misfit = format!("tint.npy holds float32 of shape (3, 5, 4), but `heat` needs {dtype} of shape (3, 5)");
    sandbox.fails(&format!("{render} --input heat=tint.npy -o a.gif"), 2, &misfit);
    sandbox.fails(&format!("{render} --dump ants=ants.npy"), 2, "would replace ants.npy");
    sandbox.fails(&format!("{render} --dump ant=x.npy"), 2, "did you mean `ants`");
}

#[test]
fn arrays_go_to_numpy_and_back() {
    arrays_make_the_round_trip(&Sandbox::new(), "double", "float64");
}

#[test]
fn another_hosts_kernel_gets_and_gives_the_arrays_that_its_host_would() {
    let sandbox = Sandbox::new();
    let inputs = "grey = np.arange(24, dtype='f4').reshape(4, 6); rgb = np.arange(72, dtype='f4').reshape(4, 6, 3)";
    numpy(&sandbox, &format!("{inputs}\nnp.save('grey', grey); np.save('rgb', rgb); np.save('flat', grey.ravel())"));
    let write = |body: &str| {
        let start = "kernel void k(global const float *in, global float *out, int width, int height)";
        sandbox.write("a.cl", format!("{start} {{ int x = get_global_id(0), y = get_global_id(1); {body} }}"));
    };
    for (input, body, expected) in [
        ("rgb", "int i = 3 * (y * width + x); out[i] = in[i]; out[i + 1] = in[i + 1]; out[i + 2] = in[i + 2];", "rgb"),
        ("grey", "out[x * height + y] = in[x * height + y];", "grey"),
        ("grey", "out[x * height + y] = in[y * width + x];", "grey.T.reshape(4, 6)"),
    ] {
        write(body);
        sandbox.ok(&format!("render a.cl --input {input}.npy --dump out=out.npy"));
        numpy(&sandbox, &format!("{inputs}\nassert np.array_equal(np.load('out.npy'), {expected}), '{body}'"));
    }
    let said = sandbox.ok("check a.cl --input flat.npy --size 6x5").err;
    assert!(said.contains("`in` is a list of 24, but is read as a picture of 6x5"), "{said}");
    sandbox.fails("check a.cl --input rgb.npy", 1, "so pixcl guesses");

    sandbox.write(
        "b.cl",
        "kernel void k(global const float *in, global float *out) { int i = get_global_id(0); out[i] = in[i] / 24; }",
    );
    let said = sandbox.ok("check b.cl --input flat.npy -D R=1 --write").err;
    assert!(!said.contains("may be wrong") && said.contains("-D, -I and --seed have no pragma"), "{said}");
}

#[test]
fn another_hosts_lists_and_tiles_keep_their_sizes() {
    let sandbox = Sandbox::with(
        "typedef struct { float m[2][3]; } Matrix;
kernel void k(global const Matrix *in, global double *out, int n) { int i = get_global_id(0); if (i < n) out[i] = in[i].m[1][2]; }",
    );
    numpy(&sandbox, "a = np.zeros(300001, [('m', 'f4', (2, 3))]); a['m'][:, 1, 2] = range(300001); np.save('in', a)");
    sandbox.ok("render a.cl --input in=in.npy --dump out=out.npy");
    numpy(&sandbox, "assert np.array_equal(np.load('out.npy'), range(300001))");

    sandbox.write(
        "b.cl",
        "kernel void k(global float *out, int width) {
    local float tile[16][16];
    int left = get_group_id(0) * 8, top = get_group_id(1) * 8, x = get_local_id(0), y = get_local_id(1);
    tile[y + 4][x + 4] = x;
    out[(top + y) * width + left + x] = tile[y + 4][x + 4];
}",
    );
    assert!(sandbox.ok("check b.cl").out.contains("local=8x8"));
}

#[test]
fn a_reduction_over_a_list_gets_whole_groups() {
    let sandbox = Sandbox::with(
        "kernel void k(global const float *in, global float *out, local float *part, int n) {
    int i = get_global_id(0), own = get_local_id(0);
    part[own] = i < n ? in[i] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int other = 0; own == 0 && other < get_local_size(0); other++) out[get_group_id(0)] += part[other];
}",
    );
    numpy(&sandbox, "np.save('in', np.arange(1000, dtype='f4'))");
    assert!(!sandbox.ok("render a.cl --input in=in.npy --dump out=out.npy").err.contains("one colour"));
    numpy(&sandbox, "assert np.load('out.npy').sum() == 499500");
}

#[test]
fn deep_names_the_item_at_a_size_that_groups_dont_divide() {
    let sandbox = Sandbox::with(solid(", global const uchar *a", "a[x == 5 && y == 8 ? -1 : x]"));
    for options in ["", "--pragma 'pass k local=8x8'"] {
        sandbox.fails(&format!("check a.cl --size 10x10 --deep {options}"), 1, "once, first by item 5,8");
    }
}

#[test]
fn deep_finds_a_divergent_barrier_and_says_what_to_install() {
    let sandbox = Sandbox::with(
        "#pragma pixcl size 8x8\n#pragma pixcl pass k items=8x8 local=4x4\nkernel void k(global float *screen) {
    if (get_local_id(0) == 0)\n        barrier(CLK_LOCAL_MEM_FENCE);\n}",
    );
    sandbox.fails(
        "check a.cl --deep",
        1,
        "a.cl:5:9: error: a barrier that only some items of a group reach in pass `k`",
    );
    assert!(sandbox.ok("check life --size 24x16 --deep --start 1").err.contains("Oclgrind found no"));
    sandbox.env("PATH", "").fails("check a.cl --deep", 1, "--deep needs Oclgrind: ");
}
