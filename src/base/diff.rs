//! The one-line summaries that the model saw of Maka's file edits.

use crate::json::{self, Arena, Text, Value};

pub fn summary<'a>(arena: &'a Arena, result: Value<'_>, tool: &str) -> Option<Text<'a>> {
    let verb = match tool {
        "Write" => "Overwrote",
        "Edit" => "Edited",
        "FormatJson" => "Formatted",
        _ => return None,
    };
    let summary = match result.get("kind").as_str()? {
        "file_diff" => {
            let path = match result.get("paths").as_array()?.first() {
                None | Some(Value::Undefined | Value::Null) => "file".into(),
                Some(path) => interpolate(*path),
            };
            let diff = result.get("diff").as_text()?.to_string_lossy();
            let (added, deleted) = count_changes(&diff);
            if tool == "Write" && diff.starts_with("--- /dev/null") {
                format!("Created {path} (+{added})")
            } else {
                format!("{verb} {path} (+{added} -{deleted})")
            }
        }
        "file_write" => {
            let bytes @ Value::Number(_) = result.get("bytes") else { return None };
            format!("Wrote {} bytes to {}", interpolate(bytes), interpolate(result.get("path")))
        }
        _ => return None,
    };
    Some(arena.spelled(&summary))
}

/// The spelling of `${value}`.
fn interpolate(value: Value<'_>) -> String {
    match value {
        Value::String(text) => text.to_string(),
        Value::Undefined => "undefined".into(),
        Value::Number(number) => ryu_js::Buffer::new().format(number).into(),
        Value::Object(_) => "[object Object]".into(),
        Value::Array(array) => {
            let item = |item: &Value<'_>| match item {
                Value::Undefined | Value::Null => String::new(),
                _ => interpolate(*item),
            };
            array.items.iter().map(item).collect::<Vec<_>>().join(",")
        }
        _ => json::plain(value).unwrap_or_default(),
    }
}

/// Lines added and deleted. A hunk's header says how many lines belong to it, so file headers are not counted.
fn count_changes(diff: &str) -> (usize, usize) {
    let (mut added, mut deleted, mut budget) = (0, 0, 0.0);
    for line in diff.split('\n') {
        match line.as_bytes().first() {
            _ if budget <= 0.0 => budget = hunk_size(line).unwrap_or(budget),
            Some(b'+') => (added, budget) = (added + 1, budget - 1.0),
            Some(b'-') => (deleted, budget) = (deleted + 1, budget - 1.0),
            Some(b'\\') => {}
            _ => budget -= 2.0,
        }
    }
    (added, deleted)
}

/// `a + b` of a line that starts `@@ -N[,a] +N[,b] @@`.
fn hunk_size(line: &str) -> Option<f64> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let size = |range: &str| {
        let (start, size) = range.split_once(',').unwrap_or((range, "1"));
        size.parse::<f64>().ok().filter(|_| is_number(start) && is_number(size))
    };
    let (old, new) = line.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    Some(size(old)? + size(new)?)
}
