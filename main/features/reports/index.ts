export { getSubjectKey, readReportChoices, storedChoicesSchema, writeReportChoices } from './choices.ts';
export { getIssuedReportPath, listIssuedReports, readIssuedKey, storeReportFile } from './issued-reports.ts';
export { appendPseudonymKey, readPseudonymKey } from './pseudonyms/key-store.ts';
export { listKnownNames } from './pseudonyms/known-names.ts';
export { type KnownName, NAME_KINDS } from './pseudonyms/name-forms.ts';
export { findMentionedNames, retainNames } from './pseudonyms/retained-names.ts';
