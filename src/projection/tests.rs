use super::*;
use crate::json::Text;

/// The JSON of the base of a tool result with this content.
fn base_of(content: &str) -> String {
    let arena = Arena::default();
    let base = base(&arena, json::parse(&arena, content).unwrap(), Text::from_spelled("session")).unwrap();
    json::plain(base.projection(&arena).into()).unwrap()
}

#[test]
fn each_limit_is_exact() {
    let fits = |value: String| {
        let (arena, text) = (Arena::default(), format!(r#"{{"version":1,"kind":"json","value":{value}}}"#));
        check(json::parse(&arena, &text).unwrap()).is_ok()
    };
    let nested = |depth: usize| format!("{}0{}", "[".repeat(depth), "]".repeat(depth));
    let listed = |nodes: usize| format!("[{}0]", "0,".repeat(nodes - 2));
    let sized = |bytes: usize| format!("\"{}\"", "x".repeat(bytes - r#"{"version":1,"kind":"json","value":""}"#.len()));
    for (make, limit) in [(nested as fn(usize) -> String, MAX_JSON_DEPTH), (listed, MAX_JSON_NODES), (sized, MAX_BYTES)]
    {
        assert_eq!((fits(make(limit)), fits(make(limit + 1))), (true, false), "{limit}");
    }
}

#[test]
fn a_refusal_names_the_field() {
    let arena = Arena::default();
    let projection =
        json::parse(&arena, r#"{"version":1,"kind":"content","parts":[{"kind":"text","text":1}]}"#).unwrap();
    assert_eq!(check(projection).unwrap_err().message, "projection.parts[0].text must be a string");
}

#[test]
fn a_legacy_result_is_shown_as_the_model_saw_it() {
    let edit = r#"{"name":"Edit","result":{"kind":"file_diff","paths":["a"],"diff":"--- a\n+++ a\n@@ -1 +1,2 @@\n-x\n+y\n+z"}}"#;
    assert_eq!(base_of(edit), r#"{"version":1,"kind":"text","text":"Edited a (+2 -1)"}"#);
    let error = r#"{"isError":true,"result":{"kind":"text","text":"no"}}"#;
    assert_eq!(base_of(error), r#"{"version":1,"kind":"text","text":"Error: no","isError":true}"#);
    assert!(base_of(r#"{"result":{"kind":"terminal"}}"#).contains(FAILURE_MESSAGE));
    assert_eq!(base_of(r#"{"providerExecuted":true,"providerOutput":null}"#), "null");
}
