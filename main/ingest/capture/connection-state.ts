import type { ConnectionState } from '../../shared/flows/events.ts';
import { TCP, UDP } from '../../shared/flows/protocols.ts';
import { ACK, FIN, RST, SYN } from './datagram.ts';
import type { FlowSummary } from './flow-summary.ts';

/** Returns the state that a flow's packets so far show, or null if they show none. */
export function getConnectionState(
  { packetCounts, byteCounts, tcpFlags }: FlowSummary,
  proto: number,
  sourceSide: number,
): ConnectionState | null {
  const hasReply = packetCounts[1 - sourceSide] > 0;
  if (proto === UDP && packetCounts[sourceSide] > 0) return hasReply ? 'complete' : 'unanswered';
  if (proto !== TCP) return null;
  const sent = tcpFlags[sourceSide];
  const received = tcpFlags[1 - sourceSide];
  // A source that sends ACK did get a reply, which the capture lacks.
  const isAttempt = (sent & (SYN | ACK)) === SYN;
  if (!hasReply && isAttempt) return 'unanswered';
  if (isAttempt && (received & (SYN | RST)) === RST && byteCounts[1 - sourceSide] === 0) return 'refused';
  if (sent & received & FIN) return 'complete';
  return (sent | received) & RST ? 'reset' : null;
}
