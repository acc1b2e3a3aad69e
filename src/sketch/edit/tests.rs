//! Each edit changes the words that it must, and no other byte.

use std::fs;

use proptest::{collection::vec, prelude::*, sample::select};

use crate::{
    Result, Sketch,
    sketch::{Files, source::PragmaLine},
};

fn write(sketch: &Sketch, pragmas: &[&str]) -> Result<usize> {
    let lines: Vec<_> = pragmas.iter().map(|text| PragmaLine::given(text)).collect();
    sketch.write_pragmas(&lines).map(|changed| changed.len())
}

fn edited(before: &[u8], pragmas: &[&str]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    fs::write(&file, before).unwrap();
    write(&Sketch::file(file.to_path_buf()), pragmas).unwrap();
    fs::read(&file).unwrap()
}

#[test]
fn a_pragma_is_changed_where_it_stands() {
    for (before, pragma, after) in [
        (
            "  # pragma  pixcl param a /* é */ 1  0 .. 9 // b",
            "param a 2",
            "  # pragma  pixcl param a /* é */ 2  0 .. 9 // b",
        ),
        ("@ param a 1 1..9 log;", "param a 1 0..9", "@ param a 1 0..9;"),
        ("@ size 4 x 3 // c", "size window", "@ size window // c"),
        ("@ pass k \\\n  repeat = 2 /* d */", "pass k once repeat=3", "@ pass k \\\n  repeat=3 once /* d */"),
        ("@ palette dither=bayer2", "palette cga", "@ palette cga dither=bayer2"),
        ("@ sampler s linear repeat", "sampler s repeat", "@ sampler s repeat"),
        ("@ sampler s /* f */linear", "sampler s", "@ sampler s /* f */"),
        ("@ image a file=\"x y.png\" size=2x2", "input a=<sample.png>", "@ image a file=<sample.png> size=2x2"),
        ("@ input a=<sample.png>\nx", "image a size=2x2", "@ input a=<sample.png>\n@ image a size=2x2\nx"),
        ("// e\n\nint a;\n", "alpha", "// e\n\n@ alpha\nint a;\n"),
        ("@ alpha", "loop 2", "@ alpha\n@ loop 2"),
        ("#if 0\n@ loop 1\n#endif\n", "loop 2", "@ loop 2\n#if 0\n@ loop 1\n#endif\n"),
        ("R\"(\nint a;\n)\"", "alpha", "R\"(\n@ alpha\nint a;\n)\""),
        ("R\"(int a;)\"", "alpha", "R\"(@ alpha\nint a;)\""),
    ] {
        let [before, after] = [before, after].map(|text| text.replace('@', "#pragma pixcl"));
        assert_eq!(String::from_utf8(edited(before.as_bytes(), &[pragma])).unwrap(), after);
    }
}

#[test]
fn a_file_keeps_its_encoding_and_its_line_endings() {
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.chars().map(|letter| letter as u8).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let before = encode("#pragma pixcl /* déjà */ loop 1 // ça\nint a;\n");
        let after = encode("#pragma pixcl /* déjà */ loop 25 // ça\n#pragma pixcl alpha\nint a;\n");
        assert_eq!(edited(&before, &["loop 25", "alpha"]), after);
    }
}

#[cfg(unix)]
#[test]
fn links_includes_and_permissions_are_respected() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [link, real, header] = ["link.cl", "real.cl", "a.h"].map(|name| folder.path().join(name));
    fs::write(&real, "#include \"a.h\"\n").unwrap();
    fs::write(&header, "#pragma pixcl loop 1\n").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o751)).unwrap();
    symlink("real.cl", &link).unwrap();
    let sketch = Sketch::file(&link);
    assert_eq!(write(&sketch, &["loop 2", "alpha"]).unwrap(), 2);
    assert_eq!(write(&sketch, &["loop 2", "alpha"]).unwrap(), 0);
    assert!(link.is_symlink());
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o751);
    assert_eq!(fs::read_to_string(&real).unwrap(), "#include \"a.h\"\n#pragma pixcl alpha\n");

    fs::set_permissions(&real, fs::Permissions::from_mode(0o444)).unwrap();
    assert!(write(&sketch, &["loop 3", "size 2x2"]).unwrap_err().to_string().contains("read-only"));
    assert_eq!(fs::read_to_string(&header).unwrap(), "#pragma pixcl loop 2\n");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

const PRAGMAS: &[&str] = &[
    "size 4x3",
    "size 2 x 2",
    "param a 1 1..4 log",
    "param a 2 0..4",
    "pass k",
    "pass k repeat=2",
    "pass j items=rows local = 2",
    "buffer b count=2",
    "buffer b count=3 layout=rgb keep",
    "image i file=<sample.png>",
    "input i=<sample.png>",
    "sampler s",
    "sampler s linear",
    "palette cga",
    "palette ega dither=bayer2",
    "bind n width*2",
    "alpha",
];

/// What the pragmas of `sketch` set, without where they do.
fn meaning(sketch: &Sketch) -> Option<String> {
    fn strip(value: &mut serde_json::Value) {
        let children: Vec<_> = match value {
            serde_json::Value::Object(object) => {
                object.retain(|key, _| {
                    !["place", "origin", "own_mapping", "has_own_size", "is_image"].contains(&key.as_str())
                });
                object.values_mut().collect()
            }
            serde_json::Value::Array(items) => items.iter_mut().collect(),
            _ => Vec::new(),
        };
        for child in children {
            strip(child);
        }
    }
    let mut settings = serde_json::to_value(sketch.load(&mut Files::default()).ok()?.settings).unwrap();
    strip(&mut settings);
    Some(settings.to_string())
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn written_pragmas_mean_what_they_did_on_the_command_line(own in vec(select(PRAGMAS), 0..6), new in vec(select(PRAGMAS), 1..6)) {
        let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        fs::write(&file, own.iter().map(|text| format!("#pragma pixcl {text} // note\r\n")).collect::<String>()).unwrap();
        let sketch = Sketch::file(file.to_path_buf());
        let expected = meaning(&new.iter().copied().fold(sketch.clone(), Sketch::pragma));
        prop_assume!(expected.is_some());
        write(&sketch, &new).unwrap();
        prop_assert_eq!(meaning(&sketch), expected);
        prop_assert_eq!(fs::read_to_string(&file).unwrap().matches(" // note\r\n").count(), own.len());
    }
}
