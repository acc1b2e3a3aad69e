//! What the kernels printed in one frame, sorted by pass and kept within bounds.

use std::collections::{BTreeMap, BTreeSet};

use super::END_OF_FRAME;
use crate::{
    Diagnostic, Size,
    sketch::{number::NumberType, plan::Plan},
};

const TAG: &str = "@pixcl@";
/// How many of the items that fail an assertion are named.
const MOST_ITEMS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// The first lines, each with the index of its pass.
    lines: Vec<(usize, Said)>,
    /// How many lines came after those.
    omitted: usize,
    /// By the index of the pass and the line of the compiled text.
    failures: BTreeMap<(usize, u32), Failure>,
}

#[derive(Clone, Debug, PartialEq)]
enum Said {
    Text(String),
    Watch { line: u32, expression: String, value: String },
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Failure {
    count: usize,
    /// Each has its row before its column.
    first_items: BTreeSet<[u32; 2]>,
}

/// Turns what kernels print into transcripts.
#[derive(Default)]
pub struct Transcriber {
    transcript: Transcript,
    pass: usize,
}

impl Transcriber {
    /// Takes in one `line`, and gives the frame's transcript if that is the end of it.
    pub fn hear(&mut self, line: &str) -> Option<Transcript> {
        // A `printf` needn't end its line.
        let (text, record) = line.split_once(TAG).map_or((line, None), |(text, record)| (text, Some(record)));
        if record.is_none() || !text.is_empty() {
            self.add(|| Some(Said::Text(text.into())));
        }
        match record?.split_once(' ')? {
            ("pass", number) => match number.parse().ok()? {
                END_OF_FRAME => return Some(std::mem::take(self).transcript),
                pass => self.pass = usize::try_from(pass).ok()?,
            },
            ("watch", rest) => self.add(|| read_watch(rest)),
            ("assert", rest) => {
                let numbers: Vec<u32> = rest.split(' ').map_while(|word| word.parse().ok()).collect();
                let [line, x, y] = numbers[..] else { return None };
                let failure = self.transcript.failures.entry((self.pass, line)).or_default();
                failure.count += 1;
                failure.first_items.insert([y, x]);
                if failure.first_items.len() > MOST_ITEMS {
                    failure.first_items.pop_last();
                }
            }
            _ => {}
        }
        None
    }

    fn add(&mut self, read: impl FnOnce() -> Option<Said>) {
        if self.transcript.lines.len() == Transcript::MOST_LINES {
            self.transcript.omitted += 1;
        } else if let Some(said) = read() {
            self.transcript.lines.push((self.pass, said));
        }
    }
}

/// Reads `TYPE WORD WORD ...;LINE;EXPRESSION`.
fn read_watch(record: &str) -> Option<Said> {
    let (value, rest) = record.split_once(';')?;
    let (line, expression) = rest.split_once(';')?;
    let mut words = value.split(' ');
    let NumberType { scalar, lanes } = NumberType::named(words.next()?)?;
    let bytes: Vec<_> = words.map_while(|word| u32::from_str_radix(word, 16).ok()).flat_map(u32::to_le_bytes).collect();
    let numbers = scalar.spell(bytes.get(..lanes * scalar.bytes())?);
    let value = if lanes == 1 { numbers } else { format!("({numbers})") };
    Some(Said::Watch { line: line.parse().ok()?, expression: expression.into(), value })
}

impl Transcript {
    const MOST_LINES: usize = 1000;

    pub fn line_count(&self) -> usize {
        self.lines.len() + self.omitted
    }

    /// The first lines, up to `most`, and then a count of the rest.
    pub fn first_lines(&self, plan: &Plan, most: usize) -> Vec<String> {
        let mut lines: Vec<_> = self.lines.iter().take(most).map(|(_, said)| said.spell(plan)).collect();
        lines.extend(count_of_rest(self.line_count() - lines.len()));
        lines
    }

    /// What the item in focus said, under a heading for each pass that has such an item.
    pub fn story(&self, plan: &Plan, canvas: Size) -> Vec<String> {
        let mut story = Vec::new();
        for (index, pass) in plan.passes.iter().enumerate() {
            let item = plan.debugging.focus.and_then(|focus| focus.item_among(pass.items.on(canvas)));
            let mut own = self.lines.iter().filter(|&&(speaker, _)| speaker == index).peekable();
            if let (Some(item), Some(_)) = (item, own.peek()) {
                story.push(format!("pass {}, item {item}:", pass.name));
                story.extend(own.map(|(_, said)| format!("  {}", said.spell(plan))));
            }
        }
        story.extend(count_of_rest(self.omitted));
        if story.is_empty() {
            story.push("this item says nothing: add px_watch(expression) or printf where it runs".into());
        }
        story
    }

    /// An error for each assertion that failed in the `frame` with this number.
    pub fn failed_assertions(&self, plan: &Plan, canvas: Size, frame: u64) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for (&(pass, line), Failure { count, first_items }) in &self.failures {
            let (Some(pass), Some(mut place)) = (plan.passes.get(pass), plan.compiled_place(line)) else { continue };
            place = place.at_byte(place.text.find("px_assert").unwrap_or(0));
            let is_list = pass.items.on(canvas)[1] == 1;
            let name = |&[y, x]: &[u32; 2]| if is_list { x.to_string() } else { format!("{x},{y}") };
            let items = first_items.iter().map(name).collect::<Vec<_>>().join("; ");
            let times = if *count == 1 { "once".into() } else { format!("{count} times") };
            let name = &pass.name;
            errors.push(place.error(format!(
                "the assertion fails {times} in pass `{name}` of frame {frame}, first for item {items}"
            )));
        }
        errors
    }
}

fn count_of_rest(count: usize) -> Option<String> {
    (count > 0).then(|| format!("... and {count} more lines in this frame"))
}

impl Said {
    fn spell(&self, plan: &Plan) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Watch { line, expression, value } => {
                let place = plan.compiled_place(*line).unwrap_or_default();
                format!("{}:{}: {expression} = {value}", place.path, place.line)
            }
        }
    }
}

impl Plan {
    /// The user's place for the line that the compiler knows by this number.
    fn compiled_place(&self, line: u32) -> Option<crate::Place> {
        self.compiled.as_ref()?.place_in_log(line, 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_told_from_text_and_a_flood_is_counted() {
        let mut transcriber = Transcriber::default();
        let start = [
            "@pixcl@pass 2",
            "open@pixcl@watch float3 449c5000 7fc00000 bf800000 0;7;f(a; b)",
            "@pixcl@watch char ff;8;c",
        ];
        let failures = ["@pixcl@assert 9 5 1", "@pixcl@assert 9 6 0"];
        for line in start.into_iter().chain(failures).chain(["flood"; 1200]) {
            assert_eq!(transcriber.hear(line), None);
        }
        let transcript = transcriber.hear("@pixcl@pass -1").unwrap();
        let watch = |line, expression: &str, value: &str| Said::Watch {
            line,
            expression: expression.into(),
            value: value.into(),
        };
        let expected = [Said::Text("open".into()), watch(7, "f(a; b)", "(1250.5, NaN, -1)"), watch(8, "c", "-1")];
        assert_eq!(transcript.lines[..3], expected.map(|said| (2, said)));
        assert_eq!((transcript.line_count(), transcript.omitted), (1203, 203));
        assert_eq!(transcript.failures[&(2, 9)], Failure { count: 2, first_items: [[0, 6], [1, 5]].into() });
        assert_eq!(transcriber.hear("@pixcl@pass -1"), Some(Transcript::default()));
    }
}
