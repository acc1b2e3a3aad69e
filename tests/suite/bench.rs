//! What `pixcl bench` reports and writes. No test here depends on a speed.

use serde_json::Value;

use crate::common::{live::*, *};

const QUICK: &str = "bench --sizes 33x21,64x48 --frames 12";

pub fn report(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_slice(&sandbox.read(name)).unwrap()
}

#[test]
fn every_case_is_measured_verified_and_written() {
    let desktop = Desktop::new(Sandbox::new().layer("plain"));
    desktop.write("=a<b>&.cl", crate::sketches::counter());
    let ran = desktop.ok(&format!("{QUICK} =a<b>&.cl --json a.json --csv a.csv --plot a.svg"));
    assert!(ran.out.contains("At 64x48 ") && ran.err.contains("software-rendered"), "{}", ran.out);
    let report = report(&desktop, "a.json");
    let results = report["results"].as_array().unwrap();
    let cases: Vec<_> = results[..8]
        .iter()
        .map(|result| format!("{} {}", result["case"].as_str().unwrap(), result["in_flight"]))
        .collect();
    assert_eq!(
        cases.join(", "),
        "gl-sharing 1, gl-sharing 3, readback 1, readback 3, textbook 1, naive-readback 1, kernel-only 1, draw-only 1"
    );
    for result in results {
        assert_eq!(
            (&result["frames"], &result["verified"]),
            (&12.into(), &(!result["case"].as_str().unwrap().ends_with("only")).into())
        );
        for times in [&result["frame_ms"], &result["latency_ms"]] {
            assert!(
                ["p50", "p95", "p99", "max"].map(|key| times[key].as_f64().unwrap()).is_sorted()
                    && times["mean"].as_f64() > Some(0.0)
            );
        }
        assert!(result["stages_ms"].get("draw").is_none(), "a software renderer gives no draw time");
    }
    assert_eq!(
        (&report["schema"], &report["machine"]["gl_api"], &report["skipped"][0]["case"]),
        (&1.into(), &"glx".into(), &"external".into())
    );
    let [csv, svg] = ["a.csv", "a.svg"].map(|name| String::from_utf8(desktop.read(name)).unwrap());
    assert!(csv.lines().count() == 17 && csv.contains(",'=a<b>&,"), "{csv}");
    assert!(svg.contains("=a&lt;b&gt;&amp; on") && svg.trim_end().ends_with("</svg>"));
}

#[test]
fn a_baseline_shows_a_regression_and_is_never_lost_to_one() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{QUICK} --json a.json"));
    let scaled = |factor: f64| {
        let mut report = report(&sandbox, "a.json");
        for result in report["results"].as_array_mut().unwrap() {
            result["frame_ms"]["mean"] = (result["frame_ms"]["mean"].as_f64().unwrap() * factor).into();
            result["noise_ms"] = Value::Null;
        }
        format!("\u{feff}{report}")
    };
    sandbox.write("slow.json", scaled(1e4));
    let warned = sandbox.ok(&format!("{QUICK} --baseline slow.json --seed 3")).err;
    assert!(warned.contains("the baseline lists other options (none) than this run has (seed 3)"), "{warned}");
    sandbox.write("fast.json", scaled(1e-4));
    sandbox.fails(&format!("{QUICK} --baseline fast.json --json fast.json"), 1, "a regression beyond the noise");
    assert_eq!(sandbox.read("fast.json"), scaled(1e-4).as_bytes());
    sandbox.write("new.json", "{\"schema\": 2}");
    sandbox.fails("bench --baseline new.json", 1, "its schema is 2");
    sandbox.fails("bench --route external --json fast.json", 1, "external is not available");
    assert_eq!(report(&sandbox, "a.json")["machine"]["gl_api"], "egl");
}
