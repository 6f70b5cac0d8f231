export const forwarding: string = `
-- One row, once forwarding is set up.
CREATE TABLE forwarding (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  receiver TEXT NOT NULL,
  paused INTEGER NOT NULL DEFAULT 0,
  -- Alerts up to this id are older than the set-up.
  after_alert INTEGER NOT NULL,
  sent INTEGER NOT NULL DEFAULT 0,
  sent_at INTEGER,
  failures INTEGER NOT NULL DEFAULT 0,
  cause TEXT,
  retry_at INTEGER NOT NULL DEFAULT 0,
  -- Until then, one process is sending and the others leave the queue alone.
  claimed_until INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE forwarding_queue (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  event TEXT NOT NULL,
  queued_at INTEGER NOT NULL,
  refusal TEXT
) STRICT;

-- The gravest severity at which each alert was queued.
CREATE TABLE forwarded_alerts (alert_id INTEGER PRIMARY KEY, severity INTEGER NOT NULL) STRICT;
`;
