//! `pixcl check --deep`: this program again, with Oclgrind for its driver.

use std::{
    env,
    io::{self, BufRead, BufReader},
    process::{Command, Stdio},
    sync::Arc,
};

use super::oclgrind::Findings;
use crate::{
    Diagnostic, Error, Frames, Result, Sketch,
    cli::{
        args::CheckArgs,
        failure::{Failure, Outcome},
    },
    embedder::{Library, SharedEmbedder, Task, Watch},
    live::{self, child},
    sketch::{Files, plan::Plan},
    system::advice::Need,
};

pub const ROLE: &str = "deep";
/// Oclgrind stops reporting after this many faults, which it takes about a minute to print.
const MOST_FAULTS: usize = 2_000_000;

/// Runs under Oclgrind.
pub fn serve(args: &CheckArgs) -> Result<()> {
    let _orders = child::listen::<()>(|| {})?;
    let mut sketch = args.sketch.sketch(Sketch::default());
    sketch.device = None;
    let mut frames = Frames::load(&sketch, &mut Files::default(), Arc::new(Library))?;
    frames.pass_over(args.start)?;
    frames.compute_unseen()
}

/// What Oclgrind finds in the frames of `sketch`, whose plan is `plan`.
pub fn run(sketch: &Sketch, plan: &Plan, frames: u64, embedder: &SharedEmbedder) -> Outcome<Vec<Diagnostic>> {
    let revision = sketch.load(&mut Files::default())?;
    let failed = || Error::io("run Oclgrind");
    let mut command = Command::new("oclgrind");
    command.args(["--data-races", "--max-errors", &MOST_FAULTS.to_string()]);
    command.arg(env::current_exe().map_err(failed())?).args(env::args_os().skip(1)).env(live::ROLE, ROLE);
    let mut process = match command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Err(Failure::Result(format!("--deep needs Oclgrind: {}", Need::Oclgrind.advice())));
        }
        other => other.map_err(failed())?,
    };
    // The process ends when this closes, and `wait` would close it.
    let _lifeline = process.stdin.take();
    let _watch =
        Watch::new(embedder, Task::Build(sketch.timeout.saturating_mul(frames.try_into().unwrap_or(u32::MAX))));
    let mut findings = Findings::default();
    for line in BufReader::new(process.stderr.take().expect("it is piped")).split(b'\n') {
        findings.read(&String::from_utf8_lossy(&line.map_err(failed())?));
    }
    let status = process.wait().map_err(failed())?;
    let diagnostics = findings.diagnostics(plan, &revision.compiled(&revision.source.text, false).0);
    if diagnostics.is_empty() && !status.success() {
        return Err(Failure::Result(format!(
            "the sketch did not run under Oclgrind ({status}): {}",
            findings.remarks()
        )));
    }
    Ok(diagnostics)
}
