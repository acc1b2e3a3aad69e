//! Giving kernels a first statement that ends the items which only pad a launch to whole groups.

use super::{Line, Source};
use crate::sketch::c::lex::Position;

/// It defines `PIXCL_GUARD`, and hides the padding from `get_global_id` and `get_global_size`.
pub const PADDING: &str = include_str!("../../../kernels/host/padding.cl");

impl Source {
    /// The source for the compiler, after a `prelude`, and those of the `braces` that have been given a guard. Each of them opens a
    /// kernel's body in `text`, which has the lines of this source. Every token keeps its column and its user's line.
    pub fn guarded(&self, prelude: &str, text: &str, braces: &[Position]) -> (Self, Vec<Position>) {
        let start = [PADDING, prelude].concat();
        let mut guarded = Self {
            lines: vec![Line { file: self.main, index: 0 }; start.lines().count()],
            text: start,
            files: self.files.clone(),
            main: self.main,
        };
        let mut braces = braces.to_vec();
        braces.sort_unstable();
        braces.dedup();
        let mut placed = Vec::new();
        let mut is_continued = false;
        for (number, (code, line)) in text.lines().zip(&self.lines).enumerate() {
            // A line of a macro's definition can't be broken in two.
            let can_break = !is_continued && !code.ends_with('\\') && !code.trim_start().starts_with('#');
            is_continued = code.ends_with('\\');
            let on_line = braces[braces.partition_point(|brace| (brace.line as usize) < number)..].iter();
            let mut done = 0;
            for brace in on_line.take_while(|brace| can_break && brace.line as usize == number) {
                let end = brace.offset as usize + 1;
                if code.get(end - 1..end) == Some("{") {
                    guarded.push_line(
                        line.file,
                        line.index,
                        &format!("{}{} PIXCL_GUARD", " ".repeat(done), &code[done..end]),
                    );
                    done = end;
                    placed.push(*brace);
                }
            }
            guarded.push_line(line.file, line.index, &(" ".repeat(done) + &code[done..]));
        }
        (guarded, placed)
    }
}
