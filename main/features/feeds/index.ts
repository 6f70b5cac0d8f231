export { listFeedCaptures } from './capture-files.ts';
