import fs from 'node:fs';
import path from 'node:path';
import type { Lab, Recorder, RecordingContext } from './carriers/carrier.ts';
import { CARRIERS } from './carriers/carriers.ts';
import { addRecording, type Recording } from './manifest.ts';
import { createOfficeNetwork } from './network.ts';
import { createRng } from './rng.ts';
import { Sandbox, stopProcess } from './sandbox.ts';

export interface RunOptions {
  outputDirectory: string;
  seed: number;
  heldOut: boolean;
  seconds: number;
}

export interface PlannedRecording {
  name: string;
  kind: string;
  workload: string;
}

/** Records one workload from one client, in its own office network. A failure leaves its logs and no capture. */
export async function recordCapture(
  lab: Lab,
  run: RunOptions,
  { name, kind, workload }: PlannedRecording,
  attempt: number,
  recorder: Recorder,
) {
  const sandbox = new Sandbox(lab.sandbox.resolvePath(name));
  const rng = createRng(`${run.heldOut}/${name}/${attempt}`);
  const settings: Recording['settings'] = {};
  const chooseSetting: RecordingContext['chooseSetting'] = (settingName, training, heldOut = training) =>
    (settings[settingName] = rng.pick(run.heldOut ? heldOut : training));
  const link = {
    delayMs: chooseSetting('delay_ms', [2, 8, 20, 45], [5, 14, 30, 60]),
    jitterMs: chooseSetting('jitter_ms', [0, 2], [1, 3]),
    lossPercent: chooseSetting('loss_percent', [0, 0, 0.2, 1], [0.05, 0.1, 0.5]),
    mtu: chooseSetting('mtu', [1500, 1500, 1460, 1400], [1492, 1480, 1440]),
    kilobits: chooseSetting('kilobits', [1500, 2200, 3000], [1800, 2600]),
  };
  try {
    const { router, client } = await createOfficeNetwork(sandbox, lab.internet, link, rng);
    const sensor = sandbox.startProcess(
      router.namespace,
      'sensor',
      'tcpdump -Z root -n -i lan -B 8192 -w capture.pcap tcp or udp',
    );
    await sandbox.waitForLog('sensor', 'listening on');
    const startedAtMs = await recorder({
      sandbox,
      internet: lab.internet,
      rng,
      client,
      workload,
      seconds: run.seconds,
      chooseSetting,
    });
    await stopProcess(sensor, 'SIGINT');
    const file = `${name}.pcap`;
    fs.copyFileSync(sandbox.resolvePath('capture.pcap'), path.join(run.outputDirectory, file));
    addRecording(run.outputDirectory, {
      ...{ file, kind, verdict: CARRIERS[kind].verdict, workload, client: client.address },
      ...{
        from: startedAtMs * 1000,
        until: (startedAtMs + run.seconds * 1000) * 1000,
        seed: run.seed,
        heldOut: run.heldOut,
        settings,
      },
    });
  } finally {
    await sandbox.close();
  }
  fs.rmSync(sandbox.directory, { recursive: true, force: true });
}
