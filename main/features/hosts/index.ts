export { describeHost, type HostDescription } from './describe-host.ts';
export type { StoredAssignment } from './repository.ts';
