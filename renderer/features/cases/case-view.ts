import type { Outputs } from '../../bridge/api.ts';

export type CaseView = Outputs['cases']['get'];

export interface CaseProps {
  caseView: CaseView;
}
