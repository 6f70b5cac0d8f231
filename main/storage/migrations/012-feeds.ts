export const feeds: string = `
-- A source that grows. The window runs those that are switched on; the command line runs any that it is told to.
CREATE TABLE feeds (
  id INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
  kind TEXT NOT NULL CHECK (kind IN ('folder', 'collector', 'stream')),
  target TEXT NOT NULL,
  reading TEXT NOT NULL,
  switched_on INTEGER NOT NULL DEFAULT 0,
  cause TEXT,
  fed_at INTEGER,
  passed_over TEXT NOT NULL DEFAULT '[]'
) STRICT;

CREATE TABLE feed_files (
  feed_id INTEGER NOT NULL REFERENCES feeds ON DELETE CASCADE,
  id INTEGER NOT NULL,
  name TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  head_bytes INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  lines INTEGER NOT NULL,
  records INTEGER NOT NULL,
  stamp TEXT,
  chain INTEGER,
  PRIMARY KEY (feed_id, id)
) STRICT, WITHOUT ROWID;

-- The flows that a feed may yet tell more of.
CREATE TABLE feed_keys (
  feed_id INTEGER NOT NULL REFERENCES feeds ON DELETE CASCADE,
  key TEXT NOT NULL,
  flow_id INTEGER NOT NULL,
  packets REAL,
  told_at INTEGER NOT NULL,
  PRIMARY KEY (feed_id, key)
) STRICT, WITHOUT ROWID;
`;
