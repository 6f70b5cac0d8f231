export const caseAttribution: string = `
-- Filled outside the undo log, so that the audit log contains no holder's name.
CREATE TABLE attribution_snapshots (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  context_id INTEGER NOT NULL REFERENCES kept_contexts,
  attribution TEXT NOT NULL
) STRICT;

-- For one case, the snapshot that overrides a context's citation-time attribution. case_id is no foreign key, so that
-- the action which created a migrated case can still be undone.
CREATE TABLE case_attributions (
  case_id INTEGER NOT NULL,
  context_id INTEGER NOT NULL REFERENCES kept_contexts,
  snapshot_id INTEGER NOT NULL REFERENCES attribution_snapshots,
  PRIMARY KEY (case_id, context_id)
) STRICT;

-- The last exported version of each STIX indicator, STIX sighting and MISP attribute.
CREATE TABLE exported_objects (
  id TEXT PRIMARY KEY,
  case_id INTEGER NOT NULL REFERENCES cases,
  format TEXT NOT NULL,
  key TEXT NOT NULL,
  content TEXT NOT NULL,
  is_revoked INTEGER NOT NULL,
  version INTEGER NOT NULL,
  change_hash TEXT NOT NULL
) STRICT;
CREATE INDEX exported_objects_by_case ON exported_objects (case_id);

UPDATE kept_contexts SET context = json_set(context, '$.networks', json_object(
  'localNetworks', json(coalesce((SELECT value FROM settings WHERE name = 'localNetworks'), '[]')),
  'gateways', json(coalesce((SELECT value FROM settings WHERE name = 'gateways'), '[]'))
)) WHERE NOT imported;

-- Version 13 added holders from the current host files on every read. Those are stored here, unless the context already
-- has a holder of that kind for the address, or the file was added after the case was closed.
CREATE TEMP TABLE added_holders AS
WITH endpoints AS (
  SELECT case_id, context_id, address, min(start) AS first, max(finish) AS last FROM (
    SELECT case_id, context_id, host AS address, start, finish FROM case_flows
    UNION ALL SELECT case_id, context_id, peer, start, finish FROM case_flows)
  WHERE address IN (SELECT address FROM assignments) GROUP BY 1, 2, 3
), ordered AS (
  SELECT address, assignments.name, user, mac, since, until, kind, host_files.name AS source, added_at,
    lead(since) OVER (PARTITION BY address, kind ORDER BY since, assignments.rowid) AS next_since
  FROM assignments JOIN host_files ON host_files.id = file_id WHERE address IN (SELECT address FROM endpoints)
), holders AS (
  SELECT *, iif(kind = 'leases' AND next_since < until, next_since, until) AS effective_until FROM ordered
)
SELECT case_id, context_id, address, json_object('address', address, 'name', name, 'user', user, 'mac', mac,
  'since', since, 'until', effective_until, 'kind', kind, 'source', source) AS holder
FROM endpoints JOIN holders USING (address) JOIN cases ON cases.id = case_id JOIN kept_contexts ON kept_contexts.id = context_id
WHERE NOT imported AND coalesce(name, user, mac) NOT NULL AND (closed_at IS NULL OR added_at <= closed_at)
  AND (since IS NULL OR since <= last) AND (effective_until IS NULL OR effective_until > first)
  AND NOT EXISTS (
    SELECT 1 FROM json_each(context, '$.addresses."' || address || '".holders') WHERE value ->> 'kind' = holders.kind);

CREATE TEMP TABLE migrated_attributions AS
WITH all_holders AS (
  SELECT case_id, context_id, address, stored.value AS holder
  FROM (SELECT DISTINCT case_id, context_id, address FROM added_holders) JOIN kept_contexts ON kept_contexts.id = context_id,
    json_each(context, '$.addresses."' || address || '".holders') AS stored
  UNION ALL SELECT * FROM added_holders
), patches AS (
  SELECT case_id, context_id, json_group_object(address, json_object('holders', json(holders))) AS patch
  FROM (SELECT case_id, context_id, address, json_group_array(json(holder)) AS holders FROM all_holders GROUP BY 1, 2, 3)
  GROUP BY 1, 2
)
SELECT case_id, context_id, json_object('addresses', json_patch(context -> 'addresses', patch)) AS attribution
FROM patches JOIN kept_contexts ON kept_contexts.id = context_id;

INSERT INTO attribution_snapshots SELECT rowid, context_id, attribution FROM migrated_attributions;
INSERT INTO case_attributions SELECT case_id, context_id, rowid FROM migrated_attributions;
DROP TABLE added_holders;
DROP TABLE migrated_attributions;
`;
