import type { Inspector, Packet } from '../capture/packet.ts';
import { EXPORT_APP, isExportMessage } from '../netflow/messages.ts';
import { createStaticInspector } from './dissector.ts';

const EXPORT_INSPECTOR = createStaticInspector(EXPORT_APP);

/** Recognises NetFlow and IPFIX, which makes the capture reader decode their flow records too. */
export function dissectNetflow(packet: Packet): Inspector | null {
  return isExportMessage(packet) ? EXPORT_INSPECTOR : null;
}
