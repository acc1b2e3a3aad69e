//! Launches are padded to whole groups, and no kernel can tell.

use crate::common::*;

pub fn no_item_runs_outside(sandbox: &Sandbox) {
    sandbox.write(
        "a.cl",
        "#pragma pixcl buffer n count=2\n#pragma pixcl pass list items=1009\n#pragma pixcl pass count\n#pragma pixcl pass k
        int size(int axis) { return get_global_size(axis) + get_global_offset(axis); }
        kernel void list(global int *n) { atomic_inc(n); } kernel void count(global int *n) { atomic_inc(n + 1); }
        kernel void k(global uchar4 *screen, global const int *n, int width, int height) {
            int x = get_global_id(0), y = get_global_id(1);
            bool is_right = n[0] == 1009 && n[1] == width * height && size(0) == width && size(1) == height;
            screen[y * width + x] = (uchar4)(x, y, is_right, 255);
        }",
    );
    for (width, height) in [(211, 97), (1, 1), (3, 131), (131, 1), (32, 16)] {
        let expected = RgbaImage::from_fn(width, height, |x, y| [x as u8, y as u8, 1, 255].into());
        for options in ["", "--pragma 'pass k local=5x3' --pragma 'pass list local=64'"] {
            assert!(sandbox.render(&format!("a.cl --size {width}x{height} {options}")) == expected, "{width}x{height}");
        }
    }
}

#[test]
fn a_padded_launch_has_the_ids_and_the_size_of_the_true_one() {
    no_item_runs_outside(&Sandbox::new());
}

#[test]
fn a_kernel_that_looks_inside_its_group_is_never_padded() {
    let sandbox = Sandbox::with("int f(void) { return get_local_size(0); }\n".to_owned() + &solid("", "f()"));
    assert_eq!(sandbox.colour("a.cl --pragma 'pass k local=4x2'"), [4; 3]);
    sandbox.fails("check a.cl --pragma 'pass k local=5x5'", 2, "groups of 5x5 don't divide");
}

#[test]
fn a_guard_moves_no_message() {
    Sandbox::with("\nkernel void k(global int *screen) { oops = 1; }").fails("check a.cl", 1, "a.cl:2:37: error");
}
