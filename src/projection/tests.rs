use super::*;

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
