import path from 'node:path';
import { z } from 'zod';
import type { Connection } from './connection.ts';

const LOOPBACK_HOST_PATTERN = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Returns null for a valid URL. Messages never include the URL, which may contain a password. */
function getNodeUrlError(text: string): string | null {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (!url || !/^https?:$/.test(url.protocol)) return 'A node’s address begins with https://';
  if (url.username || url.password || url.search || url.hash)
    return 'A node’s address must hold no user, password or query: give the user and password apart';
  if (url.protocol === 'http:' && !LOOPBACK_HOST_PATTERN.test(url.hostname))
    return 'Only a node on this machine may be reached without TLS: use https://';
  return null;
}

const nodeUrlSchema = z
  .string()
  .trim()
  .superRefine((text, context) => {
    const errorMessage = getNodeUrlError(text);
    if (errorMessage) context.addIssue(errorMessage);
  });

const optionalTextSchema = z
  .string()
  .trim()
  .optional()
  .transform((text) => text || undefined);
const optionalPathSchema = optionalTextSchema.transform((filePath) => filePath && path.resolve(filePath));

const connectionSchema = z
  .object({
    nodes: z.array(nodeUrlSchema).min(1, 'Give the address of at least one node').max(100),
    prefix: z
      .string()
      .regex(/^[a-z0-9][a-z0-9_]{0,63}$/, 'An index prefix has only small letters, digits and underscores')
      .default('nightjar'),
    username: optionalTextSchema,
    caFile: optionalPathSchema,
    certFile: optionalPathSchema,
    keyFile: optionalPathSchema,
  } satisfies Record<keyof Connection, z.ZodType>)
  .refine(({ certFile, keyFile }) => !certFile === !keyFile, 'A client certificate and its key go together');

export function parseConnection(input: Partial<Connection>): Connection {
  const parsed = connectionSchema.safeParse(input);
  if (!parsed.success) throw new Error(parsed.error.issues[0].message);
  return { ...parsed.data, nodes: [...new Set(parsed.data.nodes)] };
}
