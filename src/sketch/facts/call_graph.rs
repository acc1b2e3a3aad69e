//! The functions that a kernel can reach, and what they ask about the launch.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::sketch::c::{lex::Token, tree::Function};

/// A sketch's functions, by name.
pub type Functions<'a> = FxHashMap<&'a str, &'a Function<'a>>;

/// How a kernel finds its place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Launch {
    /// Whether it asks in the first dimension only.
    pub is_linear: bool,
    /// Whether it shares out its work by groups and never looks inside one, so that each group is one item.
    pub has_groups_for_items: bool,
}

pub struct CallGraph<'a> {
    /// The sketch's functions that the kernel calls, however indirectly.
    pub called: FxHashSet<&'a str>,
    /// Each call of a function such as `get_global_id`, with whether it asks about the first dimension.
    questions: Vec<(&'a str, bool)>,
    /// Whether its items may know of their group, or work together in it.
    pub may_use_groups: bool,
}

impl<'a> CallGraph<'a> {
    /// This goes by tokens, so that it holds for code that the parser left unread.
    pub fn new(kernel: &'a Function<'a>, functions: &Functions<'a>, tokens: &[Token<'a>]) -> Self {
        let mut graph = Self { called: FxHashSet::default(), questions: Vec::new(), may_use_groups: false };
        let mut unvisited = vec![kernel];
        while let Some(function) = unvisited.pop() {
            let body = &tokens[function.tokens.clone()];
            let parameters = function.parameters.iter().flat_map(|range| &tokens[range.clone()]);
            graph.may_use_groups |= function.is_undecided || parameters.chain(body).any(is_about_groups);
            for (index, pair) in body.windows(2).enumerate() {
                let name = pair[0].text;
                if pair[1].text != "(" {
                    continue;
                }
                match functions.get(name) {
                    Some(callee) if graph.called.insert(name) => unvisited.push(callee),
                    None if name.starts_with("get_") => graph.questions.push((name, is_zero(&body[index + 2..]))),
                    _ => {}
                }
            }
        }
        graph
    }

    pub fn launch(&self) -> Launch {
        let asks = |wanted| self.questions.iter().any(|&(name, _)| name == wanted);
        let is_id = |name| ["get_global_id", "get_group_id", "get_local_id"].contains(&name);
        let mut ids = self.questions.iter().filter(|&&(name, _)| is_id(name)).peekable();
        let looks_inside_groups = asks("get_local_id") || asks("get_local_size");
        Launch {
            is_linear: ids.peek().is_some() && ids.all(|&(_, is_first)| is_first),
            has_groups_for_items: !looks_inside_groups
                && (asks("get_num_groups") || (asks("get_group_id") && !asks("get_global_id"))),
        }
    }
}

/// Whether `token` is one of OpenCL's words for a group, its memory or what its items do together.
pub fn is_about_groups(token: &Token) -> bool {
    const WORDS: [&str; 6] = ["local", "barrier", "get_global_linear_id", "get_group_id", "get_num_groups", "asm"];
    const PARTS: [&str; 5] = ["get_local_", "_local_size", "work_group_", "sub_group", "__builtin_"];
    WORDS.contains(&token.text.trim_matches('_')) || PARTS.iter().any(|part| token.text.contains(part))
}

/// Whether the argument that starts `tokens` is a zero, in any number of brackets.
fn is_zero(tokens: &[Token]) -> bool {
    let brackets = tokens.iter().take_while(|token| token.text == "(").count();
    let Some([number, after @ ..]) = tokens.get(brackets..2 * brackets + 2) else { return false };
    number.text.trim_end_matches(['u', 'U']) == "0" && after.iter().all(|token| token.text == ")")
}
