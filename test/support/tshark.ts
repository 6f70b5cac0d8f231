import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Returns, for each packet of a capture, all values of each field according to tshark. */
export async function runTshark(file: string, fields: string[], options: string[] = []) {
  const fieldArguments = fields.flatMap((field) => ['-e', field]);
  const { stdout } = await promisify(execFile)(
    'tshark',
    ['-n', '-r', file, ...options, '-T', 'fields', ...fieldArguments],
    {
      maxBuffer: 2 ** 28,
    },
  );
  return stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => {
      const cells = line.split('\t');
      return Object.fromEntries(fields.map((field, index) => [field, cells[index] ? cells[index].split(',') : []]));
    });
}
