//! Control from outside: standard input, OSC from liblo's `oscsend`, and set lists.

use std::{io::Write, net::UdpSocket, process::Stdio};

use crate::{
    common::{live::*, *},
    reload::WINDOW,
};

fn sketch(red: u8) -> String {
    let colour = format!("{red}, level.x + level.y, frame");
    format!("#pragma pixcl param level 1,0\n{}", solid(", int2 level, uint frame", &colour))
}

#[test]
fn a_script_on_standard_input_is_obeyed_in_order() {
    let desktop = Desktop::new(Sandbox::new());
    desktop.write("show/a.cl", sketch(1));
    desktop.write("show/b.cl", sketch(2));
    let mut command = desktop.command(&format!("show --stdin {WINDOW}"));
    command.stdin(Stdio::piped());
    let mut live = desktop.start(command);
    let steps = "step\n".repeat(20);
    let script = format!(
        "pause\r\nrestart\n{steps}set level 30 3\nscreenshot\nset levle 1\nnext\nscreenshot\nprevious\nscreenshot\nquit"
    );
    live.process.0.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    assert_eq!(live.ends(&[]), Some(0));
    for (name, colour) in [("a-001.png", [1, 33, 20]), ("b-001.png", [2, 1, 0]), ("a-002.png", [1, 33, 0])] {
        assert_eq!(desktop.image(name)[(0, 0)].0[..3], colour, "{name}");
    }
    assert!(live.log().contains("did you mean `level`"), "{}", live.log());
}

#[test]
fn osc_sets_values_and_a_flood_of_nonsense_costs_nothing() {
    let desktop = Desktop::with(sketch(1));
    let mut live = desktop.open(&format!("a.cl --osc 0 {WINDOW}"));
    live.says("listening for OSC on 127.0.0.1:");
    live.titled("fps");
    let port = live.log().split_once("127.0.0.1:").unwrap().1.lines().next().unwrap().to_owned();
    let send = |message: &str| {
        assert!(desktop.tool("oscsend").args(["127.0.0.1", &port]).args(words(message)).status().unwrap().success());
    };
    for message in ["/pause", "/restart f 1", "/step f 1", "/step f 0", "/level fi 5 4"] {
        send(message);
    }
    live.shows([1, 9, 1]);
    desktop.fails(&format!("a.cl --osc {port}"), 1, "cannot listen for OSC");

    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    for number in 0..20_000 {
        let packet = if number % 2 == 0 { format!("/n{number:05}\0,\0\0\0") } else { format!("\x1b[2J{number}") };
        socket.send_to(packet.as_bytes(), format!("127.0.0.1:{port}")).unwrap();
    }
    live.until("a value to get through", || {
        send("/set sii level 7 7");
        live.colour() == Some([1, 14, 1])
    });
    assert!(live.log().matches("not valid OSC").count() == 1 && live.log().lines().count() < 20, "{}", live.log());
    send("/quit");
    assert_eq!(live.ends(&[]), Some(0));
}

#[test]
fn a_set_list_shows_no_black_frame_and_a_quiet_window_no_error() {
    let desktop = Desktop::with(sketch(1));
    desktop.write("b.cl", format!("#pragma pixcl size 20x20\n{}", crate::inputs::COPY));
    desktop.write("c.cl", "oops");
    crate::inputs::ffmpeg(&desktop, "-f lavfi -i color=0x404040:s=20x20:d=1,format=bgr0 -c:v ffv1 a.mkv");
    desktop.fails("a.cl d.cl", 1, "cannot read d.cl");
    let live = desktop.open(&format!("a.cl b.cl c.cl --input a.mkv --quiet {WINDOW}"));
    let reaches = |red: u8| {
        live.until("the next sketch", || {
            let colour = live.colour().unwrap();
            assert_ne!(colour, [0; 3]);
            colour[0] == red
        });
    };
    live.until("the first sketch", || live.colour().is_some_and(|colour| colour[0] == 1));
    live.keys("Next");
    reaches(64);
    live.keys("Next");
    live.titled("error");
    assert!(!live.has_error_strip() && live.colour() == Some([64; 3]));
    live.keys("s");
    live.says("saved b-001.png");
    live.keys("Prior Prior");
    reaches(1);
    live.quit();
}
