//! Guesses about images and buffers: which is the picture, which take one, and what the others hold.

use super::{Guess, Topic, names, resource_pragma, roles};
use crate::sketch::{
    Picture,
    facts::Known,
    gallery,
    number::Number,
    outline::{Outline, SCREEN, Use},
    quoted,
    settings::origin,
    signature::Element,
    source::Origin,
};

/// Chooses the picture among what the last pass writes.
pub fn output(outline: &Outline) -> Vec<Guess> {
    if outline.uses.iter().any(|it| it.name == SCREEN && !it.is_previous) {
        return Vec::new();
    }
    let written = outline.uses_in(outline.passes.len() - 1).filter(|it| it.may_write() && it.resource.is_some());
    let mut candidates: Vec<_> = written.collect();
    candidates.sort_by_key(|it| {
        (!it.is_image(), !it.does_write(), !it.facts.is_written_by_item, names::output_rank(it.name))
    });
    let Some(chosen) = candidates.first() else { return Vec::new() };
    let name = &chosen.argument.name;
    let pragma = format!("bind {name} screen");
    vec![match candidates.get(1) {
        None => Guess::new(Topic::OnlyOutput, &chosen.place, format!("`{name}` is the only output"), pragma),
        Some(next) => {
            let reason = format!("`{name}` is the likeliest picture of {} outputs", candidates.len());
            Guess::new(Topic::Output, &chosen.place, reason, pragma).or(format!("bind {} screen", next.argument.name))
        }
    }]
}

/// Chooses among the resources that could take the `input` that names none.
pub fn input(outline: &Outline) -> Vec<Guess> {
    let (Some(file), None) = (&outline.settings.input, outline.input) else { return Vec::new() };
    let mut candidates = outline.input_candidates();
    let rank = |&index: &usize| (!is_read_as_picture(outline, index), names::input_rank(outline.resources[index].name));
    candidates.sort_by_key(rank);
    let [chosen, next, ..] = candidates[..] else { return Vec::new() };
    let pragma =
        |index: usize| format!("input {}={}", outline.resources[index].name, quoted(&file.value.to_string_lossy()));
    let reason =
        format!("`{}` is the likeliest of {} to take the input", outline.resources[chosen].name, candidates.len());
    vec![Guess::new(Topic::Contents, &outline.first_use(chosen).place, reason, pragma(chosen)).or(pragma(next))]
}

fn is_read_as_picture(outline: &Outline, index: usize) -> bool {
    outline.uses_of(index).any(|it| it.is_image() || it.facts.clues.indexing.is_some())
}

/// The resources that a pass reads and that neither a pass nor a pragma fills.
fn unfilled(outline: &Outline) -> Vec<usize> {
    // Another host's kernel leaves its inputs writable, so only a write that is seen tells that one isn't an input.
    let writes = |it: &Use| if outline.is_native { it.may_write() } else { it.does_write() };
    let is_unfilled = |&index: &usize| {
        Some(index) != outline.screen
            && !outline.resources[index].spec.has_contents()
            && outline.uses_of(index).any(Use::may_read)
            && !outline.uses_of(index).any(|it| writes(it) || it.is_previous)
    };
    (0..outline.resources.len()).filter(is_unfilled).collect()
}

/// Gives the sample picture to each input that has none.
pub fn samples(outline: &Outline) -> Vec<Guess> {
    let shown = outline.screen.and_then(|screen| outline.main_use(screen)).map(|(_, element)| element);
    let has_picture =
        (0..outline.resources.len()).any(|it| Some(it) != outline.screen && is_read_as_picture(outline, it));
    let takes_picture = |&index: &usize| {
        let Some((argument, element)) = outline.main_use(index) else { return true };
        let is_like_screen = Some(element) == shown;
        if outline.is_native || outline.resources[index].spec.count.is_some() {
            false
        } else if is_read_as_picture(outline, index) {
            is_like_screen || element.number().is_some()
        } else {
            is_like_screen && !has_picture && argument.facts.clues.table_rounds.is_none()
        }
    };
    let guess = |index: usize| {
        let name = outline.resources[index].name;
        let reason = format!("`{name}` is read as a picture, and nothing fills it");
        let pragma = format!("input {name}={}", gallery::SAMPLE);
        Guess::new(Topic::Contents, &outline.first_use(index).place, reason, pragma).or(format!("input {name}=FILE"))
    };
    unfilled(outline).into_iter().filter(takes_picture).map(guess).collect()
}

