import { VERDICT_TITLES } from '../../../shared/flows/verdicts.ts';
import { formatBytes, formatCount } from '../../../shared/format/format.ts';
import { type CitedHost, hostSchema } from '../../cases/index.ts';
import { createParagraph, createSubsection, createTable } from '../blocks.ts';
import type { Block } from '../model.ts';
import { type CaseReportData, encodeExtent, type Section } from '../section.ts';
import { formatAttribution, getFlowsTitle } from '../wording.ts';

const MAX_PEERS = 15;

function formatGeoLocation({ owner, country }: CitedHost): string {
  return [owner, country].filter(Boolean).join(', ');
}

export const hostsSection: Section<CaseReportData> = {
  id: 'hosts',
  title: 'Hosts',
  write(reportData) {
    const { hosts, flows } = reportData.record;
    if (hosts.length === 0)
      return { blocks: flows.length > 0 ? [createParagraph('The sources give no addresses.')] : [] };
    const formatVerdictCounts = ({ address, verdicts }: CitedHost): string =>
      verdicts
        .map((verdict) => {
          const matchingFlows = flows.filter(
            (flow) => flow.verdict === verdict && (flow.host === address || flow.peer === address),
          );
          return `${VERDICT_TITLES[verdict]} (${formatCount(matchingFlows.length)})`;
        })
        .join(', ');
    const createRoleTable = (
      role: CitedHost['role'],
      detailTitle: string,
      formatDetail: (host: CitedHost) => string,
      maxRowCount?: number,
    ): Block[] =>
      createTable(
        hosts.filter((host) => host.role === role),
        [
          ['Address', 29, ({ address }) => address],
          [detailTitle, 34, formatDetail],
          [getFlowsTitle(reportData), reportData.isForCounsel ? 16 : 10, (host) => formatCount(host.flows), 'right'],
          ['Data', 12, ({ bytes }) => (bytes === null ? null : formatBytes(bytes)), 'right'],
          ['Flagged', 14, formatVerdictCounts, 'right'],
        ],
        maxRowCount,
      );
    return {
      blocks: [
        ...createRoleTable('host', 'Assigned to', (host) => formatAttribution(host, reportData.timeFormatter)),
        ...createSubsection(
          'Remote hosts',
          createRoleTable('peer', 'Network and country', formatGeoLocation, MAX_PEERS),
        ),
      ],
      data: hosts.map((host) => ({
        address: host.address,
        role: host.role,
        verdicts: host.verdicts,
        ...(hostSchema.encode(host) as object),
        ...encodeExtent(host),
      })),
    };
  },
};
