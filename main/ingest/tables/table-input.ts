import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { JobContext } from '../../platform/job-context.ts';
import { openInput, withInput } from '../input.ts';
import type { Input, Source } from '../reader.ts';
import { isWorkbook, isZip, unpackArchive } from '../zip.ts';

/** As `withInput`, for a single table, which may be the only file in a zip archive. */
export function withTableInput<Result>(
  file: string | Source,
  jobContext: JobContext,
  callback: (input: Input) => Promise<Result>,
): Promise<Result> {
  return withInput(file, jobContext, async (input) => {
    if (!isZip(input) || isWorkbook(input)) return callback(input);
    const directory = await fs.promises.mkdtemp(path.join(os.tmpdir(), 'nightjar-'));
    await using cleanup = new AsyncDisposableStack();
    cleanup.defer(() => fs.promises.rm(directory, { recursive: true, force: true }));
    const members = await unpackArchive(input, directory, jobContext);
    if (members.length !== 1)
      throw new Error(`the archive holds ${members.length} files, where one table is expected; unpack it first`);
    return await callback(await openInput(members[0].path, input.name));
  });
}
