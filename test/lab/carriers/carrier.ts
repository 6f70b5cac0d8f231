import type { Verdict } from '../../../main/shared/flows/verdicts.ts';
import { allocatePublicAddress, WEB_RANGES } from '../addresses.ts';
import { createHost, type Host } from '../network.ts';
import { buildNodeCommand } from '../origin.ts';
import type { Rng } from '../rng.ts';
import { type Sandbox, waitUntil } from '../sandbox.ts';

/** State shared by all recordings of a run. */
export interface Lab {
  sandbox: Sandbox;
  internet: string;
  rng: Rng;
}

/** State of one recording in progress. */
export interface RecordingContext extends Lab {
  client: Host;
  workload: string;
  seconds: number;
  /**
   * Draws a setting from this run's list, and records it in the manifest. The two lists of a numeric setting are
   * disjoint.
   */
  chooseSetting<T extends string | number>(name: string, training: T[], heldOut?: T[]): T;
}

/** Runs the recording's workload, and returns its start time in epoch milliseconds. */
export type Recorder = (context: RecordingContext) => Promise<number>;

/** A tunnel or direct protocol that carries a workload. */
export interface Carrier {
  verdict: Verdict;
  workloads: readonly string[];
  /** Starts the infrastructure that its recordings share. */
  prepare(lab: Lab): Promise<Recorder>;
}

export const SOCKS_PORT = 1080;

export const createServerHost = ({ sandbox, internet, rng }: Lab) =>
  createHost(sandbox, internet, allocatePublicAddress(rng));

/** Draws `defaultPort` about half the time; otherwise a port that firewalls commonly allow, or a random one. */
export function chooseServerPort(context: RecordingContext, defaultPort: number) {
  const randomPort = context.rng.drawInteger(1025, 65_000);
  return context.chooseSetting(
    'port',
    [defaultPort, defaultPort, defaultPort, 443, randomPort, randomPort],
    [defaultPort, defaultPort, defaultPort, 8443, randomPort, randomPort],
  );
}

/** The reduced workload set for carriers that only validate the rules. */
export const BASIC_WORKLOADS = ['browsing', 'chat', 'file-transfer'];

export const buildRouteCommands = (gateway: string) =>
  WEB_RANGES.map((range) => `ip route add ${range} via ${gateway}`);

/** Waits for a tunnel device, assigns its address, brings it up, and runs `extraCommands`. */
export async function configureDevice(
  { sandbox }: Lab,
  { namespace }: Host,
  device: string,
  address: string,
  extraCommands: string[],
) {
  await waitUntil(`the device ${device}`, async () =>
    (await sandbox.runShell(namespace, ['ip -br link'])).includes(device),
  );
  await sandbox.runShell(namespace, [
    `ip addr add ${address}/24 dev ${device}`,
    `ip link set ${device} up`,
    ...extraCommands,
  ]);
}

export async function runWorkload({ sandbox, client, workload, rng, seconds }: RecordingContext, socksPort = 0) {
  const command = `exec ${buildNodeCommand('visitor')} ${workload} ${rng.drawLetters(12)} ${seconds} ${socksPort} 2> visitor.log`;
  const { from, received } = JSON.parse(await sandbox.runShell(client.namespace, [command], seconds + 150));
  if (received < 500) throw new Error(`The ${workload} workload received ${received} bytes; expected at least 500`);
  return from as number;
}

/** Defines a carrier that needs no shared infrastructure. */
export function defineCarrier(verdict: Verdict, workloads: readonly string[], record: Recorder): Carrier {
  return { verdict, workloads, prepare: async () => record };
}

/** Memoises `start`, so that carriers that share a network start it once. */
export function memoizeStart<T>(start: (lab: Lab) => Promise<T>) {
  let started: Promise<T> | undefined;
  return (lab: Lab) => (started ??= start(lab));
}
