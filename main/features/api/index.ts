export {
  fileSchema,
  idSchema,
  idsSchema,
  networkSchema,
  parsingOptionsSchema,
  pathSchema,
  searchProcedure,
  searchSchema,
  taskSchema,
  timeZoneSchema,
} from './schemas.ts';
export { type Context, procedure, router } from './trpc.ts';
