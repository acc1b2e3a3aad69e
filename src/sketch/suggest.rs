//! What to say of a name that names nothing.

/// `there is no WHAT `name``, with the nearest of the `known` names and, if they are few, the rest.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let typed: String = name.chars().take(64).collect();
    let distance = |other: &&str| strsim::osa_distance(&typed.to_lowercase(), &other.to_lowercase());
    let hint = match known.iter().copied().min_by_key(distance) {
        None => ": the sketch has none".into(),
        Some(nearest) if known.len() == 1 || distance(&nearest) <= 2 || known.len() > 16 => {
            format!("; did you mean `{nearest}`?")
        }
        Some(nearest) => format!("; the nearest is `{nearest}`, of {}", known.join(", ")),
    };
    format!("there is no {what} `{typed}`{hint}")
}

/// The entry of `table` called `name`, in either letter case.
pub fn look_up<T: Copy>(what: &str, name: &str, table: &[(&str, T)]) -> Result<T, String> {
    let found = table.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, value)| value).ok_or_else(|| unknown(what, name, table.iter().map(|&(known, _)| known)))
}
