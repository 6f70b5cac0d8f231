export const alerts: string = `
-- Flows without addresses are grouped by their source, so source_id is set only where host is not.
CREATE TABLE alerts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  host TEXT,
  verdict TEXT NOT NULL,
  service TEXT,
  sensor TEXT,
  source_id INTEGER,
  raised_at INTEGER NOT NULL,
  snoozed_until INTEGER,
  resolution TEXT CHECK (resolution IN ('confirmed', 'authorised', 'false', 'duplicate')),
  closed_by TEXT,
  closed_at INTEGER,
  closed_in_bulk INTEGER
) STRICT;
CREATE INDEX alerts_by_group ON alerts (host, verdict, service);

CREATE TABLE alert_flows (
  alert_id INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
  flow_id INTEGER NOT NULL,
  severity INTEGER NOT NULL,
  score REAL,
  start REAL,
  duration REAL,
  bytes REAL,
  peer TEXT,
  peer_port REAL,
  proto REAL,
  PRIMARY KEY (alert_id, flow_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX alert_flows_by_flow ON alert_flows (flow_id);

CREATE TABLE suppressions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  query TEXT NOT NULL,
  reason TEXT NOT NULL,
  expires_at INTEGER,
  sanctioned TEXT,
  created_by TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;

-- Hits outlive their suppression, and count only while it exists: adding, removing and undoing it are then one row.
CREATE TABLE suppression_hits (
  alert_id INTEGER NOT NULL,
  flow_id INTEGER NOT NULL,
  suppression_id INTEGER NOT NULL,
  PRIMARY KEY (alert_id, flow_id, suppression_id),
  FOREIGN KEY (alert_id, flow_id) REFERENCES alert_flows ON DELETE CASCADE ON UPDATE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX suppression_hits_by_suppression ON suppression_hits (suppression_id, flow_id);

CREATE VIEW alert_members AS
  SELECT *, EXISTS (
    SELECT 1 FROM suppression_hits hit JOIN suppressions ON suppressions.id = suppression_id
    WHERE hit.alert_id = alert_flows.alert_id AND hit.flow_id = alert_flows.flow_id
  ) AS suppressed FROM alert_flows;

-- Sums of alert_members, kept so that the queue need not read every flow, and the suppressions that they reflect.
CREATE TABLE alert_tallies (
  alert_id INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
  suppressed INTEGER NOT NULL,
  flows INTEGER NOT NULL,
  severity INTEGER NOT NULL,
  score REAL,
  first_seen REAL,
  last_seen REAL,
  bytes REAL,
  peers INTEGER NOT NULL,
  peer TEXT,
  PRIMARY KEY (alert_id, suppressed)
) STRICT, WITHOUT ROWID;
CREATE TABLE tallied_suppressions (id INTEGER PRIMARY KEY) STRICT;
`;
