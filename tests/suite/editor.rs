//! `pixcl editor`, with a real clangd.

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::Stdio,
};

use serde_json::{Value, json};

use crate::{common::*, gallery};

fn clangd_errors(sandbox: &Sandbox, file: &str) -> String {
    let options = [&format!("--check={file}"), "--check-lines=1", "--log=error"];
    Ran::from(sandbox.tool("clangd").args(options).output().unwrap()).err
}

#[test]
fn clangd_checks_the_gallery_and_no_file_of_the_users_is_replaced() {
    let sandbox = Sandbox::new();
    sandbox.ok("editor art");
    let errors = |name: &str| clangd_errors(&sandbox, &format!("art/{name}"));
    for name in gallery::names(&sandbox) {
        sandbox.ok(&format!("new art/{name}.cl --from {name}"));
        assert_eq!(errors(&format!("{name}.cl")), "", "{name}");
    }
    sandbox.write("art/bad.cl", "float f(void) { return px_noise(); }");
    assert!(errors("bad.cl").contains("px_noise"));

    sandbox.write(".clangd", "mine");
    assert!(sandbox.ok("editor").err.contains("CompilationDatabase: .pixcl"));
    assert_eq!(sandbox.read(".clangd"), b"mine");
}

/// Opens `a.cl` in clangd as an editor does, and gives the answer to each of `questions` about a line and a column.
fn ask_clangd(sandbox: &Sandbox, questions: &[(&str, [u32; 2])]) -> Vec<String> {
    let mut command = sandbox.tool("clangd");
    let mut clangd = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = clangd.stdin.take().unwrap();
    let mut output = BufReader::new(clangd.stdout.take().unwrap());
    let mut send = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        let text = message.to_string();
        write!(input, "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    };
    let mut answer_to = |id: usize| loop {
        let header: Vec<_> = (&mut output).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let mut body = vec![0; header[0].trim_start_matches("Content-Length: ").parse().unwrap()];
        output.read_exact(&mut body).unwrap();
        let message: Value = serde_json::from_slice(&body).unwrap();
        if message["id"] == id {
            break message["result"].to_string();
        }
    };
    let uri = format!("file://{}", sandbox.path("a.cl").display());
    let text = String::from_utf8(sandbox.read("a.cl")).unwrap();
    send(json!({ "id": 0, "method": "initialize", "params": { "capabilities": {} } }));
    let document = json!({ "uri": uri, "languageId": "opencl", "version": 1, "text": text });
    send(json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }));
    let mut answers = Vec::new();
    for (id, (method, [line, character])) in (1..).zip(questions) {
        let params = json!({ "textDocument": { "uri": uri }, "position": { "line": line, "character": character } });
        send(json!({ "id": id, "method": format!("textDocument/{method}"), "params": params }));
        answers.push(answer_to(id));
    }
    clangd.kill().unwrap();
    clangd.wait().unwrap();
    answers
}

#[test]
fn clangd_completes_and_describes_the_headers_names() {
    let sandbox =
        Sandbox::with("#include <pixcl.h>\nvoid f(float3 a) {\npx_watch(a);\npx_assert(a.x);\npx_pixel();\n}");
    sandbox.ok("editor");
    let questions = [("hover", [2, 4]), ("hover", [3, 4]), ("hover", [4, 4]), ("completion", [4, 3])];
    let parts = ["in one pixel's story", "Reports its line", "this work-item is for", "px_bayer"];
    for (answer, part) in ask_clangd(&sandbox, &questions).iter().zip(parts) {
        assert!(answer.contains(part), "{answer}");
    }
    assert_eq!(clangd_errors(&sandbox, "a.cl"), "");
}