/// Keeps a guessed picture between frames if a pass reads it, unless it is a filter that works in place.
pub fn feedback(outline: &Outline) -> Vec<Guess> {
    let Some(screen) = outline.screen else { return Vec::new() };
    let resource = &outline.resources[screen];
    let is_guessed = outline.settings.binds.get(resource.name).and_then(origin) == Some(Origin::Guess);
    let is_filter = resource.picture.is_some() && !outline.uses_of(screen).any(|it| it.is_previous);
    if !is_guessed || is_filter || resource.spec.keep.is_some() {
        return Vec::new();
    }
    let Some(reader) = outline.uses_of(screen).find(|it| it.may_read()) else { return Vec::new() };
    let reads = if reader.facts.is_read == Known::Yes { "is read" } else { "may be read" };
    let reason = format!("`{}` {reads} as well as written", resource.name);
    let guess =
        Guess::new(Topic::Contents, &reader.place, reason, format!("{} keep", resource_pragma(outline, screen)));
    vec![guess.or(format!("input {}=FILE", resource.name))]
}

/// Gives a buffer that is filled item by item the length of the NumPy list that the same items read.
pub fn list_lengths(outline: &Outline) -> Vec<Guess> {
    let count = |argument: &Use| outline.resources[argument.resource?].spec.count.as_ref().map(|said| said.value);
    let is_list = |argument: &Use| {
        let picture = argument.resource.and_then(|index| outline.resources[index].picture.as_ref());
        argument.facts.is_read_by_item && picture.is_some_and(Picture::is_array)
    };
    let mut guesses = Vec::new();
    for index in 0..outline.resources.len() {
        let Some(writer) = outline.uses_of(index).find(|it| it.facts.is_written_by_item && !it.is_image()) else {
            continue;
        };
        let length = outline.uses_in(writer.pass).filter(|it| is_list(it)).find_map(count);
        let resource = &outline.resources[index];
        let is_open = resource.spec.count.is_none() && resource.picture.is_none();
        if let Some(length) = length.filter(|_| is_open && outline.passes[writer.pass].facts.is_linear) {
            let reason = format!("`{}` is computed from a list of {length}", resource.name);
            guesses.push(Guess::new(
                Topic::Launch,
                &writer.place,
                reason,
                format!("buffer {} count={length}", resource.name),
            ));
        }
    }
    guesses
}

/// Fills the buffers that are still empty: a table that loops go through with equal weights, and any other with zeros.
pub fn tables(outline: &Outline) -> Vec<Guess> {
    let mut guesses = Vec::new();
    for index in unfilled(outline) {
        let Some((argument, element)) = outline.main_use(index) else { continue };
        let name = outline.resources[index].name;
        let (reason, options) = match weight(outline, argument, element) {
            // The count leaves room for the larger windows that a slider can ask for.
            Some(weight) if outline.resources[index].spec.count.is_none() => {
                ("is a table", format!("count=1024 fill={weight}"))
            }
            Some(weight) => ("is a table", format!("fill={weight}")),
            None => ("is read", "fill=0".into()),
        };
        let reason = format!("`{name}` {reason}, and nothing fills it");
        let guess = Guess::new(Topic::Table, &argument.place, reason, format!("buffer {name} {options}"));
        guesses.push(guess.or(format!("buffer {name} values=A,B,...")));
    }
    guesses
}

/// The weight that makes the entries which loops read from `table` sum to 1. An integer's is 1.
fn weight(outline: &Outline, table: &Use, element: &Element) -> Option<Number> {
    if outline.is_native {
        return None;
    }
    let rounds = table.facts.clues.table_rounds.as_ref()?;
    let taps: f64 = rounds.iter().map(|sum| roles::evaluate(outline, table.pass, sum)).product::<Option<_>>()?;
    let scalar = element.number()?.scalar;
    (1.0..=1024.0).contains(&taps).then(|| if scalar.is_float() { Number::Real(short(1.0 / taps)) } else { 1.into() })
}

/// `value` with as few digits as a `float` needs.
pub fn short(value: f64) -> f64 {
    (value as f32).to_string().parse().unwrap_or(value)
}
