/** How an analyst closes an alert. Only `false` says that the verdict was wrong. */
export const RESOLUTIONS = ['confirmed', 'authorised', 'false', 'duplicate'] as const;
export type Resolution = (typeof RESOLUTIONS)[number];

export const RESOLUTION_DESCRIPTIONS: Record<Resolution, string> = {
  confirmed: 'The verdict is right, and the use is not allowed',
  authorised: 'The verdict is right, and the use is allowed',
  false: 'The verdict is wrong',
  duplicate: 'It is already being dealt with elsewhere',
};

/** The SOC terms for the stored values. */
export const RESOLUTION_TITLES: Record<Resolution, string> = {
  confirmed: 'True positive',
  authorised: 'Benign positive',
  false: 'False positive',
  duplicate: 'Duplicate',
};

export const ALERT_STATUSES = ['open', 'snoozed', 'suppressed', 'closed', 'escalated'] as const;
export type AlertStatus = (typeof ALERT_STATUSES)[number];

export const ALERT_ORDERS = ['severity', 'newest', 'flows', 'bytes', 'host'] as const;
export type AlertOrder = (typeof ALERT_ORDERS)[number];

/** Protocols such as ESP have no port. */
export interface VpnEndpoint {
  gateway: string;
  port: number | null;
  proto: number;
}
