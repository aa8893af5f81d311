//! Damage that only SQL on the store's own connection can do.

use std::time::Duration;

use super::*;
use crate::error::Code;
use crate::json::{self, Text};
use crate::store::facts::{Position, bodies, events};
use crate::store::upkeep::Watch;
use crate::store::upkeep::verify::verify;
use crate::store::{Database, OpenOptions};

const OPENING: &str = r#"{"kind":"invocation_opened","protocol":"invocation_opened_v1",
    "route":{"provenance":"unknown","backendKind":"ai-sdk","llmConnectionSlug":"c","modelId":"m"},
    "configuration":{"cwd":"/","permissionMode":"ask","collaborationMode":"agent","orchestrationMode":"default",
        "orchestrationSource":"session","toolMode":"direct"},
    "root":{"kind":"user"},"source":{"kind":"fresh"}}"#;

const READS: [(&str, &str); 10] = [
    ("listSessions", ""),
    ("listOpenInvocations", ""),
    ("listRuns", r#""s""#),
    ("listInvocations", r#""s""#),
    ("listArtifacts", r#""s""#),
    ("loadTransitions", r#""s""#),
    ("readSession", r#""s""#),
    ("readRunEvents", r#""s","open""#),
    ("readHistory", r#""s",{}"#),
    ("readContext", r#""s",{}"#),
];
const DERIVED: [&str; 3] = ["run_index", "open_runs", "record_index"];

/// A reply's sections.
type Answer = (Vec<u8>, Vec<u8>, Vec<u16>);

fn ids(run: &str) -> String {
    format!(r#""sessionId":"s","runId":"{run}","invocationId":"{run}","turnId":"{run}""#)
}

impl Store {
    /// Rows in every table: an ended run, an open one with a stream, and one with a legacy opening.
    fn sample() -> Self {
        let options = OpenOptions { create: true, read_only: false, busy_timeout: Duration::ZERO };
        let mut store = Self::new(Database::open(":memory:", options).unwrap());
        let opened = format!(r#""partial":false,"role":"system","author":"system","content":{OPENING}"#);
        let result = |id: &str, rest: &str| {
            let result = format!(r#"{{"kind":"text","text":"{}"}}"#, id.repeat(2000));
            format!(
                r#""partial":false,"role":"tool","author":"tool",
                "content":{{"kind":"function_response","id":"{id}","name":"Read","result":{result}{rest}}}"#
            )
        };
        let projected = format!(r#","modelProjection":{{"version":1,"kind":"text","text":"{}"}}"#, "a".repeat(2000));
        let ended = r#""partial":false,"role":"system","author":"system","status":"completed""#;
        let chunk = |text: &str| {
            format!(
                r#""partial":true,"role":"model","author":"agent","content":{{"kind":"text","text":"{text}"}},
                "refs":{{"providerEventId":"stream"}}"#
            )
        };
        let ended_run = [opened.clone(), result("a", &projected), result("b", ""), ended.into()];
        let open_run = [opened, chunk("one "), chunk("two "), chunk("three")];
        for (run, events) in [("ended", ended_run), ("open", open_run)] {
            for (number, fields) in events.iter().enumerate() {
                let event = format!(r#"{{"id":"{run}{number}",{},"ts":1,{fields}}}"#, ids(run));
                store.ask("appendRuntimeEvent", &format!(r#""s","{run}",{event}"#)).unwrap();
            }
        }
        let legacy = format!(r#"{{{},"openedAt":0,"opening":{OPENING}}}"#, ids("legacy"));
        store.ask("ingest", &format!(r#""s",{{"legacyOpenings":[{legacy}]}},1"#)).unwrap();
        for id in ["ended1", "ended2"] {
            store.ask("archive", &format!(r#""s",{{"runId":"open","runtimeEventId":"{id}"}},1"#)).unwrap();
        }
        store
            .ask("recordCheckpoint", r#""s",{"runId":"open","throughEventId":"ended1","summary":"So far"},1"#)
            .unwrap();
        store
    }

    fn ask(&mut self, name: &str, arguments: &str) -> Result<Answer> {
        let (arena, mut reply) = (Arena::default(), Reply::default());
        let arguments = Arguments(json::parse(&arena, arena.str(&format!("[{arguments}]")))?.items());
        let Self { database, memory } = self;
        let result =
            find(name).unwrap().1(&mut Call { database, memory, arena: &arena, arguments, reply: &mut reply })?;
        reply.push(result)?;
        let chunk = reply.finish();
        Ok((chunk.tape, chunk.ascii, chunk.utf16))
    }

    fn answers(&mut self) -> [std::result::Result<Answer, Code>; READS.len()] {
        READS.map(|(name, arguments)| self.ask(name, arguments).map_err(|error| error.code))
    }

    fn tamper(&mut self, sql: &str) {
        assert!(self.database.execute(sql, []).unwrap() > 0, "{sql} changed nothing");
        self.forget_sessions();
    }

    fn is_clean(&self) -> bool {
        verify(&self.database, &Watch::default()).unwrap().problem_count() == 0
    }

    fn texts(&self, sql: &str) -> Vec<String> {
        self.database.all(sql, [], |row| Ok(row.get(0)?)).unwrap()
    }
}

#[test]
fn a_rebuild_restores_every_derived_table() {
    let mut store = Store::sample();
    let before = store.answers();
    assert!(before.iter().all(|answer| answer.is_ok()) && store.is_clean());
    DERIVED.iter().for_each(|table| store.tamper(&format!("DELETE FROM {table}")));
    assert_eq!(store.ask("readHistory", r#""s",{}"#).unwrap_err().code, Code::Corrupt);
    store.ask("rebuildStep", "").unwrap();
    assert!(store.answers() == before && store.is_clean());
}

#[test]
fn a_rebuild_reads_no_bodies() {
    let mut store = Store::sample();
    let before = store.answers();
    store.database.connection.execute_batch("ALTER TABLE bodies RENAME TO hidden").unwrap();
    store.ask("rebuildStep", r#""s""#).unwrap();
    assert!(store.ask("readSession", r#""s""#).is_err());
    store.database.connection.execute_batch("ALTER TABLE hidden RENAME TO bodies").unwrap();
    assert!(store.answers() == before);
}

#[test]
fn any_deleted_row_is_noticed_and_a_rebuild_hides_no_lost_fact() {
    let sample = Store::sample();
    for table in sample.texts("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'") {
        let key = sample.texts(&format!("SELECT name FROM pragma_table_info('{table}') WHERE pk")).join(",");
        let rows = sample.database.integer(&format!("SELECT count(*) FROM {table}"), []).unwrap().unwrap();
        assert!(rows > 0, "the sample has no {table}");
        for row in 0..rows {
            let mut store = Store::sample();
            store.tamper(&format!(
                "DELETE FROM {table} WHERE ({key}) = (SELECT {key} FROM {table} LIMIT 1 OFFSET {row})"
            ));
            assert!(!store.is_clean(), "row {row} of {table}");
            _ = store.ask("rebuildStep", "");
            let is_mendable = DERIVED.contains(&table.as_str()) || table == "snapshots";
            assert_eq!(store.is_clean(), is_mendable, "row {row} of {table}, after a rebuild");
        }
    }
}

#[test]
fn a_rebuild_keeps_no_stream_that_has_lost_a_chunk() {
    for (segment, loses_index) in [(0, false), (1, false), (2, false), (0, true), (1, true)] {
        let mut store = Store::sample();
        store.tamper(&format!("DELETE FROM snapshots WHERE segment = {segment}"));
        if loses_index {
            store.tamper("DELETE FROM run_index");
        }
        store.ask("rebuildStep", "").unwrap();
        let [with_drafts, without] =
            [true, false].map(|drafts| store.ask("readRun", &format!(r#""s","open",{drafts}"#)));
        assert!(with_drafts.unwrap() == without.unwrap(), "segment {segment}");
    }
}

fn said(session: &str, text: &str) -> String {
    format!(
        r#""{session}","r",{{"id":"{session}","sessionId":"{session}","runId":"r","invocationId":"{session}","turnId":"t",
        "ts":1,"partial":false,"role":"user","author":"user","content":{{"kind":"text","text":"{text}"}}}}"#
    )
}

#[test]
fn a_new_body_never_stands_in_for_a_lost_one() {
    let mut store = Store::sample();
    store.ask("appendRuntimeEvent", &said("first", &"mine ".repeat(200))).unwrap();
    store.tamper("DELETE FROM bodies WHERE key = (SELECT max(key) FROM bodies)");
    store.ask("appendRuntimeEvent", &said("second", &"theirs ".repeat(200))).unwrap();
    assert_eq!(store.ask("readSession", r#""first""#).err().map(|error| error.code), Some(Code::Corrupt));
    assert!(!store.is_clean());
}

#[test]
fn a_new_run_does_not_inherit_the_records_of_a_lost_one() {
    let mut store = Store::sample();
    store.tamper("DELETE FROM runs");
    for session in ["first", "second", "third"] {
        store.ask("appendRuntimeEvent", &said(session, "hello")).unwrap();
        store.ask("rebuildStep", &format!(r#""{session}""#)).unwrap();
    }
}

#[test]
fn an_artifact_can_be_made_after_the_counter_of_their_keys_is_lost() {
    let mut store = Store::sample();
    store.tamper("DELETE FROM sqlite_sequence");
    store.ask("ingest", r#""s",{"artifacts":[{"record":{"id":"new","sessionId":"s"}}]},1"#).unwrap();
    assert!(store.is_clean());
}

#[test]
fn a_lost_legacy_opening_fails_the_list_of_runs_even_if_an_event_superseded_it() {
    let mut store = Store::sample();
    let superseded = format!(r#"{{{},"openedAt":0,"opening":{OPENING}}}"#, ids("open"));
    store.ask("ingest", &format!(r#""s",{{"legacyOpenings":[{superseded}]}},1"#)).unwrap();
    for run in ["open", "legacy"] {
        store.tamper(&format!("DELETE FROM legacy_openings WHERE run = (SELECT key FROM runs WHERE id = '{run}')"));
        assert_eq!(store.ask("listRuns", r#""s""#).err().map(|error| error.code), Some(Code::Corrupt));
    }
}

/// Two numbers to which `short_hash` gives one value.
fn colliding<Hash: Eq + std::hash::Hash>(short_hash: impl Fn(u32) -> Hash) -> [u32; 2] {
    let mut seen = std::collections::HashMap::new();
    (0..).find_map(|number| Some([seen.insert(short_hash(number), number)?, number])).unwrap()
}

#[test]
fn events_whose_ids_share_an_index_key_stay_apart() {
    let mut store = Store::sample();
    let [first, second] = colliding(|number| events::id_hash(Text::from_spelled(&format!("e{number}"))));
    for number in [first, second, first, second] {
        let event =
            format!(r#"{{"id":"e{number}",{},"ts":1,"partial":false,"role":"user","author":"user"}}"#, ids("new"));
        store.ask("appendRuntimeEvent", &format!(r#""s","new",{event}"#)).unwrap();
    }
    let sequence = |number| {
        events::locate(&store.database, Text::from_spelled(&format!("e{number}"))).unwrap().map(Position::sequence)
    };
    assert_eq!([first, second].map(sequence), [Some(1), Some(2)]);
    assert!(store.is_clean());
}

#[test]
fn bodies_whose_hashes_share_an_index_key_stay_apart() {
    let Store { database, .. } = &Store::sample();
    let contents = colliding(|number| *blake3::hash(&number.to_le_bytes()).as_bytes().first_chunk::<4>().unwrap())
        .map(u32::to_le_bytes);
    let put = || contents.map(|content| bodies::put(database, &content).unwrap());
    assert_eq!(put(), put());
    assert_eq!(put().map(|key| bodies::get(database, key, |body| Ok(body.to_vec())).unwrap()), contents);
}
