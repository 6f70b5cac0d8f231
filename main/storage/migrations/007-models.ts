export const models: string = `
CREATE TABLE models (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  origin TEXT NOT NULL,
  role TEXT NOT NULL,
  sha256 TEXT NOT NULL UNIQUE,
  file TEXT NOT NULL,
  size INTEGER NOT NULL,
  added_at INTEGER NOT NULL,
  obstacle TEXT,
  card TEXT NOT NULL,
  rules TEXT NOT NULL
) STRICT;

-- A stack for each role: the newest row is in force, and rolling back removes it.
CREATE TABLE promotions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  model_id INTEGER NOT NULL UNIQUE REFERENCES models ON DELETE CASCADE
) STRICT;

CREATE TABLE comparisons (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  made_at INTEGER NOT NULL,
  source TEXT NOT NULL,
  target TEXT NOT NULL,
  grouped_by TEXT NOT NULL,
  contenders TEXT NOT NULL
) STRICT;

ALTER TABLE segments ADD COLUMN model_skipped TEXT;
`;
