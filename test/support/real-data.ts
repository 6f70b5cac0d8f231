import fs from 'node:fs';
import path from 'node:path';

const directory = path.resolve(process.env.NIGHTJAR_DATA ?? path.join(import.meta.dirname, '../../../shared/data'));

/** Returns the path of a file or directory in the public data sets. Throws if it is missing. */
export function getRealDataPath(name = '') {
  const file = path.join(directory, name);
  if (!fs.existsSync(file))
    throw new Error(`${file} is missing: set NIGHTJAR_DATA to the directory of the public data sets`);
  return file;
}
