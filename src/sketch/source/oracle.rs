//! Tests pixcl's preprocessor against the system's, on generated macros, conditions and code.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use bumpalo::Bump;
use proptest::{collection::vec, prelude::*, sample::select};

use super::{Options, assemble};
use crate::sketch::{Files, c::lex};

/// Code that uses the object-like macros `A` to `C` and the function-like `F(x)`, `G(x, y)` and `V(x, ...)`.
/// In a macro's body, `extra` has what only a body can hold.
fn code(extra: &'static [&'static str]) -> impl Strategy<Value = String> {
    const PLAIN: &[&str] =
        &["A", "B", "C", "AB", "F", "G", "n", "1", "2e+3", "+", "<<=", "\"s\\n\"", "'\"'", "", "\\\n"];
    let leaf = prop_oneof![select(PLAIN), select(extra)].prop_map(String::from);
    leaf.prop_recursive(3, 16, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 2..4).prop_map(|parts| parts.join(" ")),
            inner.clone().prop_map(|x| format!("F({x})")),
            inner.clone().prop_map(|x| format!("({x})")),
            (inner.clone(), inner.clone()).prop_map(|(x, y)| format!("G ({x}, {y})")),
            vec(inner, 1..4).prop_map(|parts| format!("V({})", parts.join(","))),
        ]
    })
}

fn definition() -> impl Strategy<Value = String> {
    let define = |name: &str, body: String| {
        format!("#undef {}\n#define {name} {body} ", &name[..name.find('(').unwrap_or(name.len())])
    };
    prop_oneof![
        (select(&["A", "B", "C", "AB"][..]), code(&["A ## B", "n"])).prop_map(move |(name, body)| define(name, body)),
        code(&["x", "#x", "A ## x", "x ## 1"]).prop_map(move |body| define("F(x)", body)),
        code(&["x", "y", "#y", "x ## y", "y ## x ## y"]).prop_map(move |body| define("G(x, y)", body)),
        code(&["x", "(__VA_ARGS__)", "#__VA_ARGS__"]).prop_map(move |body| define("V(x, ...)", body)),
        select(&["A", "B", "F"][..]).prop_map(|name| format!("#undef {name}")),
    ]
}

fn condition() -> impl Strategy<Value = String> {
    const LEAVES: &[&str] = &["0", "1", "7", "0x10", "3u", "010", "'a'", "NONE", "TEN", "defined A", "defined(F)"];
    const OPERATORS: &[&str] = &["+", "-", "*", "&", "|", "^", "&&", "||", "<", ">=", "==", "!=", ">> 1 !=", "/ 3 +"];
    select(LEAVES).prop_map(String::from).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            (inner.clone(), select(OPERATORS), inner.clone())
                .prop_map(|(a, operator, b)| format!("{a} {operator} {b}")),
            (select(&["-", "!", "~", ""][..]), inner.clone()).prop_map(|(operator, a)| format!("{operator}({a})")),
            (inner.clone(), inner.clone(), inner).prop_map(|(a, b, c)| format!("({a} ? {b} : {c})")),
            (0..9, 0..9).prop_map(|(a, b)| format!("MOST(TEN - {a}, {b}) % 4")),
        ]
    })
}

fn file() -> impl Strategy<Value = String> {
    let line = prop_oneof![definition(), code(&["n", "A\\\nB", "/* a\n b */"]).prop_map(|code| code + " ;")];
    let lines = line.prop_recursive(2, 12, 3, |inner| {
        (condition(), condition(), vec(inner, 3)).prop_map(|(first, second, branches)| {
            format!("#if {first}\n{}\n#elif {second}\n{}\n#else\n{}\n#endif", branches[0], branches[1], branches[2])
        })
    });
    (vec(definition(), 4..9), vec(lines, 4..12)).prop_map(|(definitions, lines)| {
        let fixed = "#define TEN (4 + 6)\n#define MOST(a, b) ((a) > (b) ? (a) : (b))";
        format!("{fixed}\n{}\n{}\n", definitions.join("\n"), lines.join("\n"))
    })
}

/// What the system's preprocessor makes of `text`, unless it refuses it, as it does a paste that makes no token.
fn preprocess(text: &str) -> Option<String> {
    let mut command = Command::new("cc");
    command.args(["-E", "-P", "-undef", "-w", "-xc", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

/// Compilers differ in the spaces that `#` leaves round an empty argument, and no fact depends on those.
fn unspaced(token: lex::Token) -> String {
    token.text.replace(' ', "")
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn expansion_gives_the_tokens_that_a_real_preprocessor_does(text in file()) {
        let expected = preprocess(&text);
        prop_assume!(expected.is_some());
        let expected: Vec<_> = expected.unwrap().lines().flat_map(lex::tokens).map(unspaced).collect();
        let arena = Bump::new();
        let options = Options { defines: &[], pins: &[], include_dirs: &[] };
        let assembled = assemble(Path::new("a.cl"), text, options, &mut Files::default(), &arena).unwrap();
        prop_assert_eq!(assembled.tokens.into_iter().map(unspaced).collect::<Vec<_>>(), expected);
    }
}
