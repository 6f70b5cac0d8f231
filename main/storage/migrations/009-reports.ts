export const reports: string = `
-- digest is the hash of the draft that the reviewer read.
CREATE TABLE report_sign_offs (digest TEXT PRIMARY KEY, reviewer TEXT NOT NULL, at INTEGER NOT NULL) STRICT;

-- The report itself is the file reports/SHA256.json. A period summary has no case.
CREATE TABLE issued_reports (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  case_id INTEGER REFERENCES cases,
  title TEXT NOT NULL,
  template TEXT NOT NULL,
  pseudonymised INTEGER NOT NULL,
  reviewer TEXT,
  issued_by TEXT NOT NULL,
  issued_at INTEGER NOT NULL,
  sha256 TEXT NOT NULL
) STRICT;
`;
