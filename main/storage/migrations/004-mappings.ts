export const mappings = `
CREATE TABLE mappings (name TEXT PRIMARY KEY, mapping TEXT NOT NULL) STRICT;
CREATE TABLE unread_files (path TEXT PRIMARY KEY, cause TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
`;
