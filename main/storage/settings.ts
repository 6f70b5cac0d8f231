import type { Database } from './database.ts';

export interface Settings {
  /** The user name recorded in the audit log. */
  analyst: string;
  /** The IANA zone in which times are shown and typed. */
  timeZone: string;
  /** The networks of the analyst's own hosts, besides the private ranges. */
  localNetworks: string[];
  /** Addresses or ranges shared by many machines: NAT, proxies, resolvers. */
  gateways: string[];
  /** Retention limits for the flows of feeds. Null is no limit. */
  retentionDays: number | null;
  retentionGigabytes: number | null;
  /** Whether a new alert of high severity makes a desktop notification. */
  notify: boolean;
}

/** Each setting's `name` in the settings table. */
const STORED_NAMES: Record<keyof Settings, string> = {
  analyst: 'analyst',
  timeZone: 'timeZone',
  localNetworks: 'localNetworks',
  gateways: 'gateways',
  retentionDays: 'retentionDays',
  retentionGigabytes: 'retentionGigabytes',
  notify: 'notify',
};

export function readSettings(db: Database): Settings {
  const stored = new Map(db.prepare<[], [string, string]>('SELECT name, value FROM settings').raw().all());
  const overrides = Object.entries(STORED_NAMES).flatMap(([property, name]) => {
    const json = stored.get(name);
    return json === undefined ? [] : [[property, JSON.parse(json) as unknown] as const];
  });
  return {
    analyst: process.env.USER ?? process.env.USERNAME ?? 'analyst',
    timeZone: 'UTC',
    localNetworks: [],
    gateways: [],
    retentionDays: null,
    retentionGigabytes: null,
    notify: true,
    ...Object.fromEntries(overrides),
  };
}

/** Call it inside `runAuditedAction`. */
export function writeSettings(db: Database, settings: Partial<Settings>): void {
  const write = db.prepare('INSERT INTO settings VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value');
  for (const [property, name] of Object.entries(STORED_NAMES)) {
    const value = settings[property as keyof Settings];
    if (value !== undefined) write.run(name, JSON.stringify(value));
  }
}
