//! Arguments, passes, state and input images.

use image::{DynamicImage, ImageEncoder};

use crate::common::*;

#[test]
fn every_pixel_is_exact_at_odd_sizes() {
    let sandbox = Sandbox::with(PATTERN);
    for (width, height) in [(1, 1), (37, 23), (2, 301), (301, 1)] {
        assert_eq!(sandbox.render(&format!("a.cl --size {width}x{height}")), pattern(width, height));
    }
    assert_eq!(sandbox.render("a.cl --size window"), pattern(512, 512));
}

#[test]
fn inputs_arrive_in_any_number_type() {
    let sandbox = Sandbox::with(solid(", double time, float dt, ushort frame", "time * 10, dt * 100, frame"));
    assert_eq!(sandbox.colour("a.cl --fps 4 --start 10"), [25, 25, 10]);
    sandbox
        .write("a.cl", solid(", ulong seed, short2 resolution, float phase", "seed >> 56, resolution.y, phase * 100"));
    assert_eq!(
        sandbox.colour("a.cl --seed 18446744073709551615 --size 3x9 --pragma 'loop 2' --start 150"),
        [255, 9, 25]
    );
    sandbox.write("a.cl", solid(", int4 mouse, double time", "mouse.x, mouse.w, (time - 86400) * 6000"));
    assert_eq!(sandbox.colour("a.cl --set mouse=5,6,0,1 --start 5184001"), [5, 1, 100]);
}

#[test]
fn the_command_line_wins_over_the_file() {
    let params = "#pragma pixcl param step 3 0..9\n#pragma pixcl param tint #102030\n#pragma pixcl param on true\n";
    let sandbox = Sandbox::with(
        params.to_owned()
            + "#include <k.h>\n"
            + &solid(", uchar step, float3 tint, int on", "step * K, tint.z * 255, on + D"),
    );
    sandbox.write("a dir/k.h", "#define K 2");
    assert_eq!(sandbox.colour("a.cl -I 'a dir' -D D"), [6, 0x30, 2]);
    assert_eq!(
        sandbox.colour("a.cl -I 'a dir' -DD=7 --pragma 'param step 4' --set tint=#0000ff --set on=false"),
        [8, 255, 7]
    );
}

#[test]
fn files_as_people_save_them_give_the_same_picture() {
    let clean = "// café\n#include \"lib/a.h\"\n".to_owned() + &solid("", "A, 2, 3");
    let windows = clean.replace("lib/a.h", "lib\\a.h").replace("16x16", "16 X 16;").replace('\n', "\r\n");
    let utf16: Vec<_> = "\u{feff}".encode_utf16().chain(windows.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<_> = clean.chars().map(|c| c as u8).collect();
    for bytes in [format!("\u{feff}{windows}").into_bytes(), utf16, latin1, clean.replace('\n', "\r").into_bytes()] {
        let sandbox = Sandbox::with(bytes);
        sandbox.write("lib/a.h", "\u{feff}#pragma once\r\n#define A \\\r\n 1");
        assert_eq!(sandbox.render("a.cl"), RgbaImage::from_pixel(16, 16, [1, 2, 3, 255].into()));
    }
}

#[test]
fn the_screen_starts_black_and_prev_screen_is_the_last_frame() {
    let sandbox = Sandbox::with(
        "kernel void k(write_only image2d_t screen, int frame) {
            if (get_global_id(0) == frame) write_imagef(screen, (int2)(frame, get_global_id(1)), 1.0f);
        }",
    );
    assert_eq!(
        sandbox.ok("render a.cl --size 2x1 --frames 2 -o -").bytes,
        [[255; 4], [0, 0, 0, 255], [0, 0, 0, 255], [255; 4]].concat()
    );
    sandbox.write(
        "a.cl",
        solid(", read_only image2d_t prev_screen", "read_imagef(prev_screen, (int2)(x, y)).xyz * 255 + 0.25f"),
    );
    assert_eq!(sandbox.colour("a.cl --start 39"), [10; 3]);
    assert_eq!(sandbox.colour("a.cl --start 799 --palette cga"), [170; 3]);
}

pub const COUNTER: &str = "#pragma pixcl pass seed once
#pragma pixcl pass count repeat=3
#pragma pixcl pass k
kernel void seed(write_only image2d_t cells) { write_imageui(cells, (int2)(get_global_id(0), get_global_id(1)), as_uint4((int4)(-4, 0, 0, 0))); }
kernel void count(read_only image2d_t prev_cells, write_only image2d_t cells, int iteration) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(cells, p, read_imageui(prev_cells, p) + (uint4)(0, 1, iteration, 0));
}
";

