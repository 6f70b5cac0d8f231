// STIX 2.1 (OASIS Standard, 10 June 2021), marked with the TLP 2.0 extension.
import { formatTlp, type Tlp, TLPS } from '../../shared/api/cases.ts';
import { getTechniqueUrl, TECHNIQUES } from '../../shared/flows/attack.ts';
import { formatIsoTime } from '../../shared/format/time.ts';
import type { CaseRecord, Observable } from '../cases/index.ts';
import { describeObservableContext, selectSharedObservables } from './shared-observables.ts';
import { createNameBasedUuid, type ExportVersion } from './versions.ts';

type StixObject = { type: string; id: string } & Record<string, unknown>;
type ObjectFactory = (type: string, key: string, properties: object) => StixObject;

/** Section 2.9: an observable's id is a UUIDv5 of its identifying properties, in this namespace. */
const OBSERVABLE_NAMESPACE = '00abedb4-aa42-466c-9c01-fed23315a9b7';
const TLP_EXTENSION = 'extension-definition--60a3c5c5-0d10-413e-aab3-9e08dde9e88d';
const TLP_UUIDS: Record<Tlp, string> = {
  clear: '94868c89-83c2-464b-929b-a1a8aa3c8487',
  green: 'bab4a63c-aed9-4cf5-a766-dfca5abac2bb',
  amber: '55d920b0-5e8b-4f79-9ee9-91f868d9b421',
  'amber+strict': '939a9414-2ddd-4d32-a0cd-375ea402b003',
  red: 'e828b379-4e03-4974-9ac4-e53a884c97c1',
};

