//! `pixcl` with no command: the window, its set list and its outside control.

use std::{fs, io, net::UdpSocket, path::PathBuf, thread};

use super::{
    args::{Switch, WindowArgs},
    failure::Outcome,
    osc,
};
use crate::{
    Error, Result, Severity, Sketch, Viewer,
    embedder::{Embedder, Supervisor},
    live::worker::{Briefing, Instruction},
    sketch::Files,
    viewer::{Controller, remote::Request},
};

/// The sketches that `paths` name. A folder stands for the `.cl` files in it, in the order of their names.
fn set_list(paths: impl Iterator<Item = PathBuf>) -> Result<Vec<PathBuf>> {
    let mut sketches = Vec::new();
    for path in paths {
        let mut found = Vec::new();
        if path.is_dir() {
            for entry in fs::read_dir(&path).map_err(Error::file("read", &path))?.flatten() {
                let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                if !is_hidden && entry.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("cl")) {
                    found.push(entry.path());
                }
            }
            found.sort();
        }
        if found.is_empty() {
            // A mistyped name must show now, and not in the middle of a show. A folder may have a gallery sketch's name.
            match Sketch::file(&path).read(&mut Files::default()) {
                Err(_) if path.is_dir() => {
                    return Err(Error::file("open", &path)(io::Error::other("it has no .cl file")));
                }
                outcome => outcome?,
            };
            found.push(path);
        }
        sketches.append(&mut found);
    }
    Ok(sketches)
}

fn viewer(args: &WindowArgs, sketches: Vec<PathBuf>) -> Viewer {
    let mut sketches = sketches.into_iter();
    let first = sketches.next().map_or_else(Sketch::default, Sketch::file);
    let mut viewer = Viewer::new(args.sketch.with_options(first))
        .set_list(sketches)
        .quiet(args.quiet)
        .gl_api(args.route.gl_api)
        .panel(!args.no_panel)
        .vsync(args.vsync == Switch::On)
        .fullscreen(args.fullscreen)
        .pause_at_nan(args.pause_at_nan);
    if let Some(route) = args.route.route() {
        viewer = viewer.route(route);
    }
    if let Some(size) = args.window {
        viewer = viewer.window_size(size);
    }
    if let Some(count) = args.frames {
        viewer = viewer.frames(count);
    }
    viewer
}

pub fn run(args: &WindowArgs, Briefing { worker, resume, orders, .. }: Briefing) -> Outcome {
    crate::system::return_large_blocks();
    let paths = args.sketch.file.iter().chain(&args.others).cloned();
    // After a fault the files may be anyhow, and the session has the list.
    let sketches =
        set_list(paths.clone()).or_else(|error| if resume.is_some() { Ok(paths.collect()) } else { Err(error) })?;
    let mut socket = None;
    if let Some(address) = args.osc {
        let failed = format!("listen for OSC on {address}");
        let bound = socket.insert(UdpSocket::bind(address).map_err(Error::io(&failed))?);
        let address = bound.local_addr().map_err(Error::io(&failed))?;
        (&*worker as &dyn Embedder).say(Severity::Note, format!("listening for OSC on {address}"));
    }
    if args.stdin {
        worker.ask_for_line();
    }
    let connect = |controller: Controller| {
        if let Some(socket) = socket {
            osc::listen(socket, controller.clone());
        }
        thread::spawn(move || {
            for order in orders {
                match order {
                    Instruction::Line(line) => controller.send(Request::Line(line)),
                    Instruction::Close | Instruction::Begin { .. } => controller.close(),
                }
            }
        });
    };
    Ok(viewer(args, sketches).run_in(worker, resume, connect)?)
}
