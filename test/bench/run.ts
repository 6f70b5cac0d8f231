// Runs every `*.bench.ts` in this directory, or those named: `npm run bench -- capture training`.
import fs from 'node:fs';

const names = fs.globSync('*.bench.ts', { cwd: import.meta.dirname }).map((file) => file.replace('.bench.ts', ''));
const requestedNames = process.argv.slice(2);
for (const name of requestedNames.length > 0 ? requestedNames : names.sort()) {
  console.log(`\n# ${name}`);
  await import(`./${name}.bench.ts`);
}