/** The STIX schemas accept only what RFC 1123 and RFC 3986 allow. Other values go in a note. */
const HOST_NAME = /^(?=.{1,253}$)(?:(?!-)[a-z\d-]{1,63}(?<!-)(?:\.(?=.)|$))+$/;
const URI = /^[a-z][a-z\d+.-]*:(?:[\w~:/?@!$&'()*+,;=.-]|%[\da-f]{2})+$/i;

function buildTlpMarking(tlp: Tlp): StixObject {
  return {
    type: 'marking-definition',
    spec_version: '2.1',
    id: `marking-definition--${TLP_UUIDS[tlp]}`,
    created: '2022-10-01T00:00:00.000Z',
    name: formatTlp(tlp),
    extensions: { [TLP_EXTENSION]: { extension_type: 'property-extension', tlp_2_0: tlp } },
  };
}

/** An observable's STIX type, identifying property, and that property's path in a pattern. */
function getStixMapping({ type, value }: Observable): [type: string, properties: object, path: string] | null {
  if (type === 'ip') return [value.includes(':') ? 'ipv6-addr' : 'ipv4-addr', { value }, 'value'];
  if (type === 'domain' && HOST_NAME.test(value)) return ['domain-name', { value }, 'value'];
  if (type === 'url' && URI.test(value)) return ['url', { value }, 'value'];
  if (type === 'sha256') return ['file', { hashes: { 'SHA-256': value } }, "hashes.'SHA-256'"];
  return type === 'user' ? ['user-account', { account_login: value }, 'account_login'] : null;
}

function buildObservableObjects(
  observable: Observable,
  record: CaseRecord,
  createObject: ObjectFactory,
  markingRefs: object,
): StixObject[] {
  const mapping = getStixMapping(observable);
  if (!mapping) return [];
  const [type, properties, path] = mapping;
  const { value, flows, first, last, verdicts } = observable;
  const id = `${type}--${createNameBasedUuid(OBSERVABLE_NAMESPACE, JSON.stringify(properties))}`;
  const objects: StixObject[] = [{ type, spec_version: '2.1', id, ...properties, ...markingRefs }];
  const [from, to] = [first, last].map((time) => (time === null ? undefined : formatIsoTime(time)));
  const observedData =
    from &&
    createObject('observed-data', id, {
      first_observed: from,
      last_observed: to,
      number_observed: flows,
      object_refs: [id],
    });
  if (observedData) objects.push(observedData);
  if (!observable.indicator) return objects;
  const isAnonymizer = verdicts.length > 0 && !verdicts.includes('attack');
  const indicator = createObject('indicator', id, {
    name: value,
    description: describeObservableContext(observable),
    indicator_types: [isAnonymizer ? 'anonymization' : 'anomalous-activity'],
    pattern: `[${type}:${path} = '${value.replace(/['\\]/g, '\\$&')}']`,
    pattern_type: 'stix',
    valid_from: from ?? formatIsoTime(record.createdAt),
  });
  const sighting = {
    sighting_of_ref: indicator.id,
    count: flows,
    first_seen: from,
    last_seen: last === first ? undefined : to,
  };
  return [
    ...objects,
    indicator,
    ...(observedData ? [createObject('sighting', id, { ...sighting, observed_data_refs: [observedData.id] })] : []),
  ];
}

export function buildStixBundle(record: CaseRecord, exportVersion: ExportVersion): object {
  const marking = buildTlpMarking(record.tlp);
  const markingRefs = { object_marking_refs: [marking.id] };
  const created = new Date(record.createdAt / 1000).toISOString();
  const modified = new Date(exportVersion.version).toISOString();
  const getObjectId = (type: string, key: string): string => `${type}--${exportVersion.getUuid(`${type} ${key}`)}`;
  const createObject: ObjectFactory = (type, key, properties) => {
    const object = {
      ...{
        type,
        spec_version: '2.1',
        id: getObjectId(type, key),
        created,
        modified,
        created_by_ref: getObjectId('identity', ''),
      },
      ...properties,
      ...markingRefs,
    };
    if (type === 'indicator' || type === 'sighting') exportVersion.trackObject(`${type} ${key}`, object);
    return object;
  };
  const observables = selectSharedObservables(record);
  const incident = createObject('incident', '', { name: record.title, description: record.summary || undefined });
  const techniques = record.techniques.flatMap((id) => {
    const reference = { source_name: 'mitre-attack', external_id: id, url: getTechniqueUrl(id) };
    const pattern = createObject('attack-pattern', id, {
      name: TECHNIQUES[id] ?? id,
      external_references: [reference],
    });
    return [
      pattern,
      createObject('relationship', id, {
        relationship_type: 'related-to',
        source_ref: incident.id,
        target_ref: pattern.id,
      }),
    ];
  });
  const unmappedLines = observables
    .filter((observable) => !getStixMapping(observable))
    .map((observable) => `${observable.type} ${observable.value}: ${describeObservableContext(observable)}`);
  const note = {
    abstract: 'Observables that STIX has no type for',
    content: unmappedLines.join('\n'),
    object_refs: [incident.id],
  };
  const contents = [
    incident,
    ...techniques,
    ...observables.flatMap((observable) => buildObservableObjects(observable, record, createObject, markingRefs)),
    ...(unmappedLines.length > 0 ? [createObject('note', '', note)] : []),
  ];
  const report = createObject('report', '', {
    name: record.title,
    description: record.summary || undefined,
    report_types: ['observed-data'],
    labels: [...record.tags, `severity:${record.severity}`, ...(record.outcome ? [`outcome:${record.outcome}`] : [])],
    published: modified,
    object_refs: contents.map(({ id }) => id),
  });
  const producer = createObject('identity', '', { name: 'Nightjar', identity_class: 'system' });
  const revocations = exportVersion.collectRevocations((object) => ({
    ...object,
    modified,
    revoked: true,
    // The observed data of a removed observable is no longer in the bundle.
    observed_data_refs: undefined,
  }));
  // A revoked object retains the marking that it was exported with.
  const markingIds = new Set([marking.id, ...revocations.flatMap((object) => object.object_marking_refs)]);
  const markings = TLPS.map(buildTlpMarking).filter(({ id }) => markingIds.has(id));
  const objects = [...markings, producer, report, ...contents, ...revocations];
  return { type: 'bundle', id: getObjectId('bundle', modified), objects };
}
