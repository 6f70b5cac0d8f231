import { z } from 'zod';
import { getResourcePath } from '../../platform/paths.ts';
import { procedure, router } from '../api/index.ts';
import { readOverview } from './overview.ts';

const request = z.object({
  from: z.number().optional(),
  to: z.number().optional(),
  splitBy: z.enum(['verdict', 'category']),
  measure: z.enum(['flows', 'bytes']),
});

export const overviewRouter = router({
  get: procedure.input(request).query(({ ctx, input }) => readOverview(ctx.workspace, input)),
  samplePath: procedure.query(() => getResourcePath('sample/office.pcap.gz')),
});
