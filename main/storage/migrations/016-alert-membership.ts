export const alertMembership: string = `
-- A sequence number (…_seq) is the id of the newest audit entry at the time of the event. A decision with sequence
-- number d covers the flows for which joined_seq <= d < left_seq. Undo restores d, and so restores the membership.
ALTER TABLE alerts ADD COLUMN decision_seq INTEGER;
ALTER TABLE alerts ADD COLUMN is_merged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE alert_flows ADD COLUMN joined_seq INTEGER NOT NULL DEFAULT 0;

CREATE TABLE past_alert_flows (
  alert_id INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
  flow_id INTEGER NOT NULL,
  joined_seq INTEGER NOT NULL,
  left_seq INTEGER NOT NULL
) STRICT;
CREATE INDEX past_alert_flows_by_alert ON past_alert_flows (alert_id, flow_id);
CREATE INDEX past_alert_flows_by_flow ON past_alert_flows (flow_id);

CREATE TABLE citation_sequences (citation_id INTEGER PRIMARY KEY, decision_seq INTEGER NOT NULL) STRICT;
INSERT INTO citation_sequences SELECT id, 0 FROM citations;

-- Alerts that were closed, reopened, cited or unlinked since the last reconciliation.
CREATE TABLE stale_alerts (id INTEGER PRIMARY KEY) STRICT;
INSERT INTO stale_alerts SELECT id FROM alerts;
CREATE TRIGGER alert_resolution_changed AFTER UPDATE OF resolution ON alerts BEGIN
  INSERT INTO stale_alerts VALUES (new.id) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER citation_inserted AFTER INSERT ON citations BEGIN
  INSERT INTO citation_sequences VALUES (new.id, (SELECT coalesce(max(id), 0) FROM audit)) ON CONFLICT DO NOTHING;
  INSERT INTO stale_alerts SELECT new.alert_id WHERE new.alert_id NOT NULL ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER citation_deleted AFTER DELETE ON citations WHEN old.alert_id NOT NULL BEGIN
  INSERT INTO stale_alerts VALUES (old.alert_id) ON CONFLICT DO NOTHING;
END;

-- Undo can restore a removed suppression, so imports keep evaluating its query.
CREATE TABLE removed_suppressions (id INTEGER PRIMARY KEY, query TEXT NOT NULL, expires_at INTEGER) STRICT;
CREATE TRIGGER suppression_deleted AFTER DELETE ON suppressions BEGIN
  INSERT INTO removed_suppressions VALUES (old.id, old.query, old.expires_at) ON CONFLICT DO NOTHING;
END;

-- Suppressions whose hits may be incomplete. Version 13 kept no hits for closed alerts or removed suppressions.
CREATE TABLE stale_suppressions (id INTEGER PRIMARY KEY AUTOINCREMENT, suppression_id INTEGER NOT NULL UNIQUE) STRICT;
INSERT INTO stale_suppressions (suppression_id)
  SELECT id FROM suppressions
  UNION SELECT CAST(substr(subject, 13) AS INTEGER) FROM audit_subjects WHERE subject GLOB 'suppression:*';

-- tallied_suppressions holds the suppressions in force. They hide no flow of a closed or escalated alert.
DROP VIEW alert_members;
CREATE VIEW alert_members AS
  SELECT *, EXISTS (
    SELECT 1 FROM suppression_hits hit
    JOIN tallied_suppressions ON tallied_suppressions.id = suppression_id
    JOIN alerts ON alerts.id = hit.alert_id AND resolution IS NULL
    WHERE hit.alert_id = alert_flows.alert_id AND hit.flow_id = alert_flows.flow_id
      AND NOT EXISTS (SELECT 1 FROM citations WHERE citations.alert_id = hit.alert_id)
  ) AS suppressed FROM alert_flows;
`;
