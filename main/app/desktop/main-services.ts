// Services that only Electron's main process can provide, and that any utility process may call.
import { net, safeStorage } from 'electron';
import { type DownloadRequest, fetchWithLimits } from '../../platform/download.ts';
import type { Keychain } from '../../platform/secrets.ts';
import { formatError } from '../../shared/errors.ts';
import { appendToLogFile } from './log.ts';

/** With no secret store, Linux reports encryption as available and uses a constant key. */
async function hasSecretStore(): Promise<boolean> {
  if (process.platform === 'linux' && safeStorage.getSelectedStorageBackend() === 'basic_text') return false;
  return safeStorage.isAsyncEncryptionAvailable();
}

const keychain: Keychain = async ({ task, text }) => {
  try {
    if (task === 'unseal') return (await safeStorage.decryptStringAsync(Buffer.from(text, 'base64'))).result;
    return (await hasSecretStore()) ? (await safeStorage.encryptStringAsync(text)).toString('base64') : null;
  } catch (error) {
    appendToLogFile(`The keychain request failed: ${formatError(error)}`);
    return null;
  }
};

/** Chromium's network stack uses the system's proxy settings and certificates. */
function download(request: DownloadRequest, signal: AbortSignal): Promise<Uint8Array> {
  return fetchWithLimits((url, init) => net.fetch(url, { ...init, cache: 'no-store' }), request, signal);
}

export const MAIN_SERVICES = { keychain, download };
export type MainServices = typeof MAIN_SERVICES;
