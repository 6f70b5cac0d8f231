import fs from 'node:fs';
import path from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import manifest from './package.json' with { type: 'json' };

const entries = fs.globSync('main/**/*.entry.ts').map((file) => [path.basename(file, '.entry.ts'), file]);

// Flat and CommonJS: `platform/paths.ts` counts on the first, and a sandboxed preload needs the second.
const output = { format: 'cjs', entryFileNames: '[name].cjs', chunkFileNames: '[name]-[hash].cjs' } as const;

export default defineConfig({
  main: {
    // lru-cache's portable build, and a target that lowers `using`, let the desktop tests also run on an older Electron.
    resolve: { alias: { 'lru-cache': path.resolve('node_modules/lru-cache/dist/esm/index.js') } },
    build: {
      target: 'node22',
      externalizeDeps: { include: Object.keys(manifest.optionalDependencies) },
      rolldownOptions: { input: Object.fromEntries(entries), output: { ...output, dynamicImportInCjs: false } },
    },
  },
  preload: { build: { rolldownOptions: { input: { bridge: 'preload/bridge.ts' }, output } } },
  renderer: {
    root: 'renderer',
    plugins: [react()],
    build: { minify: true, chunkSizeWarningLimit: 1000, rolldownOptions: { input: 'renderer/index.html' } },
  },
});
