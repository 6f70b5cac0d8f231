import { Option } from 'commander';
import { getDefaultWorkspaceDirectory } from '../../../platform/paths.ts';

export function createWorkspaceOption(): Option {
  return new Option('--workspace <dir>', 'the workspace')
    .env('NIGHTJAR_WORKSPACE')
    .default(getDefaultWorkspaceDirectory());
}
