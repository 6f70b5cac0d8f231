export const labels: string = `
-- A copy of each flow that has an answer, which outlives its source. The key is the same when a file is imported again.
CREATE TABLE labelled_flows (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  key TEXT NOT NULL UNIQUE,
  flow_id INTEGER,
  flow TEXT NOT NULL
) STRICT;
CREATE INDEX labelled_flows_by_flow ON labelled_flows (flow_id);

-- Every answer ever given. twin_of is the copy whose answer this one shares.
CREATE TABLE labels (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  copy_id INTEGER NOT NULL REFERENCES labelled_flows,
  task TEXT NOT NULL,
  answer TEXT NOT NULL CHECK (answer IN ('label', 'unsure', 'skip')),
  class TEXT CHECK ((class NOT NULL) = (answer = 'label')),
  how TEXT NOT NULL,
  analyst TEXT NOT NULL,
  at INTEGER NOT NULL,
  audit INTEGER NOT NULL,
  twin_of INTEGER,
  alert_id INTEGER,
  replaced INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX labels_by_copy ON labels (copy_id, task);
CREATE INDEX labels_by_alert ON labels (alert_id, at) WHERE alert_id NOT NULL;

-- A label from triage lapses while its alert is not closed by that same decision.
CREATE VIEW lapsed_labels AS
  SELECT labels.id FROM labels JOIN alerts ON alerts.id = alert_id WHERE alert_id NOT NULL AND closed_at IS NOT labels.at;
CREATE VIEW standing_labels AS SELECT * FROM labels WHERE NOT replaced AND id NOT IN lapsed_labels;

CREATE TABLE label_classes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  task TEXT NOT NULL,
  name TEXT NOT NULL,
  verdict TEXT
) STRICT;

-- The latest model trained from each task's labels, with how it fared.
CREATE TABLE label_candidates (task TEXT PRIMARY KEY, trial TEXT NOT NULL) STRICT;
`;