pub fn counter() -> String {
    COUNTER.to_owned()
        + &solid(
            ", read_only image2d_t cells",
            "-as_int(read_imageui(cells, (int2)(x, y)).x), convert_float2(read_imageui(cells, (int2)(x, y)).yz)",
        )
}

#[test]
fn passes_run_in_order_on_exact_integer_state() {
    let sandbox = Sandbox::with(counter());
    assert_eq!(sandbox.colour("a.cl --start 4"), [4, 15, 15]);
    assert_eq!(sandbox.colour("a.cl --start 1 --pragma 'pass count repeat=5'"), [4, 10, 20]);
    assert!(sandbox.ok("check a.cl").out.contains("by a swap"));
    let warned = sandbox.ok("check a.cl --pragma 'image cells format=rgba32f'").err;
    assert!(warned.contains("a.cl:4:48: warning: write_imageui doesn't suit `cells`"), "{warned}");
}

#[test]
fn a_pass_that_writes_only_some_of_its_state_keeps_the_rest() {
    let step = "#pragma pixcl pass add\n#pragma pixcl pass k\nkernel void add(global const int *prev_n, global int *n, int frame) {
        int i = get_global_id(1) * 16 + get_global_id(0);
        if (frame % 3 == 0) n[i] = prev_n[i] + 1;
    }\n";
    let sandbox = Sandbox::with(step.to_owned() + &solid(", global const int *n", "n[y * 16 + x]"));
    assert_eq!([4, 6, 8].map(|frame| sandbox.colour(&format!("a.cl --start {frame}"))[0]), [2, 3, 3]);
    assert!(sandbox.ok("check a.cl").out.contains("by a copy"));
}

#[test]
fn structs_are_sized_by_the_compiler() {
    let step = "typedef struct { char tag; float3 v; double d; } __attribute__((aligned(32))) Thing;
        #pragma pixcl buffer things count=100\n#pragma pixcl buffer add values=5,6\n#pragma pixcl pass fill local=10\n#pragma pixcl pass k
        kernel void fill(global Thing *things, constant short *add, local int *shared) {
            shared[get_local_id(0)] = get_global_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            things[get_global_id(0)].d = shared[9 - get_local_id(0)] + add[1];
        }\n";
    let sandbox = Sandbox::with(step.to_owned() + &solid(", global const Thing *things", "things[99].d"));
    assert_eq!(sandbox.colour("a.cl"), [96; 3]);
    assert!(sandbox.ok("check a.cl").out.contains("100 x Thing of 64 bytes"));
}

#[test]
fn values_fill_a_structs_fields_and_skip_its_padding() {
    struct_values(&Sandbox::new());
}

pub fn struct_values(sandbox: &Sandbox) {
    let types = "#define N 2\n#define real float\nint twice(int n) { return 2 * n; }
        struct Tag { uchar id, bits[N]; } __attribute__((aligned(8)));
        typedef short Count;
        typedef struct { Count n; struct Tag tags[2]; float3 v; real r __attribute__((aligned(32))); long l; } Thing;
        typedef union { int i; float f; } Either;\n";
    let scalars = [
        "n",
        "tags[0].id",
        "tags[0].bits[0]",
        "tags[0].bits[1]",
        "tags[1].id",
        "tags[1].bits[0]",
        "tags[1].bits[1]",
        "v.x",
        "v.y",
        "v.z",
        "r",
        "l",
    ];
    let right = |thing: &str, first: usize| {
        let checks: Vec<_> =
            (first..).zip(scalars).map(|(value, name)| format!("({thing}.{name} == {value})")).collect();
        checks.join(" + ")
    };
    let colour = [right("things[0]", 1), right("things[1]", 13), right("one", 1)].join(", ");
    sandbox.write("a.cl", types.to_owned() + &solid(", global const Thing *things, Thing one", &colour));
    let upto = |last: u8| (1..=last).map(|value| value.to_string()).collect::<Vec<_>>().join(",");
    let options = format!("a.cl --pragma 'buffer things values={}' --set one={}", upto(24), upto(12));
    assert_eq!(sandbox.colour(&options), [12; 3]);
    sandbox.fails("check a.cl --pragma 'buffer things values=1,256'", 2, "256 is outside 0..255");

    sandbox.write("a.cl", types.to_owned() + &solid(", global const Either *both", "both[0].i, both[1].f, 0"));
    let options = "a.cl --pragma 'buffer both values=7,9.0'";
    assert_eq!(sandbox.colour(options), [7, 9, 0]);
    assert!(sandbox.ok(&format!("check {options}")).err.contains("can't read the fields of Either"));
}

const COPY: &str = "kernel void k(read_only image2d_t photo, write_only image2d_t screen) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(screen, p, read_imagef(photo, p));
}";

