//! Statements.

use super::Parser;
use crate::sketch::c::{
    lex,
    tree::{Expression, Loop, Statement},
    types::Attributes,
};

impl<'a> Parser<'a> {
    /// Reads the statements between braces. One that isn't understood becomes [`Statement::Unread`].
    pub(super) fn block(&mut self) -> Option<Statement<'a>> {
        self.expect("{")?;
        self.scoped(|parser| {
            let mut statements = Vec::new();
            while !parser.accept("}") && !parser.peek().is_empty() {
                let start = parser.next;
                let statement = parser.statement();
                if statement.is_none() {
                    parser.next = start;
                    parser.skip_statement();
                }
                statements.push(statement.unwrap_or(Statement::Unread));
            }
            Some(Statement::Block(statements))
        })
    }

    fn statement(&mut self) -> Option<Statement<'a>> {
        self.nested(|parser| {
            parser.labels()?;
            parser.attributes(&mut Attributes::default());
            parser.unlabelled_statement()
        })
    }

    /// Moves past any `case VALUE:`, `default:` or `NAME:`.
    fn labels(&mut self) -> Option<()> {
        loop {
            if self.accept("case") {
                self.assignment()?;
                self.expect(":")?;
            } else if lex::is_name(self.peek()) && self.peek_at(1) == ":" {
                self.next += 2;
            } else {
                return Some(());
            }
        }
    }

    fn unlabelled_statement(&mut self) -> Option<Statement<'a>> {
        let statement = match self.peek() {
            "{" => return self.block(),
            "if" => return self.conditional(),
            "for" | "while" | "do" => return self.scoped(Self::iteration),
            "switch" => {
                self.next += 1;
                let subject = self.bracketed()?;
                return Some(Statement::Switch(subject, Box::new(self.statement()?)));
            }
            ";" => Statement::NOTHING,
            "return" => {
                self.next += 1;
                Statement::Return(self.expression_before(";")?)
            }
            "break" => {
                self.next += 1;
                Statement::Break
            }
            // Nothing in a loop's body counts as certain, so skipping the rest of it changes no fact.
            "continue" => {
                self.next += 1;
                Statement::NOTHING
            }
            "goto" => {
                self.next += 1;
                self.take_name()?;
                self.is_undecided = true;
                Statement::NOTHING
            }
            _ if self.is_declaration() => return self.declaration(false),
            _ => Statement::Expression(self.expression()?),
        };
        self.expect(";")?;
        Some(statement)
    }

    /// Two names in a row start a declaration, even if pixcl doesn't know the first as a type.
    fn is_declaration(&self) -> bool {
        let has_two_names = lex::is_name(self.peek()) && lex::is_name(self.peek_at(1));
        self.is_type_at(0) || (has_two_names && !matches!(self.peek(), "sizeof" | "else"))
    }

    fn bracketed(&mut self) -> Option<Expression<'a>> {
        self.expect("(")?;
        let expression = self.expression()?;
        self.expect(")")?;
        Some(expression)
    }

    /// Reads an expression, unless `end` comes next.
    fn expression_before(&mut self, end: &str) -> Option<Option<Expression<'a>>> {
        if self.peek() == end { Some(None) } else { self.expression().map(Some) }
    }

    fn conditional(&mut self) -> Option<Statement<'a>> {
        let mut branches = Vec::new();
        while self.accept("if") {
            branches.push((self.bracketed()?, self.statement()?));
            if !self.accept("else") {
                return Some(Statement::If(branches, Box::new(Statement::NOTHING)));
            }
        }
        Some(Statement::If(branches, Box::new(self.statement()?)))
    }

    /// Reads a `for`, `while` or `do` loop.
    fn iteration(&mut self) -> Option<Statement<'a>> {
        let keyword = self.take()?.text;
        let mut start = Statement::NOTHING;
        if keyword == "for" {
            self.expect("(")?;
            start = self.statement()?;
        }
        let first_change = self.changes.len();
        let mut repeated = Loop { condition: None, body: Statement::NOTHING, step: None, changed: Vec::new() };
        match keyword {
            "for" => {
                repeated.condition = self.expression_before(";")?;
                self.expect(";")?;
                repeated.step = self.expression_before(")")?;
                self.expect(")")?;
                repeated.body = self.statement()?;
            }
            "while" => {
                repeated.condition = Some(self.bracketed()?);
                repeated.body = self.statement()?;
            }
            _ => {
                repeated.body = self.statement()?;
                self.expect("while")?;
                repeated.condition = Some(self.bracketed()?);
                self.expect(";")?;
            }
        }
        repeated.changed = self.changes[first_change..].to_vec();
        repeated.changed.sort_unstable();
        repeated.changed.dedup_by_key(|(variable, _)| *variable);
        Some(Statement::Block(vec![start, Statement::Loop(Box::new(repeated))]))
    }
}
