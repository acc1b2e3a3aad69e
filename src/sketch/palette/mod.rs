//! Palettes: the built-in ones, and the choice between those and a file.

pub mod binary;
pub mod formats;
mod mapping;

use std::path::{Path, PathBuf};

pub use mapping::Mapping;
use serde::{Deserialize, Serialize};

use super::{Files, Picture, number::hex_colour, suggest};
use crate::{Error, Place, Result};

/// An index has 10 bits in the device's table of matches.
pub const MAX_COLOURS: usize = 1024;

/// Each dither's name, and the side of its Bayer matrix.
pub const DITHERS: [(&str, u32); 4] = [("none", 1), ("bayer2", 2), ("bayer4", 4), ("bayer8", 8)];

#[cfg(feature = "window")]
pub fn dither_name(side: u32) -> &'static str {
    DITHERS.iter().find(|&&(_, known)| known == side).map_or("none", |(name, _)| name)
}

const FORMATS: &str = "a palette is a .hex list, a GIMP .gpl, a JASC, RIFF or raw .pal, a Paint.NET .txt, \
    an Adobe .act, .aco or .ase, or a PNG";

pub struct BuiltInPalette {
    pub name: &'static str,
    pub credit: &'static str,
    colours: &'static str,
}

pub const BUILT_IN: [BuiltInPalette; 9] = [
    BuiltInPalette {
        name: "pico8",
        credit: "PICO-8, by Lexaloffle Games",
        colours: "000000 1d2b53 7e2553 008751 ab5236 5f574f c2c3c7 fff1e8 ff004d ffa300 ffec27 00e436 29adff 83769c \
            ff77a8 ffccaa",
    },
    BuiltInPalette {
        name: "gameboy",
        credit: "The screen of Nintendo's Game Boy",
        colours: "0f380f 306230 8bac0f 9bbc0f",
    },
    BuiltInPalette {
        name: "cga",
        credit: "IBM's Color Graphics Adapter",
        colours: "000000 0000aa 00aa00 00aaaa aa0000 aa00aa aa5500 aaaaaa 555555 5555ff 55ff55 55ffff ff5555 ff55ff \
            ffff55 ffffff",
    },
    BuiltInPalette {
        name: "ega",
        credit: "IBM's Enhanced Graphics Adapter, all 64 colours",
        colours: "000000 0000aa 00aa00 00aaaa aa0000 aa00aa aaaa00 aaaaaa 000055 0000ff 00aa55 00aaff aa0055 aa00ff \
            aaaa55 aaaaff 005500 0055aa 00ff00 00ffaa aa5500 aa55aa aaff00 aaffaa 005555 0055ff 00ff55 00ffff \
            aa5555 aa55ff aaff55 aaffff 550000 5500aa 55aa00 55aaaa ff0000 ff00aa ffaa00 ffaaaa 550055 5500ff \
            55aa55 55aaff ff0055 ff00ff ffaa55 ffaaff 555500 5555aa 55ff00 55ffaa ff5500 ff55aa ffff00 ffffaa \
            555555 5555ff 55ff55 55ffff ff5555 ff55ff ffff55 ffffff",
    },
    BuiltInPalette {
        name: "c64",
        credit: "The Commodore 64, as measured by Philip Timmermann (Pepto)",
        colours: "000000 ffffff 68372b 70a4b2 6f3d86 588d43 352879 b8c76f 6f4f25 433900 9a6759 444444 6c6c6c 9ad284 \
            6c5eb5 959595",
    },
    BuiltInPalette {
        name: "db16",
        credit: "DawnBringer 16, by DawnBringer",
        colours: "140c1c 442434 30346d 4e4a4e 854c30 346524 d04648 757161 597dce d27d2c 8595a1 6daa2c d2aa99 6dc2ca \
            dad45e deeed6",
    },
    BuiltInPalette {
        name: "db32",
        credit: "DawnBringer 32, by DawnBringer",
        colours: "000000 222034 45283c 663931 8f563b df7126 d9a066 eec39a fbf236 99e550 6abe30 37946e 4b692f 524b24 \
            323c39 3f3f74 306082 5b6ee1 639bff 5fcde4 cbdbfc ffffff 9badb7 847e87 696a6a 595652 76428a ac3232 d95763 \
            d77bba 8f974a 8a6f30",
    },
    BuiltInPalette {
        name: "sweetie16",
        credit: "Sweetie 16, by GrafxKid",
        colours: "1a1c2c 5d275d b13e53 ef7d57 ffcd75 a7f070 38b764 257179 29366f 3b5dc9 41a6f6 73eff7 f4f4f4 94b0c2 \
            566c86 333c57",
    },
    BuiltInPalette {
        name: "endesga32",
        credit: "Endesga 32, by ENDESGA",
        colours: "be4a2f d77643 ead4aa e4a672 b86f50 733e39 3e2731 a22633 e43b44 f77622 feae34 fee761 63c74d 3e8948 \
            265c42 193c3e 124e89 0099db 2ce8f5 ffffff c0cbdc 8b9bb4 5a6988 3a4466 262b44 181425 ff0044 68386c b55088 \
            f6757a e8b796 c28569",
    },
];

