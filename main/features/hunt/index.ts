export { type SearchRange, type SearchSummary, summarizeSubset, SUMMARY_FIELDS } from './summary.ts';
