import { z } from 'zod';
import { TLPS } from '../../shared/api/cases.ts';
import { SEVERITIES } from '../../shared/flows/verdicts.ts';
import { decodeJson, defineRecord, encodeJson } from '../../shared/stored-schema.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { assertNameIsFree, type Database } from '../../storage/database.ts';
import { readTasks } from './case-details.ts';
import type { CaseFields } from './case-record.ts';
import { getCase } from './case-rows.ts';

export type CaseTemplate = Partial<Pick<CaseFields, 'severity' | 'tlp' | 'tags' | 'techniques'>> & {
  name: string;
  tasks: string[];
};

const templateSchema = defineRecord<CaseTemplate>({
  name: ['name', z.string()],
  severity: ['severity', z.enum(SEVERITIES).optional()],
  tlp: ['tlp', z.enum(TLPS).optional()],
  tags: ['tags', z.array(z.string()).optional()],
  techniques: ['techniques', z.array(z.string()).optional()],
  tasks: ['tasks', z.array(z.string())],
});

const IDENTIFY_OWNER_TASK = 'Find out which machine and user held the address at the time';

const BUILTIN_TEMPLATES: CaseTemplate[] = [
  {
    name: 'Anonymity network',
    tags: ['anonymiser'],
    tasks: [
      IDENTIFY_OWNER_TASK,
      'Check whether the use is approved, as for research or threat intelligence',
      'Find the process on the endpoint: a browser, or something that the user did not start',
      'Hunt for other hosts that reach the same peers',
      'Decide whether to block, and record why',
    ],
  },
  {
    name: 'Unapproved VPN or proxy',
    tags: ['policy'],
    tasks: [
      IDENTIFY_OWNER_TASK,
      'Check the gateway against those of the company, its suppliers and its customers',
      'Ask the user or their manager what it is for',
      'Sanction the gateway, or have the client removed',
    ],
  },
  {
    name: 'Suspected exfiltration',
    severity: 'high',
    tlp: 'amber+strict',
    tags: ['exfiltration'],
    techniques: ['T1048'],
    tasks: [
      'Save the packets, and attach them',
      IDENTIFY_OWNER_TASK,
      'Compare the bytes sent with what this host usually sends',
      'List the data that the host and its user can reach',
      'Contain the host',
      'Ask counsel whether anyone must be notified',
    ],
  },
  {
    name: 'Referral to HR',
    tlp: 'red',
    tags: ['hr'],
    tasks: [
      'Obtain written authority for the inquiry',
      'Confirm from a second source who was using the machine',
      'Rule out malware, a shared machine and approved use',
      'Have a second analyst review the findings',
    ],
  },
];

/** A saved template overrides a built-in one of the same name. */
export function listTemplates(db: Database): (CaseTemplate & { saved: boolean })[] {
  const rows = db.prepare<[], string>('SELECT template FROM case_templates ORDER BY name').pluck().all();
  const saved = rows.map((json) => ({ ...decodeJson(templateSchema, json), saved: true }));
  const builtIn = BUILTIN_TEMPLATES.filter(({ name }) => !saved.some((template) => template.name === name));
  return [...builtIn.map((template) => ({ ...template, saved: false })), ...saved];
}

export function getTemplate(db: Database, name: string): CaseTemplate {
  const templates = listTemplates(db);
  const match = templates.find((template) => template.name.toLowerCase() === name.toLowerCase());
  if (!match)
    throw new Error(`There is no template “${name}”. There are: ${templates.map((item) => item.name).join(', ')}`);
  return match;
}

/** Saves a case's severity, TLP, tags, techniques and tasks as a template. */
export function saveTemplate(db: Database, id: number, name: string, { replace = false } = {}): ActionResult<unknown> {
  if (!replace)
    assertNameIsFree(
      'template',
      name,
      listTemplates(db).map((template) => template.name),
    );
  const { severity, tlp, tags, techniques } = getCase(db, id);
  const template: CaseTemplate = {
    name,
    severity,
    tlp,
    tags,
    techniques,
    tasks: readTasks(db, id).map((item) => item.title),
  };
  const upsert = db.prepare(
    'INSERT INTO case_templates VALUES (?, ?) ON CONFLICT DO UPDATE SET template = excluded.template',
  );
  return runAuditedAction(db, { kind: 'templates.save', summary: `Saved the case template ${name}` }, () =>
    upsert.run(name, encodeJson(templateSchema, template)),
  );
}

export function removeTemplate(db: Database, name: string): ActionResult<unknown> {
  return runAuditedAction(db, { kind: 'templates.remove', summary: `Removed the case template ${name}` }, () =>
    db.prepare('DELETE FROM case_templates WHERE name = ?').run(name),
  );
}
