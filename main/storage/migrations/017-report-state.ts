export const reportState: string = `
-- subject is a case's UUID, or 'period' for period summaries. Rows are only added, so pseudonyms never change.
CREATE TABLE report_pseudonyms (
  subject TEXT NOT NULL,
  pseudonym TEXT NOT NULL,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  is_known INTEGER NOT NULL,
  PRIMARY KEY (subject, pseudonym)
) STRICT;

CREATE TABLE report_choices (subject TEXT PRIMARY KEY, choices TEXT NOT NULL) STRICT;

-- Names from removed host files that the typed text of some case mentions.
CREATE TABLE retained_names (kind TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (kind, name)) STRICT;

-- A JSON array of [pseudonym, name]. NULL for a named report, and for one that version 0.1.0 issued.
ALTER TABLE issued_reports ADD COLUMN pseudonym_key TEXT;
`;
