import { createNetworkMatcher } from '../../shared/flows/addresses.ts';
import { getText } from '../../shared/flows/batch.ts';
import { UDP } from '../../shared/flows/protocols.ts';
import type { Analyzer } from '../analyzer.ts';
import { createFindingFactory, forEachTextMatch, getNumberOrNaN } from './analyzer-support.ts';

/** The ingress ranges in Cloudflare's "WARP with firewall" guide, and those of the consumer app. */
const isWarp = createNetworkMatcher([
  '162.159.192.0/23',
  '162.159.197.0/24',
  '162.159.198.0/24',
  '2606:4700:d0::/47',
  '2606:4700:100::/48',
  '2606:4700:102::/48',
]);

const createFinding = createFindingFactory('warp', 'vpn');
const TEXT = "The peer is one of the addresses at which Cloudflare takes in WARP's tunnels.";
const BY_ADDRESS = createFinding('Cloudflare WARP', 0.8, TEXT);
const WITH_PROTOCOL = createFinding('Cloudflare WARP', 0.995, TEXT);

/** Matches Cloudflare WARP's published ingress addresses, which needs no payload. */
export const warpAddressAnalyzer: Analyzer = {
  requiredColumns: ['app'],
  createSession: (context) => ({
    processBatch(batch, firstFlow) {
      const isWarpAddress = (address: string): boolean =>
        (address.startsWith('162.159.19') || address.startsWith('2606:4700:')) && isWarp(address);
      forEachTextMatch(batch.texts.dst_ip, isWarpAddress, (row) => {
        if (getNumberOrNaN(batch, 'proto', row) !== UDP) return;
        context.report(firstFlow + row, getText(batch.texts.app, row) === 'wireguard' ? WITH_PROTOCOL : BY_ADDRESS);
      });
    },
  }),
};
