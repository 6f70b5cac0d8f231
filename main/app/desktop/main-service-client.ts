import { setDownloader } from '../../platform/download.ts';
import { setKeychain } from '../../platform/secrets.ts';
import { deserializeError } from '../../shared/errors.ts';
import type { MainServices } from './main-services.ts';
import type { ServiceRequest, ServiceResponse } from './messages.ts';

/** Routes this utility process's keychain requests and downloads to the main process. */
export function connectMainServices(): void {
  const pending = new Map<number, PromiseWithResolvers<unknown>>();
  let lastId = 0;

  process.parentPort.on('message', ({ data }: { data: ServiceResponse | { type?: undefined } }) => {
    if (data.type !== 'service') return;
    if (data.error) pending.get(data.id)?.reject(deserializeError(data.error));
    else pending.get(data.id)?.resolve(data.result);
    pending.delete(data.id);
  });

  function createClient<Name extends keyof MainServices>(
    name: Name,
  ): (input: Parameters<MainServices[Name]>[0]) => ReturnType<MainServices[Name]> {
    return (input) => {
      const response = Promise.withResolvers<unknown>();
      pending.set(++lastId, response);
      process.parentPort.postMessage({ type: 'service', id: lastId, name, input } satisfies ServiceRequest);
      return response.promise as ReturnType<MainServices[Name]>;
    };
  }

  setKeychain(createClient('keychain'));
  // Cancelling a job ends its process, and the main process then aborts the download.
  setDownloader(createClient('download'));
}
