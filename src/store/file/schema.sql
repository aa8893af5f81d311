-- Format 1. docs/format.md explains the guarantees that rest on it.
--
-- Text is stored in its JSON spelling, which is exact for lone surrogates. Every `checksum` covers the rest of its
-- row, `id_hash` aside. A `_count` and `_print` pair is the number of some rows and the sum of their checksums: it
-- shows a row that damage has hidden. A `position` is its owner's key times 2^32, plus a sequence number that starts
-- at 1.

------------------------------------------------------------------------------------------------------------- Facts

CREATE TABLE sessions (
  key INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, so a view notices a purge
  id TEXT NOT NULL,
  epoch INTEGER NOT NULL,                -- raised by a rebuild
  revision INTEGER NOT NULL,             -- raised by every write
  event_count INTEGER NOT NULL,
  event_print INTEGER NOT NULL,
  run_event_count INTEGER NOT NULL,
  run_event_print INTEGER NOT NULL,
  legacy_opening_count INTEGER NOT NULL,
  legacy_opening_print INTEGER NOT NULL,
  artifact_count INTEGER NOT NULL,
  artifact_print INTEGER NOT NULL,
  run_index_count INTEGER NOT NULL,
  run_index_print INTEGER NOT NULL,
  record_index_count INTEGER NOT NULL,
  record_index_print INTEGER NOT NULL,
  followed_print INTEGER NOT NULL,       -- `run_event_print` as the last `catchUp` left it
  checksum INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX sessions_by_id ON sessions (id);
-- A second way to each row, so that damage to the first cannot pass for an empty Session.
CREATE INDEX sessions_by_id_twin ON sessions (id);

-- The ids that a run's records share, kept once. It says nothing of what the run was or how it ended.
CREATE TABLE runs (
  key INTEGER PRIMARY KEY,
  session INTEGER NOT NULL,
  id TEXT NOT NULL,
  invocation_id TEXT UNIQUE,             -- null while the run has only run events
  turn_id TEXT,
  checksum INTEGER NOT NULL,
  UNIQUE (session, id)
) STRICT;

-- Fetching a column costs a read as much as what is in it, so the rest of an event is in `record`:
--   its time, as a little-endian double;
--   as varints: its ordinal in its Session, the flags that were read off it when it was stored, and its tokens;
--   after its length: the SHA-256 of its base projection, or nothing;
--   after their length: the keys of the bodies that fill the slots of its outline;
--   its outline, packed and compressed.
CREATE TABLE events (
  position INTEGER PRIMARY KEY,          -- in its run
  id TEXT NOT NULL,                      -- unique in the file
  stream INTEGER NOT NULL,               -- the stream that it completes, or 0
  checksum INTEGER NOT NULL,
  record BLOB NOT NULL,
  id_hash INTEGER NOT NULL               -- the low 32 bits of the id's XXH3, signed
) STRICT;
-- Ids arrive in no order, so a commit rewrites a page of this for each. Short keys make for few pages.
CREATE INDEX events_by_id ON events (id_hash);

CREATE TABLE run_events (
  position INTEGER PRIMARY KEY,          -- in its run
  kind INTEGER NOT NULL,                 -- 1 transition, 2 checkpoint, 3 run composition, 0 any other
  content_hash INTEGER NOT NULL,         -- equal for equal records, since their ids may repeat
  checksum INTEGER NOT NULL,
  bodies BLOB NOT NULL,                  -- these two as at the end of an event's record
  value BLOB NOT NULL
) STRICT;

-- The opening of a run that Maka began before openings were events.
CREATE TABLE legacy_openings (
  run INTEGER PRIMARY KEY,
  checksum INTEGER NOT NULL,
  value BLOB NOT NULL
) STRICT;

CREATE TABLE artifacts (
  key INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, so it serves as a receipt
  id TEXT NOT NULL UNIQUE,
  session INTEGER NOT NULL,
  body INTEGER NOT NULL,                 -- 0 if the payload was already missing when it was imported
  imported INTEGER NOT NULL,
  reused INTEGER NOT NULL,               -- someone other than its publisher has created it too
  wanted_at REAL NOT NULL,               -- when it was last created
  checksum INTEGER NOT NULL,
  record BLOB NOT NULL
) STRICT;
CREATE INDEX artifacts_by_session ON artifacts (session);

-- Large values and artifact payloads, each once.
CREATE TABLE bodies (
  key INTEGER PRIMARY KEY,               -- a serial number times 2^24, plus three bytes of the hash
  hash BLOB NOT NULL,                    -- BLAKE3 of the content
  size INTEGER NOT NULL,                 -- of the content; a shorter `data` is a zstd frame or, lacking its magic number, an LZ4 block
  checksum INTEGER NOT NULL,
  data BLOB NOT NULL
) STRICT;
CREATE INDEX bodies_by_hash ON bodies (substr(hash, 1, 4));

-- Streams in progress: the one thing that changes. Segment 0 is the first chunk, and each later one only its text.
-- Now and then they are merged into segment 0.
CREATE TABLE snapshots (
  run INTEGER NOT NULL,
  stream INTEGER NOT NULL,
  segment INTEGER NOT NULL,
  anchor INTEGER NOT NULL,               -- the sequence number of the event that it follows, or 0
  checksum INTEGER NOT NULL,
  value BLOB NOT NULL,
  PRIMARY KEY (run, stream, segment)
) STRICT, WITHOUT ROWID;

----------------------------------------------------------------------------- Indexes, derived from the facts alone

CREATE TABLE run_index (
  session INTEGER NOT NULL,
  run INTEGER NOT NULL,
  revision INTEGER NOT NULL,             -- the Session's when the run last changed
  event_count INTEGER NOT NULL,
  event_print INTEGER NOT NULL,
  run_event_count INTEGER NOT NULL,
  run_event_print INTEGER NOT NULL,
  snapshot_count INTEGER NOT NULL,
  snapshot_print INTEGER NOT NULL,
  opening INTEGER NOT NULL,              -- its sequence number; -1 for a legacy opening, 0 for none
  terminal INTEGER NOT NULL,             -- the first terminal event's sequence number, or 0
  inline INTEGER NOT NULL,
  opened_at REAL NOT NULL,
  checksum INTEGER NOT NULL,
  PRIMARY KEY (session, run)
) STRICT, WITHOUT ROWID;

CREATE TABLE open_runs (
  run INTEGER PRIMARY KEY,
  session INTEGER NOT NULL
) STRICT;
CREATE INDEX open_runs_by_session ON open_runs (session);

-- The run events that decide what the model sees. It is always read whole, so the Session's tally checks it.
CREATE TABLE record_index (
  position INTEGER PRIMARY KEY,          -- in its Session
  run_event INTEGER NOT NULL,
  kind INTEGER NOT NULL,                 -- as in run_events
  target TEXT NOT NULL,                  -- the event that a transition names, or empty
  transition_id TEXT NOT NULL            -- empty unless it is a readable transition
) STRICT;
