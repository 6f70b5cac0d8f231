export const sources: string = `
CREATE TABLE counters (name TEXT PRIMARY KEY, last INTEGER NOT NULL) STRICT;

CREATE TABLE sources (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  path TEXT,
  sha256 TEXT UNIQUE,
  size INTEGER,
  companions TEXT NOT NULL,
  imported_at INTEGER NOT NULL,
  accounting TEXT NOT NULL
) STRICT;

CREATE TABLE segments (
  first_id INTEGER PRIMARY KEY,
  length INTEGER NOT NULL,
  source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
  flow_file TEXT NOT NULL,
  window_files TEXT NOT NULL,
  score_file TEXT NOT NULL,
  scored_with TEXT NOT NULL,
  flagged INTEGER NOT NULL,
  first_start INTEGER,
  last_start INTEGER
) STRICT;
CREATE INDEX segments_by_source ON segments (source_id);

CREATE TABLE relay_lists (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  sha256 TEXT NOT NULL UNIQUE,
  file TEXT NOT NULL,
  added_at INTEGER NOT NULL,
  published INTEGER,
  relays INTEGER NOT NULL
) STRICT;
`;
