#!/usr/bin/env node
// The `nightjar` command. V8's compile cache covers only the modules that are loaded after it is enabled.
import module from 'node:module';

const REQUIRED_NODE_VERSION = 26;

if (parseInt(process.versions.node) >= REQUIRED_NODE_VERSION) {
  module.enableCompileCache();
  module.createRequire(import.meta.url)('./nightjar.cjs');
} else {
  console.error(`nightjar: requires Node ${REQUIRED_NODE_VERSION} or later; this is Node ${process.versions.node}`);
  process.exitCode = 1;
}
