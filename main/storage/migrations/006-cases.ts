export const cases: string = `
CREATE TABLE cases (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  uuid TEXT NOT NULL UNIQUE,
  title TEXT NOT NULL,
  summary TEXT NOT NULL,
  status TEXT NOT NULL,
  severity TEXT NOT NULL,
  assignee TEXT,
  tlp TEXT NOT NULL,
  tags TEXT NOT NULL,
  techniques TEXT NOT NULL,
  created_by TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  outcome TEXT,
  conclusion TEXT,
  closed_at INTEGER,
  merged_into INTEGER REFERENCES cases
) STRICT;

CREATE TABLE case_templates (name TEXT PRIMARY KEY, template TEXT NOT NULL) STRICT;

CREATE TABLE case_tasks (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  case_id INTEGER NOT NULL REFERENCES cases,
  title TEXT NOT NULL,
  assignee TEXT,
  done_by TEXT,
  done_at INTEGER
) STRICT;
CREATE INDEX case_tasks_by_case ON case_tasks (case_id);

CREATE TABLE case_notes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  case_id INTEGER NOT NULL REFERENCES cases,
  text TEXT NOT NULL,
  author TEXT NOT NULL,
  written_at INTEGER NOT NULL,
  edited_at INTEGER,
  happened_at INTEGER
) STRICT;
CREATE INDEX case_notes_by_case ON case_notes (case_id);

CREATE TABLE case_attachments (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  case_id INTEGER NOT NULL REFERENCES cases,
  name TEXT NOT NULL,
  sha256 TEXT NOT NULL,
  size INTEGER NOT NULL,
  image_type TEXT,
  caption TEXT,
  added_by TEXT NOT NULL,
  added_at INTEGER NOT NULL
) STRICT;
CREATE INDEX case_attachments_by_case ON case_attachments (case_id);

-- What an analyst added, or said of a value drawn from the evidence.
CREATE TABLE case_observables (
  case_id INTEGER NOT NULL REFERENCES cases,
  type TEXT NOT NULL,
  value TEXT NOT NULL,
  indicator INTEGER NOT NULL,
  note TEXT,
  PRIMARY KEY (case_id, type, value)
) STRICT;

-- What was done to an imported case before it came here.
CREATE TABLE case_pasts (case_id INTEGER PRIMARY KEY, history TEXT NOT NULL) STRICT;

-- An alert, or the result of a search. alert_id is no foreign key, because a case outlives its alerts.
CREATE TABLE citations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  case_id INTEGER NOT NULL REFERENCES cases,
  title TEXT NOT NULL,
  alert_id INTEGER,
  alert TEXT,
  query TEXT,
  cited_by TEXT NOT NULL,
  cited_at INTEGER NOT NULL
) STRICT;
CREATE INDEX citations_by_case ON citations (case_id);
CREATE INDEX citations_by_alert ON citations (alert_id);

-- The kept_ tables are filled outside the undo log. Their rows count only while their citation exists, so citing,
-- moving or unlinking any number of flows is one row to undo.
CREATE TABLE kept_contexts (id INTEGER PRIMARY KEY AUTOINCREMENT, imported INTEGER NOT NULL, context TEXT NOT NULL) STRICT;

CREATE TABLE kept_flows (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  citation_id INTEGER,
  context_id INTEGER NOT NULL REFERENCES kept_contexts,
  key TEXT NOT NULL,
  verdict TEXT NOT NULL,
  start REAL,
  finish REAL,
  bytes REAL,
  host TEXT,
  peer TEXT,
  server_name TEXT,
  ja3 TEXT,
  ja4 TEXT
) STRICT;
CREATE INDEX kept_flows_by_citation ON kept_flows (citation_id);

CREATE TABLE kept_records (
  id INTEGER PRIMARY KEY REFERENCES kept_flows,
  flow TEXT NOT NULL,
  reasons TEXT NOT NULL,
  rest TEXT NOT NULL
) STRICT;

CREATE VIEW case_flows AS SELECT case_id, kept_flows.* FROM citations JOIN kept_flows ON citation_id = citations.id;
`;
