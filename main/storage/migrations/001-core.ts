export const core: string = `
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

CREATE TABLE audit (
  id INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  analyst TEXT NOT NULL,
  kind TEXT NOT NULL,
  summary TEXT NOT NULL,
  subjects TEXT NOT NULL,
  details TEXT NOT NULL,
  changes TEXT,
  undoes INTEGER UNIQUE REFERENCES audit,
  hash TEXT NOT NULL
) STRICT;
CREATE TRIGGER audit_is_never_changed BEFORE UPDATE ON audit
  BEGIN SELECT RAISE(ABORT, 'The audit log is append-only'); END;
CREATE TRIGGER audit_is_never_cut BEFORE DELETE ON audit
  BEGIN SELECT RAISE(ABORT, 'The audit log is append-only'); END;

CREATE TABLE audit_subjects (
  subject TEXT NOT NULL,
  action_id INTEGER NOT NULL REFERENCES audit,
  PRIMARY KEY (subject, action_id)
) STRICT, WITHOUT ROWID;

-- The newest entry's hash, without which a log that has lost its end would still verify.
CREATE TABLE audit_head (hash TEXT NOT NULL) STRICT;
INSERT INTO audit_head VALUES ('');
`;
