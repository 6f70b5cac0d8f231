import fs from 'node:fs';
import path from 'node:path';
import { downloadUrl } from '../../../platform/download.ts';
import type { JobContext } from '../../../platform/job-context.ts';
import { formatError } from '../../../shared/errors.ts';
import { MODEL_FILE_NAME, parseWeightsManifest } from './weights.ts';

/** The widest MobileNet v1 is 17 MB. */
const MAX_TOTAL_BYTES = 50e6;

/** Downloads the `model.json` at `url`, and the weight files that it lists, into `directory`. */
export async function downloadMobileNet(
  url: string,
  directory: string,
  { signal, onProgress }: JobContext,
): Promise<void> {
  let remainingBytes = MAX_TOTAL_BYTES;
  async function downloadFile(fileUrl: string, name: string): Promise<Buffer> {
    const bytes = await downloadUrl(fileUrl, remainingBytes, signal);
    remainingBytes -= bytes.length;
    await fs.promises.writeFile(path.join(directory, name), bytes);
    return bytes;
  }
  try {
    const fileNames = parseWeightsManifest((await downloadFile(url, MODEL_FILE_NAME)).toString()).flatMap(
      ({ paths }) => paths,
    );
    for (const [index, name] of fileNames.entries()) {
      onProgress?.({ stage: 'Downloading the weights', fraction: index / fileNames.length });
      await downloadFile(new URL(name, url).href, name);
    }
  } catch (error) {
    throw new Error(`MobileNet could not be fetched from ${new URL(url).host}: ${formatError(error)}`, {
      cause: error,
    });
  }
}
