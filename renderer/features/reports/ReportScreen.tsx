import ReportIcon from '@mui/icons-material/DescriptionOutlined';
import { Box, Button, LinearProgress, Link, Stack } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { Link as RouterLink, useParams } from 'react-router';
import {
  getReportFileStem,
  REPORT_FORMATS,
  type ReportChoices as Choices,
  type ReportFormat,
  type ReportRequest,
} from '../../../main/shared/api/reports.ts';
import { api, client, createJobQueryOptions } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import { Page } from '../../components/Page.tsx';
import { useTimeRange } from '../../components/time-range.ts';
import { TimeRangePicker } from '../../components/TimeRangePicker.tsx';
import { useToastOnError } from '../../components/use-action.ts';
import { PseudonymKeyButton } from './PseudonymKey.tsx';
import { ReportChoices } from './ReportChoices.tsx';
import { ReportVersions } from './ReportVersions.tsx';

/** Shows the HTML that is printed, in which all text is escaped. A shadow root isolates its styles from the app's. */
function ReportPage({ html }: { html: string }): ReactNode {
  const hostElement = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const root = hostElement.current?.shadowRoot ?? hostElement.current?.attachShadow({ mode: 'open' });
    if (root) root.innerHTML = html;
  }, [html]);
  return (
    <Box role="document" aria-label="Preview" tabIndex={0} sx={{ flex: 1, overflow: 'auto' }}>
      <Box ref={hostElement} sx={{ p: 2 }} />
    </Box>
  );
}

const FORMATS = Object.keys(REPORT_FORMATS) as ReportFormat[];

function ReportError({ error }: { error: { message: string } }): ReactNode {
  return (
    <EmptyState icon={ReportIcon} title="The report cannot be made">
      {error.message}
    </EmptyState>
  );
}

/** The report on a case or, if the route has no case id, the summary of a period. */
export default function ReportScreen(): ReactNode {
  const { id } = useParams();
  const subject: ReportRequest['subject'] = id ? { caseId: Number(id) } : {};
  const { data, error } = useQuery(api.reports.choices.queryOptions(subject, { gcTime: 0 }));
  // Nothing can be previewed or saved before the stored choices are known.
  if (data) return <ReportEditor key={id} id={id} storedChoices={data} />;
  return <Page title="Report">{error && <ReportError error={error} />}</Page>;
}

function ReportEditor({ id, storedChoices }: { id?: string; storedChoices: Choices }): ReactNode {
  const [range, setRange] = useTimeRange();
  const [choices, setChoices] = useState(storedChoices);
  const [issuedId, setIssuedId] = useState<number>();
  const attempt = useToastOnError();
  const request: ReportRequest = { ...choices, subject: id ? { caseId: Number(id) } : range };
  const {
    data: preview,
    error,
    isFetching,
    isPlaceholderData,
  } = useQuery(
    createJobQueryOptions(api.reports.preview, { request, issuedId }, { placeholderData: keepPreviousData, gcTime: 0 }),
  );

  const { data: issuedReports } = useQuery(api.reports.issued.queryOptions(request.subject));
  const issuedReport = issuedReports?.find((report) => report.id === issuedId);

  function changeChoices(changed: Choices): void {
    setChoices(changed);
    void attempt(client.reports.saveChoices.mutate({ subject: request.subject, choices: changed }));
  }

  function saveReport(format: ReportFormat): void {
    const version = issuedReport ?? { template: choices.template, pseudonymised: choices.pseudonymise };
    const name = `${getReportFileStem(request.subject, { ...version, pseudonymised: Boolean(version.pseudonymised) })}.${format}`;
    void attempt(files.save(name, (path) => client.reports.save.mutate({ request, issuedId, format, path })));
  }

  return (
    <Page
      disablePadding
      title={id ? `Report on case ${id}` : 'Period summary'}
      subtitle={
        <Link component={RouterLink} to={id ? `/cases/${id}` : '/cases'}>
          {id ? 'Back to the case' : 'Back to the cases'}
        </Link>
      }
      actions={
        <>
          {!id && <TimeRangePicker value={range} onChange={setRange} />}
          <MenuButton
            options={FORMATS.map((format) => ({ label: REPORT_FORMATS[format], run: () => saveReport(format) }))}
          >
            Save as
          </MenuButton>
          <Button variant="contained" onClick={() => saveReport('pdf')}>
            Save PDF
          </Button>
        </>
      }
    >
      <Stack direction="row" sx={{ flex: 1, minHeight: 0 }}>
        <Stack
          sx={{
            width: 300,
            flexShrink: 0,
            gap: 1.5,
            p: 1.5,
            overflow: 'auto',
            borderRight: 1,
            borderColor: 'divider',
            '& > *': { flexShrink: 0 },
          }}
        >
          {/* An issued report is frozen, and these choices are the draft's. */}
          <Box inert={issuedId !== undefined} sx={{ '&[inert]': { opacity: 0.4 } }}>
            <ReportChoices choices={choices} preview={preview} onChange={changeChoices} />
          </Box>
          <ReportVersions
            request={request}
            draft={isPlaceholderData ? undefined : preview}
            selectedId={issuedId}
            onSelect={setIssuedId}
          />
          {!isPlaceholderData && preview?.issuedKey && (
            <PseudonymKeyButton label="Show this version’s key" pairs={preview.issuedKey} />
          )}
        </Stack>
        <Stack sx={{ flex: 1, minWidth: 0, bgcolor: 'background.frame' }}>
          <Box sx={{ height: 2, flexShrink: 0 }}>
            {isFetching && <LinearProgress aria-label="Making the report" sx={{ height: 2 }} />}
          </Box>
          {error ? <ReportError error={error} /> : <ReportPage html={preview?.html ?? ''} />}
        </Stack>
      </Stack>
    </Page>
  );
}
