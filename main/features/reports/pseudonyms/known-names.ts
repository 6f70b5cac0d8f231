import type { ObservableType } from '../../../shared/api/cases.ts';
import type { Database } from '../../../storage/database.ts';
import { type CaseOutline, listKnownHolders } from '../../cases/index.ts';
import type { KnownName, NameKind } from './name-forms.ts';
import { listRetainedNames } from './retained-names.ts';

type CaseWithSensors = CaseOutline & { flows?: { sensor: string | null }[] };

export const OBSERVABLE_KINDS: Partial<Record<string, NameKind>> = {
  ip: 'Address',
  domain: 'Server',
  url: 'Link',
  user: 'User',
  other: 'Value',
} satisfies Partial<Record<ObservableType, NameKind>>;

/** A note may name any machine, person or file that the workspace knows, and not only the case's own. */
const WORKSPACE_NAMES: [NameKind, sql: string][] = [
  ['User', 'SELECT DISTINCT user FROM assignments'],
  ['Machine', 'SELECT DISTINCT name FROM assignments'],
  ['Analyst', 'SELECT DISTINCT analyst FROM audit'],
  ['File', 'SELECT name FROM sources UNION SELECT name FROM host_files UNION SELECT name FROM case_attachments'],
  // An attachment or an observable that was removed, or whose adding was undone, is still named in the history.
  ...Object.entries(OBSERVABLE_KINDS).map(([type, kind = 'Value']): [NameKind, string] => [
    kind,
    `SELECT DISTINCT value ->> '$.after.value' FROM audit, json_each(changes)
     WHERE kind = 'cases.observe' AND value ->> '$.after.type' = '${type}'`,
  ]),
  ['File', `SELECT DISTINCT value ->> '$.after.name' FROM audit, json_each(changes) WHERE kind = 'cases.attach'`],
  [
    'Analyst',
    `SELECT DISTINCT value ->> '$.after.assignee' FROM audit, json_each(changes) WHERE kind GLOB 'cases.[cu]*'`,
  ],
];

function toKnownNames(kind: NameKind, texts: (string | null | undefined)[]): KnownName[] {
  return texts.flatMap((text) => (text ? { kind, text } : []));
}

function listCaseNames(db: Database, outline: CaseWithSensors): KnownName[] {
  const holders = [...outline.hosts.flatMap((host) => host.holders), ...listKnownHolders(db, outline.id)];
  const files = [
    ...outline.sources,
    ...outline.attachments,
    ...outline.sources.flatMap(({ relatedLogs }) => relatedLogs),
  ];
  return [
    ...outline.hosts.flatMap(({ role, address }) => toKnownNames(role === 'host' ? 'Host' : 'Address', [address])),
    ...holders.flatMap(({ user, name, source }) => [
      ...toKnownNames('User', [user]),
      ...toKnownNames('Machine', [name]),
      ...toKnownNames('File', [source]),
    ]),
    ...outline.observables.flatMap(({ type, value }) => {
      const kind = OBSERVABLE_KINDS[type];
      return kind ? toKnownNames(kind, [value]) : [];
    }),
    ...toKnownNames(
      'File',
      [...files, ...outline.scorings.flatMap(({ relayLists }) => relayLists)].map(({ name }) => name),
    ),
    ...toKnownNames(
      'File',
      outline.scorings.flatMap(({ models }) => models.map(({ trainedOn }) => trainedOn)),
    ),
    ...toKnownNames('Sensor', [...new Set(outline.flows?.map(({ sensor }) => sensor))]),
    ...toKnownNames('Analyst', [
      outline.createdBy,
      outline.assignee,
      ...outline.tasks.flatMap(({ assignee, doneBy }) => [assignee, doneBy]),
      ...outline.notes.map(({ author }) => author),
      ...outline.history.map(({ analyst }) => analyst),
    ]),
  ];
}

/** The names of `cases` first, then all others that the workspace knows. */
export function listKnownNames(db: Database, cases: CaseWithSensors[]): KnownName[] {
  const workspaceNames = WORKSPACE_NAMES.flatMap(([kind, sql]) =>
    toKnownNames(kind, db.prepare<[], string | null>(sql).pluck().all()),
  );
  return [...cases.flatMap((outline) => listCaseNames(db, outline)), ...workspaceNames, ...listRetainedNames(db)];
}
