//! The `pixcl` program: its arguments, its processes and its exit status.

mod args;
mod bench;
mod doctor;
mod print;
mod render;

use std::{
    env,
    fs::File,
    io::{self, Write},
    path::Path,
    process::ExitCode,
};

use args::{Cli, Command, Switch, WindowArgs};
use clap::Parser;

use crate::{
    Error, Result, Sketch, Viewer,
    live::{
        self,
        child::{self, Order, Report, Resume},
        supervisor::{self, Work},
    },
    sketch::gallery,
    terminal, viewer, watchdog,
};

/// For the worker, unless the user has set them. PoCL otherwise compiles a kernel again for each shape of launch,
/// which stalls a resize.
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
    let status = match env::var(live::ROLE).as_deref() {
        Ok("helper") => live::helper::serve(),
        Ok("probe") => doctor::serve(),
        Ok("worker") => work(&Cli::parse()),
        _ => Cli::try_parse().map_or_else(
            |error| Err(misspelt_command().or_else(missing_render).unwrap_or_else(|| error.exit())),
            |cli| start(&cli),
        ),
    };
    status.unwrap_or_else(|error| terminal::error(&error)).into()
}

/// A misspelt command is taken for a file, and the parser then blames the word after it.
fn misspelt_command() -> Option<Error> {
    let (first, definition) = (env::args_os().nth(1)?.into_string().ok()?, <Cli as clap::CommandFactory>::command());
    let meant = definition
        .get_subcommands()
        .map(clap::Command::get_name)
        .find(|name| strsim::osa_distance(name, &first) == 1)?;
    Some(Error::Usage(format!("there is no command `{first}`; did you mean `{meant}`?")))
}

/// The window has no `-o`, and the parser doesn't say which command does.
fn missing_render() -> Option<Error> {
    let mut words: Vec<_> = env::args_os().collect();
    words.insert(1, "render".into());
    Cli::try_parse_from(words).ok().map(|_| Error::Usage("the window writes no file: start with `pixcl render`".into()))
}

impl Cli {
    fn compiler_crashed(&self, how: &str) -> Error {
        let sketch = match &self.command {
            Some(Command::Check(args)) => &args.sketch,
            Some(Command::Render(args)) => &args.sketch,
            _ => &self.window.sketch,
        };
        let revision = sketch.sketch(Sketch::default()).load(&mut <_>::default());
        revision.map_or_else(|error| error, |revision| Error::Sketch(revision.explain_crash(how)))
    }

    /// Whether frames go to standard output.
    fn streams(&self) -> bool {
        matches!(&self.command, Some(Command::Render(args)) if args.output == Path::new("-"))
    }
}

/// In the process that the user started.
fn start(cli: &Cli) -> Result<u8> {
    let text = match &cli.command {
        Some(Command::New { file, from }) => return print::new(file, from).map(|()| 0),
        Some(Command::Doctor { device, gl_api }) => return Ok(doctor::run(device.as_deref(), *gl_api)),
        Some(Command::Gallery) => print::gallery(),
        Some(Command::Header) => gallery::HEADER.into(),
        Some(Command::Completions { shell }) => print::completions(*shell),
        Some(Command::Man) => print::man().map_err(Error::io("make the man page"))?,
        _ if cli.streams() && io::IsTerminal::is_terminal(&io::stdout()) => {
            return Err(Error::Usage("raw frames are not for a terminal: pipe them to a program or a file".into()));
        }
        Some(_) => {
            return supervisor::run(if cli.streams() { Work::Stream } else { Work::Command }, &ENVIRONMENT, |how| {
                cli.compiler_crashed(how)
            });
        }
        None => return supervisor::run(Work::Window(viewer::salvage), &ENVIRONMENT, |how| cli.compiler_crashed(how)),
    };
    match io::stdout().write_all(&text) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::io("write to standard output")(error)),
        _ => Ok(0),
    }
}

/// In the worker.
fn work(cli: &Cli) -> Result<u8> {
    let output = child::take_output()?;
    let orders = child::listen();
    let Ok(Order::Begin { resume, report_file }) = orders.recv() else { child::exit(1) };
    let mut stream = None;
    match report_file {
        Some(path) => {
            child::connect(File::create(&path).map_err(Error::file("write", &path))?);
            stream = Some(output);
        }
        None => child::connect(output),
    }
    watchdog::start(|reason| child::fault(reason));
    let outcome = match &cli.command {
        Some(Command::Check(args)) => render::check(args),
        Some(Command::Render(args)) => render::render(args, stream),
        Some(Command::Bench(args)) => bench::run(args),
        None => view(&cli.window, resume, orders),
        _ => unreachable!("the other commands need no worker"),
    };
    let status = outcome.map_or_else(|error| terminal::error(&error), |()| 0);
    child::report(&Report::Done(status));
    child::exit(status)
}

fn view(args: &WindowArgs, resume: Option<Resume>, orders: crossbeam_channel::Receiver<Order>) -> Result<()> {
    // Ctrl-C reaches the supervisor too, which asks for the window to close.
    signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default())
        .map_err(Error::io("handle Ctrl-C"))?;
    let mut viewer = Viewer::new(args.sketch.sketch(Sketch::default()))
        .gl_api(args.route.gl_api)
        .panel(!args.no_panel)
        .vsync(args.vsync == Switch::On)
        .fullscreen(args.fullscreen);
    viewer = args.route.route().into_iter().fold(viewer, Viewer::route);
    viewer = args.window.into_iter().fold(viewer, Viewer::window_size);
    args.frames.into_iter().fold(viewer, Viewer::frames).resume(resume, Some(orders))
}
