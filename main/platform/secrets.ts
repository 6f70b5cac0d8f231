import fs from 'node:fs';
import path from 'node:path';
import envPaths from 'env-paths';
import { replaceFile } from './replace-file.ts';

/** Encrypts or decrypts with the operating system's keychain. Returns null if none is available. */
export type Keychain = (request: { task: 'seal' | 'unseal'; text: string }) => Promise<string | null>;

type StoredSecret = Record<'sealed', string> | Record<'plain', string>;

let keychain: Keychain = async () => null;

/** Called once by the entry point of each process that has a keychain. */
export function setKeychain(replacement: Keychain): void {
  keychain = replacement;
}

/** Secrets are stored per user and machine, outside the workspace, so that backups do not contain them. */
function getSecretPath(name: string): string {
  return path.join(
    process.env.NIGHTJAR_SECRETS ?? path.join(envPaths('nightjar', { suffix: '' }).config, 'secrets'),
    name,
  );
}

/** Without a keychain, the secret is protected only by file permissions, like an SSH key. */
export async function saveSecret(name: string, text: string): Promise<void> {
  const sealed = await keychain({ task: 'seal', text });
  const stored: StoredSecret = sealed === null ? { plain: text } : { sealed };
  fs.mkdirSync(path.dirname(getSecretPath(name)), { recursive: true, mode: 0o700 });
  await replaceFile(getSecretPath(name), (temporaryPath) =>
    fs.promises.writeFile(temporaryPath, JSON.stringify(stored), { mode: 0o600 }),
  );
}

/** Null if there is none, or if it is sealed and this process has no keychain. */
export async function readSecret(name: string): Promise<string | null> {
  if (!fs.existsSync(getSecretPath(name))) return null;
  const stored = JSON.parse(await fs.promises.readFile(getSecretPath(name), 'utf8')) as StoredSecret;
  return 'plain' in stored ? stored.plain : keychain({ task: 'unseal', text: stored.sealed });
}

export function deleteSecret(name: string): void {
  fs.rmSync(getSecretPath(name), { force: true });
}
