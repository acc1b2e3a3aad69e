//! Making a sketch's kernels speak, and reading what they say. All of it goes through `printf`.

#[cfg(feature = "window")]
mod transcript;

use serde::{Deserialize, Serialize};
#[cfg(feature = "window")]
#[cfg(feature = "cli")]
pub use transcript::Transcriber;
#[cfg(feature = "window")]
pub use transcript::Transcript;

#[cfg(feature = "window")]
use crate::{
    Size,
    sketch::{Items, Order, plan::Plan},
};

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
    pub pixel: [u32; 2],
    /// The item of a pass that has one dimension.
    index: u64,
    /// The launches that find their pixel in another way: with the ids swapped, by its row, or by its column.
    exceptions: [Option<Exception>; 3],
}

/// The item that speaks in a launch of this size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Exception {
    launch: [usize; 2],
    item: [u32; 2],
}

#[cfg(feature = "window")]
impl Focus {
    /// The item of each pass of `plan` for `pixel` of a picture of this `size`.
    pub fn on(pixel @ [x, y]: [u32; 2], size: Size, plan: &Plan) -> Self {
        let exceptions = [(Items::Transposed, [y, x]), (Items::Rows, [y, 0]), (Items::Columns, [x, 0])];
        let exceptions = exceptions.map(|(items, item)| {
            plan.passes.iter().any(|pass| pass.items == items).then(|| Exception { launch: items.on(size), item })
        });
        let index = match plan.resources[plan.screen].view().order {
            Order::Rows => u64::from(y) * u64::from(size.width) + u64::from(x),
            Order::Columns => u64::from(x) * u64::from(size.height) + u64::from(y),
        };
        Self { pixel, index, exceptions }
    }

    /// The item's name in a `launch` of this size, if that has it.
    pub fn item_among(self, launch @ [across, down]: [usize; 2]) -> Option<String> {
        let [x, y] = match self.exceptions.iter().flatten().find(|it| it.launch == launch) {
            Some(exception) => exception.item.map(u64::from),
            None if down == 1 => [self.index, 0],
            None => self.pixel.map(u64::from),
        };
        let name = if down == 1 { x.to_string() } else { format!("{x},{y}") };
        (x < across as u64 && y < down as u64).then_some(name)
    }
}

impl Focus {
    /// The OpenCL C that is true for this item alone.
    fn condition(self) -> String {
        let is_item = |[x, y]: [u32; 2]| format!("get_global_id(0) == {x}u && get_global_id(1) == {y}u");
        let mut text = String::new();
        for Exception { launch: [across, down], item } in self.exceptions.into_iter().flatten() {
            text += &format!("get_global_size(0) == {across} && get_global_size(1) == {down} ? {} : ", is_item(item));
        }
        format!("({text}get_global_size(1) == 1 ? get_global_id(0) == {}ul : {})", self.index, is_item(self.pixel))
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
        if let Some(focus) = self.focus {
            text += &format!("#define PIXCL_SPEAKS {}\n", focus.condition());
            text += &format!("#define PIXCL_HAS_DOUBLE {}\n", u8::from(has_double));
        }
        if self.is_on() {
            text += include_str!("../../../kernels/host/story.cl");
        }
        text
    }
}
