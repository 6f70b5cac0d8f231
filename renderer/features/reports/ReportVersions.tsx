import { Button, List, ListItemButton, ListItemText, Stack, TextField, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { ReportRequest } from '../../../main/shared/api/reports.ts';
import { api, client } from '../../bridge/api.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { Panel } from '../../components/Panel.tsx';
import { useTimeFormatter } from '../../components/Time.tsx';
import { useToastOnError } from '../../components/use-action.ts';
import { type ReportPreview, TEMPLATES } from './ReportChoices.tsx';

interface DialogProps {
  request: ReportRequest;
  draft: ReportPreview;
  onClose: () => void;
}

function SignOffDialog({ request: { subject }, draft: { digest }, onClose }: DialogProps): ReactNode {
  const [reviewer, setReviewer] = useState('');
  const attempt = useToastOnError();
  const submit = (): Promise<boolean> => attempt(client.reports.signOff.mutate({ subject, digest, reviewer }));
  return (
    <FormDialog
      title="Sign off this report"
      submitLabel="Sign off"
      disabled={!reviewer.trim()}
      onSubmit={submit}
      onClose={onClose}
    >
      <Typography color="textSecondary">
        The sign-off holds for the report exactly as it is shown. If the case or the contents change, it needs a new
        one.
      </Typography>
      <TextField
        autoFocus
        label="Reviewer’s name"
        value={reviewer}
        onChange={({ target }) => setReviewer(target.value)}
      />
    </FormDialog>
  );
}

function IssueDialog({
  request,
  draft,
  onIssued,
  onClose,
}: DialogProps & { onIssued: (id: number) => void }): ReactNode {
  const attempt = useToastOnError();
  const submit = (): Promise<boolean> =>
    attempt(client.reports.issue.mutate({ request, digest: draft.digest }).then(({ result }) => onIssued(result)));
  return (
    <FormDialog title="Issue this report" submitLabel="Issue" onSubmit={submit} onClose={onClose}>
      <Typography color="textSecondary">
        It is frozen with its hash, and stays as it is whatever happens to the case. This cannot be undone.
      </Typography>
      <Typography>
        {draft.reviewer ? `Signed off by ${draft.reviewer}.` : 'Nobody has signed it off, and it will say so.'}
      </Typography>
    </FormDialog>
  );
}

interface ReportVersionsProps {
  request: ReportRequest;
  draft?: ReportPreview;
  /** The id of the displayed issued report. Undefined for the draft. */
  selectedId?: number;
  onSelect: (issuedId?: number) => void;
}

/** The draft, and the reports that were issued. */
export function ReportVersions({ request, draft, selectedId, onSelect }: ReportVersionsProps): ReactNode {
  const { data: issuedReports = [] } = useQuery(api.reports.issued.queryOptions(request.subject));
  // A dialog retains the draft that it was opened with, because that is the one the analyst read.
  const [pendingDialog, setPendingDialog] = useState<{ step: 'sign' | 'issue'; draft: ReportPreview }>();
  const timeFormatter = useTimeFormatter();
  const dialogProps = pendingDialog && {
    request,
    draft: pendingDialog.draft,
    onClose: () => setPendingDialog(undefined),
  };
  const disabled = !draft || selectedId !== undefined;
  return (
    <Panel
      title="Versions"
      disablePadding
      actions={
        <Stack direction="row" sx={{ gap: 1 }}>
          <Button disabled={disabled} onClick={() => draft && setPendingDialog({ step: 'sign', draft })}>
            Sign off…
          </Button>
          <Button disabled={disabled} onClick={() => draft && setPendingDialog({ step: 'issue', draft })}>
            Issue…
          </Button>
        </Stack>
      }
    >
      <List component="div" dense disablePadding>
        <ListItemButton selected={selectedId === undefined} onClick={() => onSelect()}>
          <ListItemText
            primary="Draft"
            secondary={draft?.reviewer ? `Signed off by ${draft.reviewer}` : 'Not signed off'}
          />
        </ListItemButton>
        {issuedReports.map(({ id, issuedAt, template, pseudonymised, sha256 }) => (
          <ListItemButton key={id} selected={selectedId === id} onClick={() => onSelect(id)}>
            <ListItemText
              primary={`Issued ${timeFormatter.format(issuedAt, 'minute')}`}
              secondary={`${TEMPLATES[template].title}${pseudonymised ? ', pseudonymised' : ''} · ${sha256.slice(0, 12)}`}
            />
          </ListItemButton>
        ))}
      </List>
      {dialogProps &&
        (pendingDialog.step === 'sign' ? (
          <SignOffDialog {...dialogProps} />
        ) : (
          <IssueDialog {...dialogProps} onIssued={onSelect} />
        ))}
    </Panel>
  );
}
