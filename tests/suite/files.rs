//! Files are read as their authors meant, and exports work where they go.

use std::process::Stdio;

use image::ImageEncoder;

use crate::common::*;

const SHOW: &str = "#include <pixcl.h>
kernel void k(read_only image2d_t photo, write_only image2d_t screen) {
    int2 p = px_pixel();
    write_imagef(screen, p, read_imagef(photo, PLACE));
}";

fn showing(place: &str) -> Sandbox {
    Sandbox::with(SHOW.replace("PLACE", place))
}

#[test]
fn a_colour_profile_is_converted_unless_it_is_srgb() {
    let sandbox = showing("p");
    let save = |name: &str, profile: moxcms::ColorProfile, rgb: [u8; 3]| {
        let mut encoder = image::codecs::png::PngEncoder::new(std::fs::File::create(sandbox.path(name)).unwrap());
        encoder.set_icc_profile(profile.encode().unwrap()).unwrap();
        encoder.write_image(&rgb, 1, 1, image::ExtendedColorType::Rgb8).unwrap();
    };
    save("adobe.png", moxcms::ColorProfile::new_adobe_rgb(), [97, 159, 94]);
    save("srgb.png", moxcms::ColorProfile::new_srgb(), [1, 159, 254]);
    let converted = sandbox.colour("a.cl --input adobe.png");
    assert!(converted.iter().zip([45, 160, 89]).all(|(&got, right)| got.abs_diff(right) <= 1), "{converted:?}");
    assert_eq!(sandbox.colour("a.cl --input srgb.png"), [1, 159, 254]);
}

#[test]
fn clear_pixels_lend_no_colour() {
    let sandbox = showing("p");
    let sprite = RgbaImage::from_fn(32, 32, |x, _| if x < 14 { [255, 0, 0, 255] } else { [0, 255, 0, 0] }.into());
    sprite.save(sandbox.path("sprite.png")).unwrap();
    let small = sandbox.render("a.cl --input sprite.png --pragma alpha --pragma 'image photo size=8x8'");
    assert!(small.pixels().any(|pixel| (1..255).contains(&pixel[3])));
    assert!(small.pixels().all(|pixel| pixel[3] == 0 || pixel.0[..3] == [255, 0, 0]));
}

#[test]
fn a_filter_gets_the_whole_photo_and_an_atlas_is_left_alone() {
    let photo = RgbaImage::from_fn(64, 64, |x, y| {
        [if x < 32 { 10 } else { 200 }, if y < 32 { 20 } else { 250 }, 0, 255].into()
    });
    let far_corner = |sandbox: &Sandbox, options: &str| {
        photo.save(sandbox.path("photo.png")).unwrap();
        assert_eq!(sandbox.ok(&format!("render {options} --input photo.png -o out.png")).err, "");
        sandbox.image("out.png").pixels().next_back().unwrap().0
    };
    for options in ["a.cl --size 16x12", "a.cl --size 100x100", "blur --set sigma=0.5 --size 16x12"] {
        assert_eq!(far_corner(&showing("p"), options), [200, 250, 0, 255], "{options}");
    }
    for place in ["p % 8", "p & 7", "(int2)(p.x, 0)", "p % 4 + 4 * (p / 4 % 2)"] {
        assert_eq!(far_corner(&showing(place), "a.cl --size 16x12"), [10, 20, 0, 255], "{place}");
    }
}

#[test]
fn binary_palettes_are_read_and_any_other_file_gets_the_list() {
    let sandbox =
        Sandbox::with(solid(", constant float4 *palette, int palette_size", "palette[palette_size - 1].xyz * 255"));
    let mut table = vec![0, 0, 0, 200, 30, 40];
    sandbox.write("raw.pal", &table);
    table.resize(768, 0);
    sandbox.write("table.ACT", table);
    sandbox.write("css.txt", "#1a1c2cff\n#c81e28ff\n");
    for name in ["raw.pal", "table.ACT", "css.txt"] {
        assert_eq!(sandbox.colour(&format!("a.cl --palette {name}")), [200, 30, 40], "{name}");
    }
    sandbox.write("sprite.ase", b"\x10\0\0\0\xe0\xa5");
    sandbox.write("notes.txt", "Dear diary");
    for name in ["sprite.ase", "notes.txt"] {
        sandbox.fails(&format!("check a.cl --palette {name}"), 1, "an Adobe .act, .aco or .ase");
    }
}

