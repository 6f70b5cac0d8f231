import { formatTlp } from '../../shared/api/cases.ts';
import { getTechniqueUrl } from '../../shared/flows/attack.ts';
import { buildEcsDocument } from '../../shared/flows/ecs.ts';
import { stringifyForTerminal } from '../../shared/terminal-escape.ts';
import type { CaseRecord } from '../cases/index.ts';

export function* formatEcsLines({
  flows,
  sources,
  id,
  uuid,
  title,
  tlp,
  tags,
  techniques,
  createdAt,
}: CaseRecord): Generator<string> {
  const techniqueIds = [...new Set(techniques.map((technique) => technique.split('.')[0]))];
  const subtechnique = { id: techniques.filter((technique) => technique.includes('.')) };
  const threat = {
    framework: 'MITRE ATT&CK',
    technique: { id: techniqueIds, reference: techniqueIds.map(getTechniqueUrl), subtechnique },
  };
  const sourcesByKey = new Map(sources.map((source) => [source.key, source]));
  for (const flow of flows) {
    const source = sourcesByKey.get(flow.source);
    const nightjar = { case: { id, uuid, title, tlp: formatTlp(tlp) }, source_sha256: source?.sha256 };
    const extraFields = {
      tags,
      nightjar,
      threat: techniqueIds.length > 0 && flow.verdict !== 'benign' ? threat : null,
    };
    const origin = { file: source?.name ?? null, importedAt: source?.importedAt ?? createdAt };
    yield `${stringifyForTerminal(buildEcsDocument(flow, flow.reasons, origin, extraFields))}\n`;
  }
}
