/** Makes paths inside the workspace relative, and replaces the advice at the end of an unread file's cause by a code. */
export const relativePaths: string = `
UPDATE sources SET path = repair_stored_path(path, size) WHERE path IS NOT NULL;
UPDATE OR REPLACE unread_files SET path = repair_stored_path(path, NULL);

ALTER TABLE unread_files ADD COLUMN code TEXT;
WITH advice (code, text) AS (VALUES
  ('unknown-columns', '; map them under Sources, or give --mapping'),
  ('ambiguous-date-order', '; say which with --date-order day-first or --date-order month-first'),
  ('ambiguous-decimal', '; say which with --decimal point or --decimal comma'))
UPDATE unread_files SET code = advice.code, cause = replace(cause, advice.text, '')
FROM advice WHERE instr(cause, advice.text);
`;
