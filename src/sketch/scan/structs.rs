//! Where a struct keeps its numbers. Drivers give its size alone.

use std::{collections::HashMap, ops::Range};

use super::Scan;
use crate::sketch::{number::NumberType, signature::Field};

const MAX_FIELDS: usize = 4096;
const MAX_DEPTH: usize = 32;

#[derive(Default)]
struct Layout {
    fields: Vec<Field>,
    bytes: usize,
    align: usize,
}

impl Layout {
    fn of(number: NumberType) -> Self {
        let fields =
            (0..number.lanes).map(|lane| Field { offset: lane * number.scalar.bytes(), scalar: number.scalar });
        Self { fields: fields.collect(), bytes: number.bytes(), align: number.bytes() }
    }

    fn align_to(&mut self, align: usize) {
        (self.bytes, self.align) = (self.bytes.next_multiple_of(align), self.align.max(align));
    }

    fn push(&mut self, member: &Self) -> Option<()> {
        self.align_to(member.align);
        self.fields.extend(member.fields.iter().map(|field| Field { offset: self.bytes + field.offset, ..*field }));
        self.bytes += member.bytes;
        (self.fields.len() <= MAX_FIELDS).then_some(())
    }
}

/// The tokens that spell the type behind each typedef's name, and each `struct TAG`.
struct Types<'a>(&'a Scan<'a>, HashMap<String, Range<usize>>);

impl Scan<'_> {
    /// The numbers in the type called `name`, in order. Empty unless C's rules give the size that the compiler did.
    pub fn fields(&self, name: &str, bytes: usize) -> Vec<Field> {
        let mut types = Types(self, HashMap::new());
        for Range { start, end } in self.split(0..self.words.len(), &[";"]) {
            // Functions may come first, since they end with no semicolon.
            let plain = self.plain(start..end);
            let words: Vec<_> = plain.iter().map(|&at| self.words[at]).collect();
            if let Some(at) = words.windows(3).rposition(|three| matches!(three, ["struct", _, "{"])) {
                let end = plain.get(at + 3).copied().unwrap_or(end);
                types.1.insert(format!("struct {}", words[at + 1]), plain[at]..end);
            }
            if let Some((at, &name)) = words.iter().rposition(|&word| word == "typedef").zip(plain.last()) {
                types.1.insert(self.words[name].into(), plain[at] + 1..name);
            }
        }
        types.named(name, 0).filter(|layout| layout.bytes == bytes).unwrap_or_default().fields
    }

    /// The outline of `range`, without qualifiers and attributes.
    fn plain(&self, range: Range<usize>) -> Vec<usize> {
        let is_attribute = |at: usize| self.word(at).starts_with("__attribute");
        let is_extra = |at| is_attribute(at) || ["const", "volatile"].contains(&self.word(at));
        self.outline(range).filter(|&at| !is_extra(at) && !is_attribute(at.wrapping_sub(1))).collect()
    }
}

impl Types<'_> {
    fn named(&self, name: &str, depth: usize) -> Option<Layout> {
        let spelt = self.0.macros.get(name).map_or_else(|| name.into(), |words| words.join(" "));
        NumberType::named(&spelt).map(Layout::of).or_else(|| self.spelt(self.1.get(&spelt)?.clone(), depth + 1))
    }

    /// The type that the tokens in `range` name or define.
    fn spelt(&self, range: Range<usize>, depth: usize) -> Option<Layout> {
        let (scan, plain) = (self.0, self.0.plain(range.clone()));
        let words: Vec<_> = plain.iter().map(|&at| scan.words[at]).collect();
        let mut layout = match (&words[..], &plain[..]) {
            _ if depth > MAX_DEPTH => None,
            (["struct", "{"] | ["struct", _, "{"], &[.., open]) => self.members(open + 1..scan.partners[open], depth),
            _ => self.named(&words.join(" "), depth),
        }?;
        layout.align_to(self.aligned(range)?);
        Some(layout)
    }

    fn members(&self, body: Range<usize>, depth: usize) -> Option<Layout> {
        let (scan, mut layout) = (self.0, Layout::default());
        for declaration in scan.split(body, &[";"]).into_iter().filter(|range| !range.is_empty()) {
            let parts = scan.split(declaration.clone(), &[","]);
            let member = self.spelt(declaration.start..scan.param_name(&parts[0])?, depth + 1)?;
            for part in parts {
                let after = scan.param_name(&part)? + 1..part.end;
                let length =
                    |&at: &usize| self.count(at + 1).filter(|_| (scan.word(at), scan.word(at + 2)) == ("[", "]"));
                let count = scan.plain(after.clone()).iter().try_fold(1, |count, at| length(at)?.checked_mul(count))?;
                layout.align_to(self.aligned(after)?);
                (0..count).try_for_each(|_| layout.push(&member))?;
            }
        }
        layout.align_to(layout.align.max(1));
        Some(layout).filter(|layout| !layout.fields.is_empty())
    }

    /// What the attributes in `range` align to. `None` for any attribute but `aligned(N)`.
    fn aligned(&self, range: Range<usize>) -> Option<usize> {
        let mut attributes = self.0.outline(range).filter(|&at| self.0.word(at).starts_with("__attribute"));
        attributes
            .try_fold(1, |most, at| Some(self.count(at + 5).filter(|_| self.0.word(at + 3) == "aligned")?.max(most)))
    }

    /// The number above zero that the token at `at` is, or stands for.
    fn count(&self, at: usize) -> Option<usize> {
        let word = self.0.word(at);
        let number = word.parse().ok().or_else(|| Some(self.0.numbers().find(|&(name, _)| name == word)?.1));
        number.filter(|&number| number > 0).map(|number: u32| number as usize)
    }
}
