import { getErrorCode } from '../../main/shared/errors.ts';
import { client, type Inputs } from '../bridge/api.ts';
import { files } from '../bridge/host.ts';
import { createErrorToast, useToast } from './toasts.tsx';

type SavePacketsRequest = Omit<Inputs['packets']['save'], 'path'>;

/** Saves the packets of a search's flows, or of some alerts, as a capture for Wireshark. */
export function useSavePackets(): (name: string, request: SavePacketsRequest) => Promise<void> {
  const showToast = useToast();

  async function savePackets(name: string, request: SavePacketsRequest): Promise<void> {
    try {
      await files.save(`${name}.pcapng`, (path) => client.packets.save.mutate({ ...request, path }));
    } catch (error) {
      const errorToast = createErrorToast(error);
      const locateCapture = async (): Promise<void> => {
        const capturePaths = await files.choose({ title: 'Find the capture', multiple: true });
        if (capturePaths.length > 0)
          await savePackets(name, { ...request, alsoTry: [...(request.alsoTry ?? []), ...capturePaths] });
      };
      showToast(
        getErrorCode(error) === 'capture-moved'
          ? { ...errorToast, link: { title: 'Find it…', open: locateCapture } }
          : errorToast,
      );
    }
  }

  return savePackets;
}
