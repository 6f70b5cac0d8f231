import { utilityProcess, type UtilityProcess } from 'electron';
import { getEntryPath } from '../../platform/paths.ts';
import { serializeError } from '../../shared/errors.ts';
import { appendToLogFile } from './log.ts';
import { MAIN_SERVICES } from './main-services.ts';
import type { ServiceRequest, ServiceResponse } from './messages.ts';

async function callService({ id, name, input }: ServiceRequest, signal: AbortSignal): Promise<ServiceResponse> {
  try {
    return { type: 'service', id, result: await MAIN_SERVICES[name](input as never, signal) };
  } catch (error) {
    return { type: 'service', id, error: serializeError(error) };
  }
}

/** Starts a utility process whose errors go to the log. */
export function forkUtility(entry: string, role: string, args: string[] = []): UtilityProcess {
  const child = utilityProcess.fork(getEntryPath(entry), args, { serviceName: `Nightjar ${role}`, stdio: 'pipe' });
  child.stdout?.resume();
  child.stderr?.on('data', (text: Buffer) => appendToLogFile(`${role}: ${text.toString().trimEnd()}`));
  const lifetime = new AbortController();
  child.once('exit', () => lifetime.abort());
  child.on('message', (message: ServiceRequest | { type?: undefined }) => {
    if (message.type !== 'service') return;
    void callService(message, lifetime.signal).then(
      (response) => lifetime.signal.aborted || child.postMessage(response),
    );
  });
  return child;
}

/** A process that has not yet spawned cannot be killed, so it is killed when it has. */
export function killUtility(child: UtilityProcess): void {
  if (child.pid === undefined) child.once('spawn', () => child.kill());
  else child.kill();
}
