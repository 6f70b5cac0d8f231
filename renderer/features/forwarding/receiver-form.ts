import type { Inputs } from '../../bridge/api.ts';

export type ReceiverFormValues = Record<
  'transport' | 'format' | 'minSeverity' | 'framing' | 'host' | 'port' | 'url' | 'authorization' | 'authority',
  string
>;

export const DEFAULT_FORM_VALUES: ReceiverFormValues = {
  transport: 'tls',
  format: 'cef',
  minSeverity: 'low',
  framing: 'count',
  host: '',
  port: '6514',
  url: '',
  authorization: '',
  authority: '',
};

export const TRANSPORT_DEFAULTS: Record<string, Partial<ReceiverFormValues>> = {
  tls: { port: '6514', framing: 'count' },
  tcp: { port: '514', framing: 'line' },
  udp: { port: '514' },
  webhook: { format: 'json' },
};

export const SELECT_OPTIONS: Partial<Record<keyof ReceiverFormValues, Record<string, string>>> = {
  transport: { tls: 'Syslog over TLS', tcp: 'Syslog over TCP', udp: 'Syslog over UDP', webhook: 'Webhook' },
  format: { cef: 'CEF', json: 'JSON (ECS)' },
  minSeverity: { low: 'All', medium: 'Medium and above', high: 'High and above', critical: 'Critical only' },
  framing: { count: 'Octet count', line: 'One message per line' },
};

export const TRANSPORT_WARNINGS: Partial<Record<string, string>> = {
  tcp: 'Not encrypted.',
  udp: 'Not encrypted, and a message can be lost unnoticed.',
};

export function toReceiverInput({
  port,
  url,
  authorization,
  authority,
  ...rest
}: ReceiverFormValues): Inputs['forwarding']['set'] {
  const optional = {
    url: url || undefined,
    authorization: authorization || undefined,
    authority: authority.trim() || undefined,
  };
  return { ...rest, ...optional, port: Number(port) || 0 } as Inputs['forwarding']['set'];
}
