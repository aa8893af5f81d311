//! The shapes of Maka's `terminal` and `shell_run` results.

use crate::json::Value;
use crate::schema::Rule::{self, All, Any, Bool, Closed, Int, Num, OneOf, Str, Tagged, Test, True};
use crate::schema::{optional, required};

const COUNT: Rule = Int(0.0, f64::MAX);
const POSITIVE: Rule = Int(1.0, f64::MAX);

const PIPES: Rule = Closed(&[
    required("mode", Any),
    required("stdout", Str),
    required("stderr", Str),
    required("stdoutTruncated", Bool),
    required("stderrTruncated", Bool),
    required("redacted", Bool),
    optional("latestStream", OneOf(&["stdout", "stderr"])),
]);

const PTY: Rule = Closed(&[
    required("mode", Any),
    required("screen", Str),
    required("scrollback", Str),
    required("cols", POSITIVE),
    required("rows", POSITIVE),
    required("cursor", Closed(&[required("x", COUNT), required("y", COUNT), required("visible", Bool)])),
    required("alternateScreen", Bool),
    required("truncated", Bool),
    required("redacted", Bool),
    optional("lastAlternateScreen", Str),
]);

const OUTPUT: Rule =
    Tagged("mode", &[("pipes", PIPES), ("pty", All(&[PTY, Test(has_cursor_on_screen, "a screen with its cursor")]))]);

const SANDBOX_DENIAL: Rule = Closed(&[
    required("likely", True),
    optional("backend", OneOf(&["macos-seatbelt", "linux", "windows"])),
    optional("recovery", OneOf(&["require_escalated"])),
]);

const RESIZE: Rule = Closed(&[
    required("cols", POSITIVE),
    required("rows", POSITIVE),
    required("applied", Bool),
    required("changed", Bool),
]);

const PTY_CONTROL: Rule = Closed(&[
    required("kind", Any),
    required("failed", Bool),
    optional("input", Closed(&[required("bytes", COUNT), required("queued", Bool)])),
    optional("resize", RESIZE),
]);

const OPERATION: Rule = Tagged(
    "kind",
    &[("stop", Closed(&[required("kind", Any), required("applied", Bool)])), ("pty_control", PTY_CONTROL)],
);

const TERMINAL: Rule = Closed(&[
    required("kind", OneOf(&["terminal"])),
    required("cwd", Str),
    required("cmd", Str),
    required("status", OneOf(&["completed", "failed", "timed_out", "cancelled"])),
    required("output", OUTPUT),
    optional("exitCode", Num),
    optional("failureMessage", Str),
    optional("sandboxDenial", SANDBOX_DENIAL),
]);

const SHELL_RUN: Rule = Closed(&[
    required("kind", OneOf(&["shell_run"])),
    required("ref", Str),
    required("mode", OneOf(&["pipes", "pty"])),
    required("status", Str),
    required("cwd", Str),
    required("cmd", Str),
    required("startedAt", Num),
    required("updatedAt", Num),
    required("revision", POSITIVE),
    optional("completedAt", Num),
    optional("exitCode", Num),
    optional("timeoutMs", Num),
    optional("failureMessage", Str),
    optional("output", OUTPUT),
    optional("operation", OPERATION),
    optional("sandboxDenial", SANDBOX_DENIAL),
]);

pub fn is_valid(result: Value<'_>) -> bool {
    status_agrees(result) && (TERMINAL.fits(result) || (SHELL_RUN.fits(result) && run_is_consistent(result)))
}

fn has_cursor_on_screen(pty: Value<'_>) -> bool {
    let cursor = pty.get("cursor");
    cursor.get("x").as_finite() <= pty.get("cols").as_finite()
        && cursor.get("y").as_finite() < pty.get("rows").as_finite()
}

fn status_agrees(result: Value<'_>) -> bool {
    let (exit_code, message) = (result.get("exitCode").as_finite(), result.get("failureMessage").as_text());
    let explained = exit_code.is_none() && message.is_some_and(|message| !message.is_empty());
    match result.get("status").as_str() {
        Some("completed") => exit_code == Some(0.0) && message.is_none(),
        Some("failed") => exit_code.is_some_and(|code| code != 0.0) || explained,
        Some("timed_out") => exit_code == Some(124.0),
        Some("cancelled") => exit_code == Some(130.0),
        Some("orphaned") => explained,
        Some("starting" | "running") => exit_code.is_none() && message.is_none(),
        _ => false,
    }
}

fn run_is_consistent(run: Value<'_>) -> bool {
    let (mode, output, operation) = (run.get("mode"), run.get("output"), run.get("operation"));
    let is_live = matches!(run.get("status").as_str(), Some("starting" | "running"));
    let controls_something = ["input", "resize"].iter().any(|key| !operation.get(key).is_undefined());
    is_live == run.get("completedAt").is_undefined()
        && (output.is_undefined() || output.get("mode").as_text() == mode.as_text())
        && (operation.is_undefined() || !output.is_undefined())
        && (!operation.get("kind").is("pty_control") || (mode.is("pty") && controls_something))
}
