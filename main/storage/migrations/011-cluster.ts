export const cluster: string = `
-- One row, while the workspace reads its flows from OpenSearch. It holds no secret.
CREATE TABLE cluster (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  connection TEXT NOT NULL,
  -- The uuid of the cluster's state index.
  identity TEXT NOT NULL,
  connected_at INTEGER NOT NULL
) STRICT;

-- How far each of the cluster's sources had been scored when its alerts were last raised.
CREATE TABLE cluster_sources (
  source_id INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
  revision TEXT NOT NULL,
  scored_with TEXT NOT NULL
) STRICT;
`;
