import { RESOLUTION_TITLES, RESOLUTIONS } from './triage.ts';

export const CASE_STATUSES = ['open', 'in-progress', 'on-hold', 'closed'] as const;
export type CaseStatus = (typeof CASE_STATUSES)[number];

/** The alert resolutions, plus `inconclusive`. */
export const OUTCOMES = [...RESOLUTIONS, 'inconclusive'] as const;
export type Outcome = (typeof OUTCOMES)[number];
export const OUTCOME_TITLES: Record<Outcome, string> = { ...RESOLUTION_TITLES, inconclusive: 'Inconclusive' };

/** An outcome's title, for use within a sentence. */
export function formatOutcome(outcome: Outcome): string {
  return OUTCOME_TITLES[outcome].toLowerCase();
}

/** FIRST's Traffic Light Protocol 2.0, from the widest sharing to the narrowest. */
export const TLPS = ['clear', 'green', 'amber', 'amber+strict', 'red'] as const;
export type Tlp = (typeof TLPS)[number];

export function formatTlp(tlp: Tlp): string {
  return `TLP:${tlp.toUpperCase()}`;
}

export const OBSERVABLE_TYPES = ['ip', 'domain', 'ja3', 'ja4', 'sha256', 'url', 'user', 'other'] as const;
export type ObservableType = (typeof OBSERVABLE_TYPES)[number];

export const OBSERVABLE_TITLES: Record<ObservableType, string> = {
  ip: 'Address',
  domain: 'Server name',
  ja3: 'JA3',
  ja4: 'JA4',
  sha256: 'SHA-256',
  url: 'URL',
  user: 'User',
  other: 'Other',
};

export const CASE_FORMATS = {
  zip: { title: 'Whole case, for another Nightjar', extension: '.zip' },
  stix: { title: 'STIX 2.1 bundle', extension: '.stix.json' },
  misp: { title: 'MISP event', extension: '.misp.json' },
  ecs: { title: 'Flows as ECS JSON Lines', extension: '.jsonl' },
  csv: { title: 'Flows as CSV', extension: '.csv' },
  observables: { title: 'Observables as CSV', extension: '.observables.csv' },
};
export type CaseFormat = keyof typeof CASE_FORMATS;
