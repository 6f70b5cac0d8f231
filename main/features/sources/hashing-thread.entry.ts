import { parentPort, workerData } from 'node:worker_threads';
import { computeFileSha256 } from '../../platform/sha256.ts';

void computeFileSha256(workerData as string).then((sha256) => parentPort?.postMessage(sha256));
