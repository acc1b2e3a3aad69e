//! The `pixcl` program: its arguments, its processes and its exit status.

mod args;
mod bench;
pub(crate) mod check;
mod compare;
mod doctor;
mod dump;
mod editor;
mod failure;
pub(crate) mod osc;
mod print;
mod render;
mod window;

use std::{
    env,
    io::{self, IsTerminal, Write},
    path::Path,
    process::ExitCode,
};

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use failure::{Failure, Outcome};

use crate::{
    Error, Sketch,
    embedder::{SharedEmbedder, Supervisor},
    live::{
        self, child,
        supervisor::{self, Duty},
        worker::Worker,
    },
    sketch::{Files, gallery},
    terminal::{self, Terminal},
    viewer,
};

/// The worker gets these variables, unless the user has set them. PoCL otherwise compiles a kernel again for each shape
/// of launch, which stalls a resize.
const ENVIRONMENT: [(&str, &str); 1] = [("POCL_WORK_GROUP_SPECIALIZATION", "0")];

/// Runs the program with this process's arguments.
pub fn main() -> ExitCode {
    // `cl::call` turns `ocl`'s panics into errors, which are printed where they end up.
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|location| location.file().contains("ocl-core")) {
            default_hook(panic);
        }
    }));
    let role = env::var(live::ROLE).unwrap_or_else(|_| "main".into());
    terminal::start_log(role.clone());
    let status = match role.as_str() {
        "helper" => live::helper::serve().map(|()| 0).map_err(Failure::from),
        "probe" => doctor::serve().map(|()| 0).map_err(Failure::from),
        check::deep::ROLE => match Cli::parse().command {
            Some(Command::Check(args)) => check::deep::serve(&args).map(|()| 0).map_err(Failure::from),
            _ => unreachable!("only `check` starts this role"),
        },
        "worker" => work(&Cli::parse()),
        _ => parse().and_then(|cli| start(&cli)),
    };
    status.unwrap_or_else(|failure| failure.report(&Terminal)).into()
}

fn parse() -> Outcome<Cli> {
    match Cli::try_parse() {
        Ok(cli) if cli.window.others.is_empty() => Ok(cli),
        Ok(cli) => misspelt_command().map_or(Ok(cli), |message| Err(Failure::Usage(message))),
        Err(error) => match misspelt_command().or_else(missing_render) {
            Some(message) => Err(Failure::Usage(message)),
            None => error.exit(),
        },
    }
}

/// A misspelt command is taken for a file, and the word after it for another.
fn misspelt_command() -> Option<String> {
    let first = env::args_os().nth(1)?.into_string().ok().filter(|word| !Path::new(word).exists())?;
    let definition = Cli::command();
    let mut names = definition.get_subcommands().map(clap::Command::get_name);
    let meant = names.find(|name| strsim::osa_distance(name, &first) == 1)?;
    Some(format!("there is no command `{first}`; did you mean `{meant}`?"))
}

/// The window has no `-o`, and the parser doesn't say which command does.
fn missing_render() -> Option<String> {
    let mut words: Vec<_> = env::args_os().collect();
    words.insert(1, "render".into());
    Cli::try_parse_from(words).is_ok().then(|| "the window writes no file: start with `pixcl render`".into())
}

impl Cli {
    fn compiler_crashed(&self, how: &str) -> Error {
        let args = match &self.command {
            Some(Command::Check(args)) => &args.sketch,
            Some(Command::Render(args)) => &args.sketch,
            Some(Command::Bench(args)) => &args.sketch,
            _ => &self.window.sketch,
        };
        match args.sketch(Sketch::default()).load(&mut Files::default()) {
            Ok(revision) => Error::Sketch(revision.explain_crash(how)),
            Err(error) => error,
        }
    }

    fn duty(&self) -> Duty {
        match &self.command {
            None => Duty::Window { salvage: |folder| viewer::salvage(folder, &Terminal) },
            Some(Command::Render(args)) if args.output.as_deref() == Some(Path::new("-")) => Duty::Stream,
            Some(_) => Duty::Command,
        }
    }
}

/// Runs in the process that the user started.
fn start(cli: &Cli) -> Outcome<u8> {
    let text = match &cli.command {
        Some(Command::New { file, from }) => return print::new(file, from).map(|()| 0),
        Some(Command::Doctor { device, gl_api, json }) => {
            return Ok(doctor::run(device.as_deref(), *gl_api, json.as_deref())?);
        }
        Some(Command::Editor { folder }) => return Ok(editor::run(folder).map(|()| 0)?),
        Some(Command::Gallery) => print::gallery(),
        Some(Command::Header) => gallery::HEADER.into(),
        Some(Command::Completions { shell }) => print::completions(*shell),
        Some(Command::Man) => print::man().map_err(Error::io("make the man page"))?,
        _ if matches!(cli.duty(), Duty::Stream) && io::stdout().is_terminal() => {
            return Err(Failure::Usage("raw frames are not for a terminal: pipe them to a program or a file".into()));
        }
        _ => return Ok(supervisor::run(cli.duty(), &ENVIRONMENT, |how| cli.compiler_crashed(how))?),
    };
    match io::stdout().write_all(&text) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write to standard output")(error).into())
        }
        _ => Ok(0),
    }
}

/// Runs in the worker.
fn work(cli: &Cli) -> Outcome<u8> {
    let briefing = Worker::connect()?;
    let worker = briefing.worker.clone();
    let embedder: SharedEmbedder = worker.clone();
    let outcome = match &cli.command {
        Some(Command::Check(args)) => check::run(args, &embedder),
        Some(Command::Render(args)) => render::run(args, briefing.stream, &embedder),
        Some(Command::Bench(args)) => bench::run(args, &embedder),
        Some(Command::Compare(args)) => compare::compare(args, &embedder),
        Some(Command::Tune(args)) => compare::tune(args, &embedder),
        None => window::run(&cli.window, briefing),
        _ => unreachable!("the other commands need no worker"),
    };
    let status = outcome.map_or_else(|failure| failure.report(&*embedder), |()| 0);
    worker.finish(status);
    child::finish(status)
}
