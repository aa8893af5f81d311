use super::*;
use crate::json;
use crate::projection::FAILURE_MESSAGE;

/// The JSON of the base of a tool result with this content.
fn base_of(content: &str) -> String {
    let arena = Arena::default();
    let base = of(&arena, json::parse(&arena, content).unwrap(), Text::from_spelled("session")).unwrap();
    json::plain(base.projection(&arena).into()).unwrap()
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
