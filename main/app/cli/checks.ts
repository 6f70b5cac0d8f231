import fs from 'node:fs';
import path from 'node:path';
import { getEntryPath, getResourcePath, RENDERER_DIRECTORY } from '../../platform/paths.ts';
import type { Workspace } from '../../storage/workspace.ts';

/**
 * Returns a description of the result, or throws. Each check imports its own modules, so that one broken module fails
 * only one check.
 */
export type Check<Subject = void> = (subject: Subject) => Promise<string>;

export const INSTALLATION_CHECKS: Record<string, Check> = {
  Node: async () => `${process.version} on ${process.platform} ${process.arch}`,
  async SQLite() {
    const { default: Sqlite } = await import('better-sqlite3');
    return String(new Sqlite(':memory:').prepare('SELECT sqlite_version()').pluck().get());
  },
  async DuckDB() {
    const { queryRows } = await import('../../ingest/parquet/duckdb.ts');
    return String(await queryRows({ sql: 'SELECT version()' }));
  },
  async 'TensorFlow.js'() {
    const tf = await (await import('../../ml/tensorflow.ts')).loadTensorFlow();
    return `${tf.version.tfjs} on ${tf.getBackend() === 'wasm' ? 'WebAssembly; tfjs-node would be faster' : 'tfjs-node'}`;
  },
  async 'SIMD kernel'() {
    (await import('../../ml/simd/kernel.ts')).instantiateKernel(1);
    return 'compiles';
  },
  Images: async () => `libvips ${(await import('../../platform/sharp.ts')).loadSharp().versions.vips}`,
  async 'Built-in models'() {
    const { loadModelFile } = await import('../../ml/model-file.ts');
    const names = fs.readdirSync(getResourcePath('models')).filter((name) => name.endsWith('.model'));
    for (const name of names) loadModelFile(getResourcePath(`models/${name}`));
    return names.map((name) => path.parse(name).name).join(', ');
  },
  async Window() {
    fs.accessSync(path.join(RENDERER_DIRECTORY, 'index.html'));
    fs.accessSync(getEntryPath('app/node-job'));
    return 'built';
  },
  PDF: async () => (await import('./chromium.ts')).findChromium() ?? 'in the desktop app only: no Chromium was found',
};

export const WORKSPACE_CHECKS: Record<string, Check<Workspace>> = {
  async Database({ db }) {
    const result = db.pragma('integrity_check', { simple: true });
    if (result !== 'ok') throw new Error(String(result));
    return `sound, at version ${db.pragma('user_version', { simple: true })}`;
  },
  async 'Audit log'({ db }) {
    const { entries, head, fault } = (await import('../../storage/audit.ts')).verifyAuditChain(db);
    if (fault) throw new Error(`the chain is broken: ${fault}`);
    return entries === 0 ? 'empty' : `${entries} entries, unbroken up to ${head}`;
  },
  async 'Flow files'(workspace) {
    const { verifyFlowFiles } = await import('../../storage/duckdb/verify.ts');
    return `${await verifyFlowFiles(workspace)} flows, all readable`;
  },
};
