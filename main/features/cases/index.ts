export {
  assertNotQuarantined,
  attachFiles,
  getAttachmentPath,
  insertAttachment,
  readImageDataUrl,
  removeAttachment,
  saveAttachment,
  storeAttachmentFile,
  verifyAttachmentFile,
} from './attachments.ts';
export { isOwnAddress, listKnownHolders, readContexts } from './attribution.ts';
export { getActorAndTime, getUnmergedCase, insertCase } from './case-actions.ts';
export { readAttachments, readCase, readCaseOutline } from './case-details.ts';
export type {
  Attachment,
  Case,
  CaseOutline,
  CaseRecord,
  CitedFlow,
  CitedHost,
  CitedModel,
  CitedSource,
  Extent,
  Observable,
} from './case-record.ts';
export { getCase, MERGED_CASE_IDS } from './case-rows.ts';
export { type CaseDestination, insertCitation, resolveOpenCase } from './citations.ts';
export { createSnapshotInserter, type FlowSnapshot } from './flow-snapshots.ts';
export { insertNote, insertTask } from './notes-and-tasks.ts';
export { upsertObservable } from './observable-actions.ts';
export { readObservableAnnotations } from './observables.ts';
export { fieldsSchema, markdownSchema, newCaseSchema, observableSchema } from './schemas.ts';
export {
  citedAlertSchema,
  citedModelSchema,
  hostSchema,
  pastEventsSchema,
  scoringSchema,
  sha256Schema,
  sourcesSchema,
  timeSchema,
} from './stored-schemas.ts';
