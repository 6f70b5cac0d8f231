import { VERDICT_TITLES } from '../../../shared/flows/verdicts.ts';
import { formatBytes, formatEndpoint } from '../../../shared/format/format.ts';
import { formatIsoTimeOrNull } from '../../../shared/format/time.ts';
import { createTable } from '../blocks.ts';
import type { CaseReportData, Section } from '../section.ts';

const MAX_FLOWS = 25;

export const flowsSection: Section<CaseReportData> = {
  id: 'flows',
  title: 'Cited flows',
  isTechnical: true,
  write({ record, timeFormatter, isForCounsel }) {
    const sourceNames = new Map(record.sources.map(({ key, name }) => [key, name]));
    const formatOptionalEndpoint = (address: string | null, port: number | null): string | null =>
      address && formatEndpoint(address, port);
    return {
      blocks: createTable(
        record.flows.toSorted((a, b) => Number(a.verdict === 'benign') - Number(b.verdict === 'benign')),
        [
          ['Start', 22, ({ start }) => (start === null ? null : timeFormatter.format(start))],
          ['From', 25, (flow) => formatOptionalEndpoint(flow.src_ip, flow.src_port)],
          ['To', 25, (flow) => formatOptionalEndpoint(flow.dst_ip, flow.dst_port)],
          ['Verdict', 9.5, ({ verdict }) => VERDICT_TITLES[verdict]],
          ['Data', 10, ({ bytes }) => (bytes === null ? null : formatBytes(bytes)), 'right'],
          ['Record', 10.5, (flow) => flow.record_number?.toString() ?? null, 'right'],
        ],
        MAX_FLOWS,
      ),
      // No Community ID: it is a hash of the addresses, which could be recovered by brute force.
      data: record.flows.map((flow) => {
        const { src_ip, src_port, dst_ip, dst_port, proto, packets, bytes, server_name, verdict, service } = flow;
        return {
          ...{
            start: formatIsoTimeOrNull(flow.start),
            src_ip,
            src_port,
            dst_ip,
            dst_port,
            proto,
            packets,
            bytes,
            server_name,
            verdict,
            service,
          },
          ...(!isForCounsel && { score: flow.score, category: flow.category }),
          ...{ source: sourceNames.get(flow.source), record_number: flow.record_number, record_id: flow.record_id },
        };
      }),
    };
  },
};
