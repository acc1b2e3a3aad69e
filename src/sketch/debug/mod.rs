//! Making a sketch's kernels speak, and reading what they say. All of it goes through `printf`.

#[cfg(feature = "window")]
mod transcript;

use serde::{Deserialize, Serialize};
#[cfg(feature = "window")]
#[cfg(feature = "cli")]
pub use transcript::Transcriber;
#[cfg(feature = "window")]
pub use transcript::Transcript;

/// The kernel that the host launches between passes, to show whose lines follow.
pub const MARK_KERNEL: &str = "pixcl_mark";
/// What that kernel gets at the end of a frame, in place of a pass's index.
pub const END_OF_FRAME: i32 = -1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Debugging {
    /// The one item that speaks.
    pub focus: Option<Focus>,
    /// Whether `px_assert` is checked. With a focus, it is anyway.
    pub asserts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Focus {
    /// The item of a pass that has two dimensions.
    pub pixel: [u32; 2],
    /// The item of a pass that has one.
    pub index: u64,
}

impl Focus {
    /// The item for `pixel` of a picture that has this `width`.
    #[cfg(feature = "window")]
    pub fn on(pixel @ [x, y]: [u32; 2], width: u32) -> Self {
        Self { pixel, index: u64::from(y) * u64::from(width) + u64::from(x) }
    }

    /// The item's name in a launch over these `items`, if that has it.
    #[cfg(feature = "window")]
    pub fn item_among(self, [across, down]: [usize; 2]) -> Option<String> {
        let [x, y] = self.pixel;
        match down {
            1 => (self.index < across as u64).then(|| self.index.to_string()),
            _ => ((x as usize) < across && (y as usize) < down).then(|| format!("{x},{y}")),
        }
    }
}

impl Debugging {
    pub fn is_on(self) -> bool {
        self != Self::default()
    }

    /// What the compiler gets before the sketch, which `may_print` or not, on a device that `has_double` or not.
    pub fn prelude(self, may_print: bool, has_double: bool) -> String {
        let mut text = String::new();
        if may_print || self.is_on() {
            text += &format!("kernel void {MARK_KERNEL}(int pass) {{ printf(\"@pixcl@pass %d\\n\", pass); }}\n");
        }
        if let Some(Focus { pixel: [x, y], index }) = self.focus {
            let in_two = format!("get_global_id(0) == {x}u && get_global_id(1) == {y}u");
            text +=
                &format!("#define PIXCL_SPEAKS (get_global_size(1) == 1 ? get_global_id(0) == {index}ul : {in_two})\n");
            text += &format!("#define PIXCL_HAS_DOUBLE {}\n", u8::from(has_double));
        }
        if self.is_on() {
            text += include_str!("../../../kernels/host/story.cl");
        }
        text
    }
}