#[test]
fn every_kind_of_picture_is_an_input() {
    let sandbox = Sandbox::with(COPY);
    let mut clear = pattern(9, 5);
    clear.get_pixel_mut(1, 1).0[3] = 77;
    let clear = DynamicImage::from(clear);
    let kinds: [DynamicImage; 5] = [
        clear.to_luma8().into(),
        clear.to_luma_alpha8().into(),
        clear.to_rgb8().into(),
        clear.to_rgba16().into(),
        clear,
    ];
    for picture in kinds {
        picture.save(sandbox.path("in put.png")).unwrap();
        assert_eq!(
            sandbox.render("a.cl --pragma alpha --input 'in put.png'"),
            picture.to_rgba8(),
            "{:?}",
            picture.color()
        );
    }
    assert!(
        sandbox.ok("check a.cl --size 4x4 --input 'in put.png'").out.contains("#pragma pixcl image photo size=canvas")
    );
    image::GrayImage::from_raw(2, 2, vec![0, 100, 100, 200]).unwrap().save(sandbox.path("b.png")).unwrap();
    assert_eq!(sandbox.render("a.cl --input b.png --pragma 'image photo size=1x1'").into_raw(), [100, 100, 100, 255]);
    let mut indexed = png::Encoder::new(std::fs::File::create(sandbox.path("b.png")).unwrap(), 2, 1);
    indexed.set_color(png::ColorType::Indexed);
    indexed.set_palette(vec![1, 2, 3, 4, 5, 6]);
    indexed.write_header().unwrap().write_image_data(&[1, 0]).unwrap();
    assert_eq!(sandbox.render("a.cl --input photo=b.png").into_raw(), [4, 5, 6, 255, 1, 2, 3, 255]);
}

#[test]
fn a_photo_is_turned_as_its_exif_says() {
    let sandbox = Sandbox::with(COPY);
    let mut jpeg = Vec::new();
    let left_is_white = image::RgbImage::from_fn(32, 16, |x, _| [if x < 16 { 255 } else { 0 }; 3].into());
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut jpeg);
    encoder.set_exif_metadata(b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0".to_vec()).unwrap();
    encoder.write_image(&left_is_white, 32, 16, image::ExtendedColorType::Rgb8).unwrap();
    sandbox.write("PHOTO.JPG", jpeg);
    let shown = sandbox.render("a.cl --input PHOTO.JPG");
    assert_eq!(
        (shown.dimensions(), shown.get_pixel(8, 4).0[0] > 250, shown.get_pixel(8, 28).0[0] < 5),
        ((16, 32), true, true)
    );
}

#[test]
fn samplers_follow_their_pragma() {
    let sandbox = Sandbox::with(solid(
        ", read_only image2d_t photo, sampler_t s",
        "read_imagef(photo, s, (float2)(AT, 0.5f)).xyz * 255",
    ));
    image::GrayImage::from_raw(2, 1, vec![10, 200]).unwrap().save(sandbox.path("b.png")).unwrap();
    let grey = |rest: &str| sandbox.colour(&format!("a.cl --input b.png {rest}"))[0];
    assert_eq!(
        [
            grey("-D AT=7.0f"),
            grey("-D AT=1.0f --pragma 'sampler s linear'"),
            grey("-D AT=1.25f --pragma 'sampler s repeat'")
        ],
        [200, 105, 10]
    );
}

/// The header's integers, which must be these on every device.
pub fn header_integers(sandbox: &Sandbox) {
    fn hash(x: u32) -> u32 {
        let x = x.wrapping_add(0x9e37_79b9);
        let x = (x ^ x >> 16).wrapping_mul(0x85eb_ca6b);
        let x = (x ^ x >> 13).wrapping_mul(0xc2b2_ae35);
        x ^ x >> 16
    }
    let colour = "px_hash2((int2)(x - 8, y)) & 255, px_bayer((int2)(x, y), 4) * 32, px_letter((int2)(x, y), 'l')";
    sandbox.write("h.cl", "#include <pixcl.h>\n".to_owned() + &solid("", colour));
    let bayer = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];
    let expected = RgbaImage::from_fn(16, 16, |x, y| {
        let is_ink = (x == 0 && y < 5) || (x < 3 && y == 4);
        [
            hash(x.wrapping_sub(8).wrapping_add(hash(y))) as u8,
            2 * bayer[y as usize % 4][x as usize % 4] + 1,
            is_ink.into(),
            255,
        ]
        .into()
    });
    assert_eq!(sandbox.render("h.cl"), expected);
    sandbox.write("pixcl.h", sandbox.ok("header").out);
    assert_eq!(sandbox.render("h.cl -I ."), expected);
}

#[test]
fn the_header_gives_known_integers() {
    header_integers(&Sandbox::new());
}
