//! The commands that the window takes from outside. None of them names a file.

use std::str::FromStr;

use strum::VariantNames;

use crate::sketch::suggest;

#[derive(Clone, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Command {
    /// The value is written as in a pragma.
    Set {
        name: String,
        value: String,
    },
    Pause,
    Play,
    Step,
    Restart,
    Next,
    Previous,
    Screenshot,
    Quit,
}

impl Command {
    /// The command on a `line`, if that has more than spaces and a comment.
    pub fn of_line(line: &str) -> Result<Option<Self>, String> {
        let is_separator = |letter: char| letter.is_whitespace() || [',', '=', '\u{feff}'].contains(&letter);
        let words: Vec<_> = line.split(is_separator).filter(|word| !word.is_empty()).collect();
        match words[..] {
            [] => Ok(None),
            [first, ..] if first.starts_with('#') => Ok(None),
            [verb, ref rest @ ..] => Self::of_words(verb, rest).map(Some),
        }
    }

    /// The command in an OSC message to `/address`, which `is_parameter` or not.
    pub fn of_message(address: &str, values: &[String], is_parameter: bool) -> Result<Option<Self>, String> {
        let values: Vec<_> = values.iter().map(String::as_str).collect();
        let is_verb = Self::from_str(address).is_ok();
        match values[..] {
            [_, ..] if is_parameter || !is_verb => {
                Ok(Some(Self::Set { name: address.into(), value: values.join(",") }))
            }
            // A controller's button sends 1 when it goes down, and 0 when it comes up.
            ["0" | "false"] => Ok(None),
            ["1" | "true"] => Self::of_words(address, &[]).map(Some),
            _ => Self::of_words(address, &values).map(Some),
        }
    }

    fn of_words(verb: &str, rest: &[&str]) -> Result<Self, String> {
        match (verb.parse(), rest) {
            (Ok(Self::Set { .. }), [name, values @ ..]) if !values.is_empty() => {
                Ok(Self::Set { name: (*name).into(), value: values.join(",") })
            }
            (Ok(Self::Set { .. }), _) => Err("write `set NAME VALUE`".into()),
            (Ok(command), []) => Ok(command),
            (Ok(_), _) => Err(format!("nothing may follow `{verb}`")),
            (Err(_), _) => Err(suggest::unknown("command", verb, Self::VARIANTS.iter().copied())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_and_messages_give_commands() {
        let set = |name: &str, value: &str| Ok(Some(Command::Set { name: name.into(), value: value.into() }));
        for line in ["set c 0.5 1", "\u{feff}SET  c=0.5, 1\r"] {
            assert_eq!(Command::of_line(line), set("c", "0.5,1"));
        }
        assert_eq!(Command::of_line("  # a note"), Ok(None));
        assert!(Command::of_line("screenshot /etc/x").unwrap_err().contains("nothing may follow"));
        assert!(Command::of_line("pase").unwrap_err().contains("`pause`"));

        let message = |address, values: &[&str], is_parameter| {
            Command::of_message(address, &values.iter().map(|&it| it.into()).collect::<Vec<_>>(), is_parameter)
        };
        assert_eq!(message("step", &["1"], false), Ok(Some(Command::Step)));
        assert_eq!(message("step", &["0"], false), Ok(None));
        assert_eq!(message("step", &["1"], true), set("step", "1"));
        assert_eq!(message("step", &[], true), Ok(Some(Command::Step)));
        assert_eq!(message("set", &["c", "2", "3"], false), set("c", "2,3"));
    }
}
