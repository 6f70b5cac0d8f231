export { listMappings } from './mappings-repository.ts';
export { describeFile } from './source-file.ts';
