import { isMulticast, isPrivate } from '../shared/flows/addresses.ts';
import { TCP } from '../shared/flows/protocols.ts';

const MIN_UNPRIVILEGED_PORT = 1024;
const MIN_EPHEMERAL_PORT = 32_768;
// prettier-ignore
const SERVICE_PORTS = new Set([
  1080, 1194, 1433, 1521, 1701, 1723, 1812, 1813, 1883, 1900, 1935, 2049, 3128, 3306, 3389, 3478, 4500, 5060, 5061, 5222,
  5223, 5228, 5353, 5355, 5432, 5900, 6379, 8000, 8080, 8388, 8443, 8883, 8888, 9001, 9030, 9050, 9150, 51_820,
]);

/** Returns 2 for a known service port, 0 for an ephemeral port, and 1 for any other. */
function rankServicePort(port: number): number {
  if (port < MIN_UNPRIVILEGED_PORT || SERVICE_PORTS.has(port)) return 2;
  return port < MIN_EPHEMERAL_PORT ? 1 : 0;
}

/**
 * Estimates whether a conversation's first packet or record came from the server, for use when no handshake was seen.
 * `getAddresses` returns the sender and receiver, and is called only if the ports are inconclusive.
 */
export function isSenderServer(
  proto: number,
  senderPort: number,
  receiverPort: number,
  getAddresses: () => [string, string],
): boolean {
  const senderRank = rankServicePort(senderPort);
  const receiverRank = rankServicePort(receiverPort);
  if (senderRank < receiverRank) return false;
  // The first datagram seen usually opens its conversation, whereas TCP without a SYN is mid-stream.
  if (proto !== TCP && senderRank === receiverRank) return false;
  if (proto === TCP && senderRank === 2 && receiverRank < 2) return true;
  const [sender, receiver] = getAddresses();
  if (isMulticast(receiver)) return false;
  const isSenderPrivate = isPrivate(sender);
  const isReceiverPrivate = isPrivate(receiver);
  if (proto !== TCP)
    return senderRank === 2
      ? senderPort < MIN_EPHEMERAL_PORT || !isSenderPrivate
      : isReceiverPrivate && !isSenderPrivate;
  return isSenderPrivate === isReceiverPrivate ? senderPort < receiverPort : isReceiverPrivate;
}
