import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { z } from 'zod';
import { SEVERITIES } from '../../shared/flows/verdicts.ts';
import { defineRecord } from '../../shared/stored-schema.ts';

function isCertificate(pem: string): boolean {
  try {
    new X509Certificate(pem);
    return !pem.includes('PRIVATE KEY');
  } catch {
    return false;
  }
}

const common = {
  format: z.enum(['cef', 'json']),
  minSeverity: z.enum(SEVERITIES),
  /** The only authorities to trust, as PEM. Without any, the well-known public ones. */
  authority: z
    .string()
    .trim()
    .max(100_000)
    .refine(isCertificate, 'The authority must be a certificate in PEM form, without its key')
    .optional(),
};

const syslogSchema = z.object({
  ...common,
  transport: z.enum(['udp', 'tcp', 'tls']),
  host: z
    .string()
    .trim()
    .transform((host) => host.replace(/^\[(.*)\]$/, '$1'))
    .refine(
      (host) => isIP(host) > 0 || /^[\w.-]{1,253}$/.test(host),
      'Give the receiver’s name or address, without a port',
    ),
  port: z.int('A port is from 1 to 65535').min(1, 'A port is from 1 to 65535').max(65_535, 'A port is from 1 to 65535'),
  /** Message framing on a stream (RFC 6587). */
  framing: z.enum(['line', 'count']),
});

// No message here may quote what was typed: a webhook's path is often its password.
const webhookSchema = z.object({
  ...common,
  transport: z.literal('webhook'),
  url: z
    .string()
    .trim()
    .max(4000)
    .pipe(z.url({ protocol: /^https?$/, error: 'The webhook’s address begins with https:// or http://' }))
    .optional(),
  authorization: z
    .string()
    .trim()
    .max(8000)
    .regex(/^[ -~]*$/, 'The Authorization value must be one line of plain characters')
    .optional(),
});

/** A webhook's address and Authorization value may be left out, to keep those that are saved. */
export const receiverSchema = z.discriminatedUnion('transport', [syslogSchema, webhookSchema]);

export type ReceiverInput = z.infer<typeof receiverSchema>;
export type SyslogReceiver = z.infer<typeof syslogSchema>;
export type WebhookReceiver = z.infer<typeof webhookSchema> & { url: string };
export type Receiver = SyslogReceiver | WebhookReceiver;

/** For a webhook, the workspace stores only the origin and the name of the secret that holds the rest. */
export type SavedReceiver = Receiver & SecretReference;
type SecretReference = { secret?: string; hasAuthorization?: boolean };

const commonFields = {
  format: ['format', common.format],
  minSeverity: ['leastSeverity', common.minSeverity],
  authority: ['authority', z.string().optional()],
} as const;

const secretFields = {
  url: ['url', z.string()],
  authorization: ['authorization', z.string().optional()],
} as const;

/** The text of a webhook's secret. */
export const webhookSecretSchema = defineRecord<Pick<WebhookReceiver, 'url' | 'authorization'>>(secretFields);

/** The `receiver` column of `forwarding`. */
export const savedReceiverSchema: z.ZodType<SavedReceiver> = z.union([
  defineRecord<SyslogReceiver>({
    ...commonFields,
    transport: ['transport', syslogSchema.shape.transport],
    host: ['host', z.string()],
    port: ['port', z.number()],
    framing: ['framing', syslogSchema.shape.framing],
  }),
  defineRecord<Omit<WebhookReceiver, 'authorization'> & SecretReference>({
    ...commonFields,
    transport: ['transport', webhookSchema.shape.transport],
    url: secretFields.url,
    secret: ['secret', z.string().optional()],
    hasAuthorization: ['hasAuthorization', z.boolean().optional()],
  }),
]);
