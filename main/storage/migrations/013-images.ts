export const images: string = `
CREATE TABLE image_categories (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE COLLATE NOCASE) STRICT;

-- One row for each distinct file. A near duplicate is folded_into another image, whose decisions stand for it.
-- An image with a category is an example of it; one that is set_aside belongs in none.
CREATE TABLE images (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  sha256 TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  format TEXT NOT NULL,
  size INTEGER NOT NULL,
  width INTEGER NOT NULL,
  height INTEGER NOT NULL,
  folded_into INTEGER REFERENCES images ON DELETE CASCADE,
  category_id INTEGER REFERENCES image_categories,
  set_aside INTEGER NOT NULL DEFAULT 0,
  quarantined INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX images_by_fold ON images (folded_into) WHERE folded_into NOT NULL;
CREATE INDEX images_by_category ON images (category_id) WHERE category_id NOT NULL;
CREATE VIEW sortable_images AS SELECT * FROM images WHERE folded_into IS NULL AND NOT quarantined;

CREATE TABLE image_origins (
  image_id INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
  origin TEXT NOT NULL,
  imported_at INTEGER NOT NULL,
  PRIMARY KEY (image_id, origin)
) STRICT;

CREATE TABLE image_previews (
  image_id INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE,
  fingerprint BLOB NOT NULL,
  blurred BLOB NOT NULL,
  clear BLOB NOT NULL
) STRICT;

CREATE TABLE image_embeddings (
  image_id INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
  embedder TEXT NOT NULL,
  view TEXT NOT NULL,
  vector BLOB NOT NULL,
  PRIMARY KEY (image_id, embedder, view)
) STRICT;

-- The last sorting's outcome. category_id is no foreign key, so that a guess never stands in the way of an undo.
CREATE TABLE image_guesses (
  image_id INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE,
  category_id INTEGER,
  score REAL NOT NULL,
  known INTEGER NOT NULL,
  others TEXT NOT NULL,
  nearest TEXT NOT NULL
) STRICT;
CREATE TABLE image_places (image_id INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE, place BLOB NOT NULL) STRICT;

-- The hashes of the pictures that were made from an image for cases.
CREATE TABLE image_renditions (
  image_id INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
  sha256 TEXT NOT NULL,
  PRIMARY KEY (image_id, sha256)
) STRICT;

-- Every file that shows a quarantined image: itself, its near duplicates, and what was made from either.
CREATE VIEW quarantined_files AS
  WITH held AS (
    SELECT id, sha256 FROM images WHERE quarantined OR folded_into IN (SELECT id FROM images WHERE quarantined))
  SELECT sha256, sha256 AS original FROM held
  UNION SELECT made.sha256, held.sha256 FROM held JOIN image_renditions AS made ON image_id = held.id;

CREATE TABLE image_imports (id INTEGER PRIMARY KEY AUTOINCREMENT, account TEXT NOT NULL) STRICT;

CREATE TABLE image_sorter (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  backbone TEXT,
  twins TEXT,
  uses_twins INTEGER NOT NULL DEFAULT 0,
  sorted_revision TEXT
) STRICT;
INSERT INTO image_sorter (id) VALUES (1);
`;
