export const hunting: string = `
CREATE TABLE saved_queries (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, query TEXT NOT NULL) STRICT;
CREATE TABLE recent_queries (id INTEGER PRIMARY KEY AUTOINCREMENT, query TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE host_files (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  sha256 TEXT NOT NULL UNIQUE,
  kept_as TEXT,
  added_at INTEGER NOT NULL,
  contents TEXT NOT NULL
) STRICT;

CREATE TABLE assignments (
  file_id INTEGER NOT NULL REFERENCES host_files ON DELETE CASCADE,
  address TEXT NOT NULL,
  name TEXT,
  user TEXT,
  mac TEXT,
  since INTEGER,
  until INTEGER
) STRICT;
CREATE INDEX assignments_by_address ON assignments (address);
`;