#[test]
fn pipes_are_refused_at_once() {
    let sandbox = showing("p");
    assert!(sandbox.tool("mkfifo").arg("pipe.cl").status().unwrap().success());
    for line in ["render /dev/stdin -o a.png", "render a.cl --input /dev/stdin -o a.png", "check pipe.cl"] {
        let ran = Ran::from(sandbox.command(line).stdin(Stdio::piped()).output().unwrap());
        assert!(ran.status == Some(1) && ran.err.contains("it is a pipe"), "{line}: {}", ran.err);
    }
}

#[test]
fn fields_and_choices_are_checked_like_plain_values() {
    let start = "#pragma pixcl param s 1,2\n#pragma pixcl param sky storm choices=calm,storm,night\n\
        typedef struct { uchar a; int b; } S;\n";
    let sandbox = Sandbox::with(start.to_owned() + &solid(", S s, int sky", "s.a, s.b, sky"));
    assert_eq!(sandbox.colour("a.cl"), [1, 2, 1]);
    assert_eq!(sandbox.colour("a.cl --set s=30,7 --set sky=night"), [30, 7, 2]);
    sandbox.fails("check a.cl --set s=300,2", 2, "outside 0..255");
    sandbox.fails("check a.cl --set s=3,2.7", 2, "whole number");
    sandbox.fails("check a.cl --set sky=3", 2, "the choices are calm, storm, night");
}

