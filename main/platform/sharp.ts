import fs from 'node:fs';
import { createRequire } from 'node:module';
import type Sharp from 'sharp';

const require = createRequire(import.meta.url);

let sharp: typeof Sharp | undefined;

/** Electron on Linux loads the system's GLib. */
function isSystemGlibLoaded(): boolean {
  return process.platform === 'linux' && fs.readFileSync('/proc/self/maps', 'utf8').includes('/libgobject-2.0.so');
}

/** sharp has no option to choose its WebAssembly build, but falls back to it when the native module exports nothing. */
function disableNativeBuild(): void {
  const requireFromSharp = createRequire(require.resolve('sharp'));
  for (const libc of ['linux', 'linuxmusl']) {
    try {
      const filename = requireFromSharp.resolve(`@img/sharp-${libc}-${process.arch}/sharp.node`);
      require.cache[filename] = { filename, loaded: true, exports: null } as NodeJS.Module;
    } catch {
      // The native package for this libc is not installed.
    }
  }
}

/**
 * Loads sharp on first use. Its native build contains a GLib of its own, and crashes the process beside a recent system
 * GLib (sharp issues 4522 and 4525), so the WebAssembly build is used there.
 */
export function loadSharp(): typeof Sharp {
  if (!sharp && isSystemGlibLoaded()) disableNativeBuild();
  return (sharp ??= require('sharp') as typeof Sharp);
}
