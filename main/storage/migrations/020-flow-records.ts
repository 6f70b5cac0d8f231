export const flowRecords: string = `
-- The latest end of a segment's flows. Null if an earlier release wrote the segment.
ALTER TABLE segments ADD COLUMN last_end INTEGER;

-- The start of an imported source's first flow, which may since have been merged into another source's.
CREATE TABLE source_starts (
  source_id INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
  first_start INTEGER
) STRICT;
INSERT INTO source_starts SELECT source_id, min(first_start) FROM segments GROUP BY source_id;

-- Parquet files that keep a source's own records of the flows that several records make up.
CREATE TABLE record_files (
  flow_file TEXT PRIMARY KEY,
  window_files TEXT NOT NULL,
  first_id INTEGER NOT NULL,
  length INTEGER NOT NULL,
  source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE
) STRICT;
CREATE INDEX record_files_by_source ON record_files (source_id);

CREATE TABLE flow_records (
  flow_file TEXT NOT NULL REFERENCES record_files ON DELETE CASCADE,
  row INTEGER NOT NULL,
  flow_id INTEGER NOT NULL,
  PRIMARY KEY (flow_file, row)
) STRICT, WITHOUT ROWID;
CREATE INDEX flow_records_by_flow ON flow_records (flow_id);

-- Stored flows that turned out to be part of another. They still count towards their source's flow ordinals.
CREATE TABLE absorbed_flows (
  flow_id INTEGER PRIMARY KEY,
  source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE
) STRICT;
`;
