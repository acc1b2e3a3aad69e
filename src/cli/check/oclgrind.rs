//! Oclgrind's log, as diagnostics at the user's own lines.

use crate::{
    Diagnostic, Severity,
    sketch::{plan::Plan, source::Source},
};

/// How each of Oclgrind's headlines begins, and what pixcl calls that fault.
const KINDS: [(&str, &str); 8] = [
    ("Invalid read", "a read out of bounds"),
    ("Invalid write", "a write out of bounds"),
    ("Index (", "an index past the end of an array"),
    ("Read-write data race", "a race between a read and a write"),
    ("Write-write data race", "a race between two writes"),
    ("Work-group divergence detected", "a barrier that only some items of a group reach"),
    ("Invalid memory load", "a misaligned read"),
    ("Invalid memory store", "a misaligned write"),
];
const MOST_REMARKS: usize = 12;

/// One report of Oclgrind's.
#[derive(Default)]
struct Fault {
    what: &'static str,
    kernel: String,
    /// The items that did it, which are two in a race. Each has its row before its column.
    items: Vec<[u32; 2]>,
    /// Their lines and columns in the compiled text.
    positions: Vec<[u32; 2]>,
}

#[derive(Default)]
pub struct Findings {
    /// The first of each fault, and how often it came.
    faults: Vec<(Fault, usize)>,
    /// The report that is being read.
    open: Option<Fault>,
    /// The first lines that are no part of any report.
    remarks: Vec<String>,
}

impl Fault {
    /// Whether it is the same mistake. A race is the same whichever side came first.
    fn repeats(&self, other: &Self) -> bool {
        let is_same_place = self.positions == other.positions || self.positions.iter().rev().eq(&other.positions);
        self.what == other.what && self.kernel == other.kernel && is_same_place
    }

    fn read_detail(&mut self, detail: &str) -> Option<()> {
        if let Some(name) = detail.strip_prefix("Kernel:") {
            self.kernel = name.trim().into();
        } else if let Some(rest) = detail.strip_prefix("At line ") {
            let mut numbers = rest.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
            self.positions.push([numbers.next()?, numbers.next().unwrap_or(1)]);
        } else {
            let (item, _) = detail.split_once("ntity:")?.1.split_once("Global(")?.1.split_once(')')?;
            let mut ids = item.split(',').map_while(|id| id.parse().ok());
            let column = ids.next()?;
            self.items.push([ids.next()?, column]);
        }
        Some(())
    }
}

impl Findings {
    pub fn read(&mut self, line: &str) {
        if let (Some(fault), Some(detail)) = (&mut self.open, line.strip_prefix('\t')) {
            fault.read_detail(detail);
            return;
        }
        self.close();
        match KINDS.iter().find(|(start, _)| line.starts_with(start)) {
            Some(&(_, what)) => self.open = Some(Fault { what, ..Fault::default() }),
            None if !line.trim().is_empty() && self.remarks.len() < MOST_REMARKS => self.remarks.push(line.into()),
            None => {}
        }
    }

    fn close(&mut self) {
        let Some(fault) = self.open.take() else { return };
        match self.faults.iter_mut().find(|(known, _)| fault.repeats(known)) {
            // Groups run on several threads, so their reports come in any order.
            Some((known, count)) if fault.items < known.items => {
                *known = fault;
                *count += 1;
            }
            Some((_, count)) => *count += 1,
            None => self.faults.push((fault, 1)),
        }
    }

    pub fn remarks(&self) -> String {
        self.remarks.join("\n")
    }

    /// An error for each fault in a pass of `plan`. `compiled` is what the compiler got.
    pub fn diagnostics(&mut self, plan: &Plan, compiled: &Source) -> Vec<Diagnostic> {
        self.close();
        let mut diagnostics = Vec::new();
        for (Fault { what, kernel, items, positions }, count) in &self.faults {
            let Some(pass) = plan.passes.iter().find(|pass| pass.name == *kernel) else { continue };
            let place =
                |index: usize| positions.get(index).and_then(|&[line, column]| compiled.place_in_log(line, column));
            let times = if *count == 1 { "once".into() } else { format!("{count} times") };
            let items: Vec<_> = items.iter().map(|[row, column]| format!("{column},{row}")).collect();
            let culprits = match &items[..] {
                [] => String::new(),
                items => format!(", first by item {}", items.join(" and item ")),
            };
            let first = place(0).unwrap_or_else(|| pass.place.clone());
            diagnostics.push(first.error(format!("{what} in pass `{kernel}`, {times}{culprits}")));
            if let Some(second) = place(1).filter(|second| *second != first) {
                diagnostics.push(Diagnostic { severity: Severity::Note, ..second.error("the other side is here") });
            }
        }
        diagnostics
    }
}
