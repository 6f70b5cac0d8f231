import { z } from 'zod';
import { REPORT_FORMATS, type ReportFormat } from '../../shared/api/reports.ts';
import { pathSchema, procedure, router, timeZoneSchema } from '../api/index.ts';
import { choicesSchema, readReportChoices, writeReportChoices } from './choices.ts';
import { listIssuedReports, signOffReport } from './issued-reports.ts';
import { issueReportJob, previewReportJob, saveReportJob } from './jobs.ts';
import { savePdf } from './save.ts';

const subjectSchema = z.union([
  z.object({ caseId: z.int() }),
  z.strictObject({ from: z.number().optional(), to: z.number().optional() }),
]);
const requestSchema = choicesSchema.extend({ subject: subjectSchema, timeZone: timeZoneSchema.optional() });
const versionSchema = z.object({ request: requestSchema, issuedId: z.int().optional() });
const digestSchema = z.hash('sha256');

/** The job's process stays loaded, so that the preview updates quickly. */
const JOB_OPTIONS = { queue: 'report', keepProcess: true };

export const reportsRouter = router({
  choices: procedure.input(subjectSchema).query(({ ctx, input }) => readReportChoices(ctx.workspace.db, input)),
  saveChoices: procedure
    .input(z.object({ subject: subjectSchema, choices: choicesSchema }))
    .mutation(({ ctx, input }) => writeReportChoices(ctx.workspace.db, input.subject, input.choices)),
  preview: procedure
    .input(versionSchema)
    .mutation(
      ({ ctx, input }) =>
        ctx.jobs.start(previewReportJob, { workspace: ctx.workspace.directory, ...input }, JOB_OPTIONS).result,
    ),
  save: procedure
    .input(versionSchema.extend({ format: z.enum(Object.keys(REPORT_FORMATS) as ReportFormat[]), path: pathSchema }))
    .mutation(async ({ ctx: { jobs, workspace, platform }, input }) => {
      const title = `Save the report as ${REPORT_FORMATS[input.format]}`;
      await jobs.start(
        saveReportJob,
        { workspace: workspace.directory, ...input },
        { ...JOB_OPTIONS, title, onResult: (printRequest) => savePdf(platform, printRequest, input.path) },
      ).result;
    }),
  signOff: procedure
    .input(
      z.object({
        subject: subjectSchema,
        digest: digestSchema,
        reviewer: z.string().trim().min(1, 'Give the reviewer’s name').max(200),
      }),
    )
    .mutation(({ ctx, input }) => signOffReport(ctx.workspace.db, input.subject, input.digest, input.reviewer)),
  issue: procedure
    .input(z.object({ request: requestSchema, digest: digestSchema }))
    .mutation(
      ({ ctx, input }) =>
        ctx.jobs.start(issueReportJob, { workspace: ctx.workspace.directory, ...input }, JOB_OPTIONS).result,
    ),
  issued: procedure.input(subjectSchema).query(({ ctx, input }) => listIssuedReports(ctx.workspace.db, input)),
});
