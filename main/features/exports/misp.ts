// MISP's core format, as in format/2.5/schema.json of its repository. Its numbers are strings.
import type { CaseStatus, ObservableType } from '../../shared/api/cases.ts';
import { TECHNIQUES } from '../../shared/flows/attack.ts';
import type { Severity } from '../../shared/flows/verdicts.ts';
import { formatIsoTime } from '../../shared/format/time.ts';
import type { CaseRecord, Observable } from '../cases/index.ts';
import { describeObservableContext, selectSharedObservables } from './shared-observables.ts';
import type { ExportVersion } from './versions.ts';

const THREAT_LEVELS: Record<Severity, string> = { critical: '1', high: '1', medium: '2', low: '3' };
const ANALYSIS_STATES: Record<CaseStatus, string> = { open: '0', 'in-progress': '1', 'on-hold': '1', closed: '2' };
const DISTRIBUTION_OWN_ORGANISATION = '0';
const DISTRIBUTION_INHERIT = '5';

const NETWORK_CATEGORY = 'Network activity';
const ATTRIBUTE_TYPES: Record<ObservableType, [category: string, type: string]> = {
  ip: [NETWORK_CATEGORY, 'ip-dst'],
  domain: [NETWORK_CATEGORY, 'hostname'],
  ja3: [NETWORK_CATEGORY, 'ja3-fingerprint-md5'],
  ja4: [NETWORK_CATEGORY, 'text'],
  url: [NETWORK_CATEGORY, 'url'],
  sha256: ['Payload delivery', 'sha256'],
  user: ['Targeting data', 'target-user'],
  other: ['Other', 'text'],
};

function buildAttributeFields(observable: Observable, destinations: Set<string | null>): object {
  const { value, flows, first, last } = observable;
  const [category, type] = ATTRIBUTE_TYPES[observable.type];
  const isSourceOnly = type === 'ip-dst' && flows > 0 && !destinations.has(value);
  // MISP refuses a host name with a single label or with other characters.
  const isInvalidHostname = type === 'hostname' && !/^[\w.-]+\.[a-z\d-]{2,}$/.test(value);
  return {
    category,
    type: isSourceOnly ? 'ip-src' : isInvalidHostname ? 'text' : type,
    value,
    to_ids: observable.indicator,
    comment: `${observable.type === 'ja4' ? 'JA4. ' : ''}${describeObservableContext(observable)}`,
    ...(first !== null && last !== null && { first_seen: formatIsoTime(first), last_seen: formatIsoTime(last) }),
  };
}

/** Builds an unpublished event whose distribution is the importing organisation only. */
export function buildMispEvent(record: CaseRecord, exportVersion: ExportVersion): object {
  const timestamp = String(exportVersion.version);
  const destinations = new Set(record.flows.map((flow) => flow.dst_ip));
  const createAttribute = (name: string, properties: object): object => {
    const key = `attribute ${name}`;
    const attribute = {
      uuid: exportVersion.getUuid(key),
      timestamp,
      distribution: DISTRIBUTION_INHERIT,
      ...properties,
    };
    exportVersion.trackObject(key, attribute);
    return attribute;
  };
  const summary = {
    category: 'Other',
    type: 'comment',
    value: record.summary,
    to_ids: false,
    disable_correlation: true,
  };
  const attributes = [
    ...selectSharedObservables(record).map((observable) =>
      createAttribute(`${observable.type} ${observable.value}`, buildAttributeFields(observable, destinations)),
    ),
    ...(record.summary.trim() ? [createAttribute('summary', summary)] : []),
  ];
  // MISP retains an attribute that an update omits. It applies a soft delete that has a newer timestamp.
  const deletions = exportVersion.collectRevocations((attribute) => ({
    ...attribute,
    timestamp,
    to_ids: false,
    deleted: true,
  }));
  const techniques = record.techniques.map((id) =>
    TECHNIQUES[id] ? `misp-galaxy:mitre-attack-pattern="${TECHNIQUES[id]} - ${id}"` : id,
  );
  // TLP tags among the case's own are dropped, so that the event has one marking.
  const tags = [`tlp:${record.tlp}`, ...techniques, ...record.tags.filter((tag) => !/^tlp:/i.test(tag))];
  return {
    Event: {
      uuid: record.uuid,
      info: record.title,
      date: formatIsoTime(record.extent.first ?? record.createdAt).slice(0, 10),
      timestamp,
      published: false,
      publish_timestamp: '0',
      threat_level_id: THREAT_LEVELS[record.severity],
      analysis: ANALYSIS_STATES[record.status],
      distribution: DISTRIBUTION_OWN_ORGANISATION,
      attribute_count: String(attributes.length),
      Tag: [...new Set(tags)].map((name) => ({ name })),
      Attribute: [...attributes, ...deletions],
    },
  };
}
