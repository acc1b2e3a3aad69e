//! Mapping to palettes, and dithering.

use crate::common::*;

#[test]
fn a_palettes_own_colours_stay_as_they_are() {
    let sandbox = Sandbox::with(solid(
        ", constant float4 *palette, int palette_size",
        "palette[(y * 32 + x) % palette_size].xyz * 255",
    ));
    // Neighbours that differ by one step, which a careless match would merge.
    let colours: Vec<_> =
        (0..1024u32).map(|index| [index / 4, index % 4, 255 - index / 8, 255].map(|channel| channel as u8)).collect();
    sandbox.write(
        "my colours.hex",
        colours.iter().map(|[r, g, b, _]| format!("{r:02x}{g:02x}{b:02x}\n")).collect::<String>(),
    );
    for dither in ["none", "bayer8"] {
        let picture = sandbox
            .render(&format!("a.cl --size 32x32 --palette 'my colours.hex' --pragma 'palette cga dither={dither}'"));
        assert_eq!(picture.into_raw(), colours.concat());
    }
}

#[test]
fn the_match_is_by_eye_and_dither_keeps_the_brightness() {
    let sandbox = Sandbox::with(solid("", "GREY"));
    let utf16: Vec<_> = "\u{feff}#000000\r\n\r\n#FFFFFF\r\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    sandbox.write("two.hex", utf16);
    // 110 is nearer to 0 as a number, but looks nearer to white.
    assert_eq!(
        [90, 110].map(|grey| sandbox.colour(&format!("a.cl -D GREY={grey} --palette two.hex"))),
        [[0; 3], [255; 3]]
    );
    for (dither, grey, whites) in [("bayer2", 64, 64), ("bayer4", 128, 128), ("bayer8", 4, 4), ("bayer8", 203, 204)] {
        let picture = sandbox.render(&format!("a.cl -D GREY={grey} --pragma 'palette two.hex dither={dither}'"));
        assert_eq!(picture.pixels().filter(|pixel| pixel.0 == [255; 4]).count(), whites, "{dither} of {grey}");
        assert_eq!(picture.pixels().filter(|pixel| pixel.0 == [0, 0, 0, 255]).count(), 256 - whites);
    }
}

pub fn grey_ramp(sandbox: &Sandbox) {
    sandbox.write("a.cl", solid("", "x / 8"));
    sandbox.write("two.hex", "000000\nffffff");
    // Two colours give 64 even steps. With more, the greys just beside one of them stay flat.
    for (palette, tolerance) in [("two.hex", 2), ("cga", 9), ("ega", 9)] {
        let picture = sandbox.render(&format!("a.cl --size 2048x8 --pragma 'palette {palette} dither=bayer8'"));
        assert!(picture.pixels().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]), "{palette} tints a grey");
        for grey in 0..256 {
            let sum: u32 = (0..64).map(|at| u32::from(picture.get_pixel(8 * grey + at % 8, at / 8)[0])).sum();
            assert!(sum.abs_diff(64 * grey) <= 64 * tolerance, "{palette} makes {} of {grey}", sum / 64);
        }
    }
}

#[test]
fn a_grey_ramp_stays_grey_and_keeps_its_brightness() {
    grey_ramp(&Sandbox::new());
}

#[test]
fn a_dither_mixes_neighbours_and_can_be_weakened() {
    let sandbox = Sandbox::with(solid("", "mix((float3)(41, 54, 111), (float3)(255, 205, 117), x / 255.0f)"));
    let picture = sandbox.render("a.cl --size 256x8 --pragma 'palette sweetie16 dither=bayer8'");
    let is_green = |pixel: &image::Rgba<u8>| pixel[1] > pixel[0].max(pixel[2]);
    assert!(!picture.pixels().any(is_green), "the way from blue to yellow has green specks");

    sandbox.write("a.cl", solid("", "96"));
    sandbox.write("two.hex", "000000\nffffff");
    let whites = |strength: &str| {
        let picture = sandbox.render(&format!("a.cl --pragma 'palette two.hex dither=bayer8 strength={strength}'"));
        picture.pixels().filter(|pixel| pixel[0] == 255).count()
    };
    assert_eq!(["1", "0.5", "0"].map(whites), [96, 64, 0]);
    sandbox.fails("check a.cl --pragma 'palette cga strength=2'", 2, "from 0 to 1");
}

#[test]
fn a_palette_file_is_beside_the_sketch_that_names_it() {
    let sandbox = Sandbox::new();
    sandbox.write("art/a.cl", "#pragma pixcl palette strip.png\n".to_owned() + &solid("", "200, 0, 0"));
    RgbaImage::from_fn(16, 8, |x, _| if x < 8 { [0, 0, 250, 255] } else { [250, 9, 9, 255] }.into())
        .save(sandbox.path("art/strip.png"))
        .unwrap();
    assert_eq!(sandbox.colour("art/a.cl"), [250, 9, 9]);
    sandbox.write("bad.gpl", "GIMP Palette\n1 2 3\n4 five 6");
    sandbox.fails("check art/a.cl --palette bad.gpl", 1, "bad.gpl:3:1: error: expected 3 numbers");
    sandbox.write("many.hex", "123456\n".repeat(1025));
    sandbox.fails("check art/a.cl --palette many.hex", 1, "limit of 1024 colours");
}

/// A GPU has another table of matches for a large canvas, and another way to read every frame after the first.
pub fn large_canvas(sandbox: &Sandbox) {
    sandbox.write("a.cl", solid("", "x % 256, y % 256, (x ^ y) % 256"));
    for options in ["--pragma 'palette db32 dither=bayer8'", ""] {
        let tile = sandbox.render(&format!("a.cl --size 256x256 {options}"));
        let expected = RgbaImage::from_fn(1111, 999, |x, y| *tile.get_pixel(x % 256, y % 256));
        let frames = sandbox.ok(&format!("render a.cl --size 1111x999 --frames 6 -o - {options}")).bytes;
        assert!(frames == expected.repeat(6), "{options}");
    }
}

#[test]
fn a_colour_is_matched_alike_on_any_canvas_and_in_any_frame() {
    large_canvas(&Sandbox::new());
}

#[test]
fn the_dither_can_be_set_alone() {
    let sandbox = Sandbox::with("#pragma pixcl palette cga\n".to_owned() + &solid("", "16 * x, 16 * y, 99"));
    let dithered = sandbox.render("a.cl --pragma 'palette dither=bayer4'");
    assert!(
        dithered == sandbox.render("a.cl --pragma 'palette cga dither=bayer4'") && dithered != sandbox.render("a.cl")
    );
    sandbox.fails("check a.cl --palette 'cga dither=bayer4'", 2, "give the pragma `palette cga dither=bayer4`");
}
