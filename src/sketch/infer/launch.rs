//! Guesses about what runs: the kernel, the shape of its launch, and its groups.

use super::{Guess, Topic, names};
use crate::sketch::{
    Items,
    facts::{
        Known,
        clues::Role,
        indexing::{Axis, Indexing},
    },
    outline::Outline,
    signature::{Kind, Signature},
};

/// Chooses among several kernels.
pub fn entry(outline: &Outline) -> Vec<Guess> {
    let entries = outline.entries();
    if entries.len() < 2 || !outline.settings.passes.is_empty() || outline.revision.kernel.is_some() {
        return Vec::new();
    }
    let facts = |signature: &Signature| outline.revision.facts.kernel(&signature.name);
    let may_draw = |signature: &&&Signature| facts(signature).arguments.iter().any(|it| it.is_written != Known::No);
    let chosen = entries.iter().find(may_draw).unwrap_or(&entries[0]);
    let others: Vec<_> = entries.iter().filter(|it| it.name != chosen.name).map(|it| it.name.as_str()).collect();
    let place = outline.revision.source.place(facts(chosen).position);
    let reason = format!("`{}` is the first of {} kernels that may draw", chosen.name, entries.len());
    let guess = Guess::new(Topic::Entry, &place, reason, format!("pass {}", chosen.name));
    vec![guess.or(format!("pass {}", if let [only] = others[..] { only } else { "KERNEL" }))]
}

/// Gives each pass its items and its groups.
pub fn shapes(outline: &Outline) -> Vec<Guess> {
    (0..outline.passes.len()).flat_map(|pass| [items(outline, pass), group(outline, pass)]).flatten().collect()
}

/// How the pass with this index finds the pixel that it writes, and whether that is in an image.
pub fn written_indexing<'a>(outline: &Outline<'a>, pass: usize) -> Option<(&'a Indexing, bool)> {
    let mut written: Vec<_> = outline.uses_in(pass).filter(|it| it.may_write()).collect();
    written.sort_by_key(|it| it.resource != outline.screen);
    written.into_iter().find_map(|it| Some((it.facts.clues.indexing.as_ref()?, it.is_image())))
}

fn items(outline: &Outline, pass: usize) -> Option<Guess> {
    let own = &outline.passes[pass];
    let name = &own.signature.name;
    if own.spec.items.is_some() {
        return None;
    }
    let written = written_indexing(outline, pass);
    let axes = written.and_then(|(it, _)| Some((it.along.axis, it.between.as_ref()?.axis)));
    let (items, reason, alternative) = match (outline.items(pass), axes) {
        (Items::Pixels, Some((Axis::Loop(_), Axis::First))) => ("rows", "each of its items writes a row", "columns"),
        (Items::Pixels, Some((Axis::First, Axis::Loop(_)))) => ("columns", "each of its items writes a column", "rows"),
        (Items::Pixels, _) => ("pixels", "it has ids in one dimension only", "N"),
        (Items::Canvas, Some((Axis::Second, Axis::First))) if !is_column_major(outline, pass) => {
            ("transposed", "its first id picks the row", "canvas")
        }
        _ => return None,
    };
    let guess = Guess::new(
        Topic::Launch,
        &own.place,
        format!("`{name}` runs, and {reason}"),
        format!("pass {name} items={items}"),
    );
    Some(guess.or(format!("pass {name} items={alternative}")))
}

/// Whether a pass whose first id takes the long stride means that id as the column. Only names can tell.
fn is_column_major(outline: &Outline, pass: usize) -> bool {
    let facts = outline.passes[pass].facts;
    let Some((Indexing { between: Some(between), .. }, false)) = written_indexing(outline, pass) else { return false };
    let has_width = between.lanes().any(|lane| names::is_width(&facts.arguments[lane.argument].name));
    !has_width && facts.clues.first_id_name.as_deref().is_some_and(names::is_column)
}

fn group(outline: &Outline, pass: usize) -> Option<Guess> {
    let own = &outline.passes[pass];
    let name = &own.signature.name;
    if own.group().is_some() {
        return None;
    }
    let has_local_pointer = own.signature.args.iter().any(|argument| matches!(argument.kind, Kind::Local(_)));
    let ([across, down], reason) = match own.facts.clues.group {
        Some([1, 1]) => ([1, 1], "takes each group as one item"),
        Some(group) => (group, "is written for groups of one size"),
        None if has_local_pointer && own.facts.is_linear => ([64, 1], "shares local memory in a group"),
        None if has_local_pointer => ([16, 16], "shares local memory in a group"),
        None => return None,
    };
    let sides = if own.facts.is_linear { across.to_string() } else { format!("{across}x{down}") };
    Some(Guess::new(Topic::Launch, &own.place, format!("`{name}` {reason}"), format!("pass {name} local={sides}")))
}

/// Rounds a launch over a list up to whole groups, as a host does for a kernel that checks its id against the length.
pub fn whole_groups(outline: &Outline) -> Vec<Guess> {
    let mut guesses = Vec::new();
    for (index, pass) in outline.passes.iter().enumerate() {
        let (Items::Fixed([length, 1]), Some([group, 1])) = (outline.items(index), pass.group()) else { continue };
        let checks_its_id = pass.facts.clues.roles.iter().any(|(_, role)| *role == Role::Bound(Axis::First));
        if checks_its_id && pass.spec.items.is_none() && !pass.signature.is_guarded && !length.is_multiple_of(group) {
            let name = &pass.signature.name;
            let reason = format!("`{name}` checks its id, and groups of {group} don't divide its list");
            let pragma = format!("pass {name} items={}", length.next_multiple_of(group));
            guesses.push(Guess::new(Topic::Launch, &pass.place, reason, pragma));
        }
    }
    guesses
}

/// Gives each `local` pointer room for a tile with a border, which is how most are used.
pub fn local_memory(outline: &Outline) -> Vec<Guess> {
    /// Every device has this many bytes.
    const ROOM: usize = 32 << 10;
    let mut guesses = Vec::new();
    for argument in &outline.uses {
        let Kind::Local(element) = &argument.argument.kind else { continue };
        let Some([across, down]) = outline.passes[argument.pass].group() else { continue };
        if outline.settings.resources.get(argument.name).is_none_or(|spec| spec.count.is_none()) {
            let pointers =
                outline.uses_in(argument.pass).filter(|it| matches!(it.argument.kind, Kind::Local(_))).count();
            let count = (ROOM / pointers / element.bytes()).clamp(across * down, 4 * across * down);
            let reason = format!("`{}` is local memory for {} items", argument.name, across * down);
            guesses.push(Guess::new(
                Topic::LocalMemory,
                &argument.place,
                reason,
                format!("buffer {} count={count}", argument.name),
            ));
        }
    }
    guesses
}