/// What a `palette` pragma names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Choice {
    None,
    BuiltIn(usize),
    File(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Palette {
    pub name: String,
    /// RGBA, in file order.
    pub colours: Vec<[u8; 4]>,
}

impl Choice {
    /// The built-in palette called `text`, in any usual spelling, or else the file at `path`.
    pub fn new(text: &str, path: PathBuf) -> Result<Self, String> {
        let name = text.to_lowercase().replace([' ', '-', '_'], "").replace("dawnbringer", "db");
        match BUILT_IN.iter().position(|palette| palette.name == name) {
            Some(index) => Ok(Self::BuiltIn(index)),
            None if name == "none" => Ok(Self::None),
            None if text.contains(" dither=") && !path.exists() => {
                Err(format!("a dither is no part of the name: give the pragma `palette {text}`"))
            }
            None if text.contains(['.', '/', '\\']) || path.exists() => Ok(Self::File(path)),
            None => Err(suggest::unknown("palette", text, BUILT_IN.iter().map(|palette| palette.name))),
        }
    }

    /// As a pragma would name it.
    #[cfg(feature = "window")]
    pub fn spell(&self) -> String {
        match self {
            Self::None => "none".into(),
            &Self::BuiltIn(index) => BUILT_IN[index].name.into(),
            Self::File(path) => super::quoted(&path.to_string_lossy()),
        }
    }

    /// Reads the palette, which a pragma names at `place`.
    pub fn load(&self, place: &Place, files: &mut Files) -> Result<Option<Palette>> {
        let path = match self {
            Self::None => return Ok(None),
            &Self::BuiltIn(index) => {
                let BuiltInPalette { name, colours, .. } = BUILT_IN[index];
                return Ok(Some(Palette {
                    name: name.into(),
                    colours: colours.split(' ').filter_map(hex_colour).collect(),
                }));
            }
            Self::File(path) => path,
        };
        let name = path.display().to_string();
        let colours = read_file(path, place, files)?;
        match colours.len() {
            count if count > MAX_COLOURS => Err(refuse(path, &format!("is past the limit of {MAX_COLOURS} colours"))),
            _ if colours.iter().all(|colour| colour[3] == 0) => Err(refuse(path, "has no colours")),
            _ => Ok(Some(Palette { name, colours })),
        }
    }
}

fn refuse(path: &Path, problem: &str) -> Error {
    Place::new(&path.display().to_string(), 1, "").error(format!("this palette {problem}")).into()
}

fn read_file(path: &Path, place: &Place, files: &mut Files) -> Result<Vec<[u8; 4]>> {
    let bytes = files.read(path, Files::MAX_TEXT).map_err(Error::file("read", path))?;
    if bytes.starts_with(b"\x89PNG") {
        return Ok(formats::strip(&Picture::open_still(path, place, files)?.pixels()?.to_rgba8()));
    }
    let text = super::files::text(&bytes);
    let is_text = !text.contains(|c: char| c.is_control() && !c.is_whitespace());
    let as_text = formats::text(&path.display().to_string(), &text);
    // A raw palette may happen to hold only bytes that text can have, but it then has no line that makes sense.
    let has_text_form = is_text && (as_text.is_ok() || !text.contains(char::REPLACEMENT_CHARACTER));
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match binary::read(&extension, &bytes) {
        Some(colours) if !has_text_form => colours.map_err(|problem| refuse(path, &problem)),
        _ if is_text => Ok(as_text?),
        _ => Err(refuse(path, &format!("is in no known format: {FORMATS}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_palettes_are_whole() {
        let names = ["PICO-8", "Game Boy", "cga", "ega", "c64", "dawnbringer-16", "db32", "sweetie_16", "endesga-32"];
        let counts = names.map(|name| {
            let palette = Choice::new(name, name.into()).unwrap().load(&Place::default(), &mut Files::default());
            palette.unwrap().unwrap().colours.into_iter().collect::<std::collections::HashSet<_>>().len()
        });
        assert_eq!(counts, [16, 4, 16, 64, 16, 16, 32, 16, 32]);
    }
}