#[test]
fn no_spelling_of_an_output_replaces_an_input() {
    let sandbox = showing("p");
    std::fs::create_dir(sandbox.path("seq")).unwrap();
    pattern(4, 4).save(sandbox.path("seq/0001.png")).unwrap();
    std::os::unix::fs::symlink("seq", sandbox.path("link")).unwrap();
    // As a file system that ignores case does, this gives one file two names.
    std::fs::hard_link(sandbox.path("seq/0001.png"), sandbox.path("Other.png")).unwrap();
    for output in ["x/../seq/%04d.png", "link/%04d.png", "x/y/../../link/../seq/0001.png", "Other.png"] {
        sandbox.fails(&format!("render a.cl --input seq/0001.png --frames 2 -o {output}"), 2, "would replace");
    }
    sandbox.write("hero.json", r#"{"frames": [], "meta": {"app": "https://www.aseprite.org/", "image": "hero.png"}}"#);
    sandbox.fails("render plasma --sheet -o hero.png", 2, "which pixcl didn't write");
}

#[test]
fn a_sheet_spans_the_loop_and_has_a_tag() {
    let sandbox = Sandbox::with(
        "#pragma pixcl loop 2\n".to_owned() + &solid(", float phase, float time", "phase * 80, time * 4, 0"),
    );
    let sheet = sandbox.render("a.cl --sheet --frames 8 --columns 8");
    assert_eq!((sheet.dimensions(), sheet.get_pixel(7 * 16, 0).0), ((128, 16), [70, 7, 0, 255]));
    let json: serde_json::Value = serde_json::from_slice(&sandbox.read("rendered.json")).unwrap();
    let tags = serde_json::json!([{ "name": "rendered", "from": 0, "to": 7, "direction": "forward" }]);
    assert!(
        json["meta"]["frameTags"] == tags
            && json["frames"][7]["filename"] == "7"
            && json["frames"][7]["duration"] == 250
    );
}

#[test]
fn fps_sets_the_rate_of_exports_and_a_pinned_mouse_has_not_moved() {
    let sandbox = Sandbox::with(
        "#pragma pixcl fps 8\n".to_owned()
            + &solid(", float time, int2 prev_mouse, int2 mouse", "time * 80, prev_mouse.y, mouse.x"),
    );
    assert_eq!(sandbox.colour("a.cl --start 3"), [30, 0, 0]);
    assert_eq!(sandbox.colour("a.cl --start 3 --fps 4 --set mouse=5,6"), [60, 6, 5]);
    assert_eq!(sandbox.colour("a.cl --pragma 'param prev_mouse 1,2'"), [0, 2, 0]);
}

#[test]
fn a_png_with_a_palette_is_indexed_in_its_order() {
    let sandbox = Sandbox::with(
        "#pragma pixcl size 3x1\n#pragma pixcl palette two.hex
        kernel void k(global float4 *screen, int frame) { int x = get_global_id(0); screen[x] = (float4)(0.9f, 0, 0, x < 2 ? x : frame * 0.2f); }",
    );
    sandbox.write("two.hex", "ffffff\nff0000\n000000");
    let table = |options: &str| {
        let picture = sandbox.render(&format!("a.cl {options}"));
        let reader = png::Decoder::new(std::io::Cursor::new(sandbox.read("rendered.png"))).read_info().unwrap();
        assert_eq!((reader.info().color_type, picture.get_pixel(1, 0).0), (png::ColorType::Indexed, [255, 0, 0, 255]));
        assert_eq!(reader.info().palette.as_ref().unwrap()[..9], [255, 255, 255, 255, 0, 0, 0, 0, 0]);
        reader.info().trns.as_ref().map(|alphas| alphas.to_vec())
    };
    for options in ["", "--frames 2", "--sheet --frames 3"] {
        assert_eq!(table(options), None);
    }
    assert_eq!(table("--pragma alpha").unwrap(), [255, 255, 255, 0]);
    for options in ["--pragma alpha --frames 2", "--pragma alpha --sheet --frames 2"] {
        assert_eq!(table(options).unwrap(), [255, 255, 255, 0, 51]);
    }
}

#[test]
fn an_odd_video_repeats_its_edge() {
    let sandbox = Sandbox::with(solid("", "220"));
    sandbox.ok("render a.cl --size 17x9 --frames 2 -o a.mp4");
    let decoded = sandbox
        .tool("ffmpeg")
        .args(words("-v error -i a.mp4 -frames:v 1 -f rawvideo -pix_fmt rgb24 -"))
        .output()
        .unwrap()
        .stdout;
    assert!(decoded.len() == 18 * 10 * 3 && decoded.iter().all(|byte| byte.abs_diff(220) <= 3));
}

#[test]
fn a_ported_shaders_feedback_is_the_right_way_up() {
    let sandbox = Sandbox::with(
        "#include <pixcl.h>\n#pragma pixcl size 1x8\n#pragma pixcl sampler smooth linear normalized
        #pragma pixcl bind iChannel0 prev_screen
        kernel void k(write_only image2d_t screen, read_only image2d_t iChannel0, sampler_t smooth, float2 iResolution) {
            float2 at = px_frag_coord();
            float below = px_texture(iChannel0, smooth, (at - (float2)(0, 1)) / iResolution).x;
            float turned = px_rotate((float2)(1, 0), M_PI_2_F).y;
            write_imagef(screen, px_pixel(), (float4)(at.y < 1 ? 1 : below, px_mod2(-0.75f, 1).x, turned * px_fract3(-0.25f).z, 1));
        }",
    );
    let picture = sandbox.render("a.cl --start 2");
    assert_eq!(picture.pixels().map(|pixel| pixel[0]).collect::<Vec<_>>(), [0, 0, 0, 0, 0, 255, 255, 255]);
    assert_eq!(picture.get_pixel(0, 0).0, [0, 64, 191, 255]);
}
