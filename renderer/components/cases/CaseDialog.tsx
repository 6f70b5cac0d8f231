import { Alert, Box, Button, FormControlLabel, Radio, RadioGroup, TextField, Typography } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import type { NewCase } from '../../../main/features/cases/case-actions.ts';
import type { CaseDestination } from '../../../main/features/cases/citations.ts';
import { api, client } from '../../bridge/api.ts';
import { FormDialog } from '../forms/FormDialog.tsx';
import { OptionalSelectField } from '../forms/OptionalSelectField.tsx';
import { SegmentedControl } from '../forms/SegmentedControl.tsx';
import { createErrorToast, useToast } from '../toasts.tsx';
import { createCaseLink } from './case-badges.tsx';

const DESTINATION_KINDS = ['new-case', 'existing-case'] as const;
const MAX_LISTED_CASES = 50;

export interface CaseRequest {
  title: string;
  submitLabel: string;
  /** One sentence that describes the effect. */
  description?: string;
  suggestedTitle?: string;
  /** If this host is in an active case, the dialog suggests that case. */
  address?: string | null;
  fixedKind?: (typeof DESTINATION_KINDS)[number];
  excludedCaseId?: number;
  /** If true, navigates to the case afterwards. Otherwise the toast links to it. */
  opensCase?: boolean;
  /** The result is the case's id. */
  send: (destination: CaseDestination) => Promise<{ actionId: number; summary: string; result: number }>;
}

function NewCaseFields({ fields, onChange }: { fields: NewCase; onChange: (fields: NewCase) => void }): ReactNode {
  const templates = useQuery(api.cases.templates.queryOptions()).data ?? [];
  const tasks = templates.find(({ name }) => name === fields.template)?.tasks;
  return (
    <>
      <TextField
        autoFocus
        label="Title"
        value={fields.title}
        onFocus={({ target }) => target.select()}
        onChange={({ target }) => onChange({ ...fields, title: target.value })}
      />
      <OptionalSelectField
        label="Template"
        emptyLabel="None"
        options={Object.fromEntries(templates.map(({ name }) => [name, name]))}
        value={fields.template}
        onChange={(template) => onChange({ ...fields, template })}
      />
      {tasks && (
        <Typography component="ul" variant="body2" color="textSecondary" sx={{ pl: 2.5 }}>
          {tasks.map((task, index) => (
            <li key={index}>{task}</li>
          ))}
        </Typography>
      )}
    </>
  );
}

function ExistingCasePicker({
  excludedCaseId,
  selectedId,
  onSelect,
}: {
  excludedCaseId?: number;
  selectedId?: number;
  onSelect: (id?: number) => void;
}): ReactNode {
  const [text, setText] = useState('');
  const { data } = useQuery(
    api.cases.list.queryOptions({ status: 'active', text }, { placeholderData: keepPreviousData }),
  );
  const listedCases = data?.filter(({ id }) => id !== excludedCaseId).slice(0, MAX_LISTED_CASES);
  return (
    <>
      <TextField
        autoFocus
        label="Find a case"
        value={text}
        onChange={({ target }) => [setText(target.value), onSelect()]}
      />
      <RadioGroup
        aria-label="Cases"
        value={selectedId ?? ''}
        onChange={(_, id) => onSelect(Number(id))}
        sx={{ maxHeight: 240, overflow: 'auto', flexWrap: 'nowrap', pl: 0.5 }}
      >
        {listedCases?.map(({ id, title }) => (
          <FormControlLabel key={id} value={id} control={<Radio />} label={`#${id} ${title}`} />
        ))}
      </RadioGroup>
      {listedCases?.length === 0 && (
        <Typography color="textSecondary">No case that is still open {text ? 'matches' : 'can take it'}.</Typography>
      )}
    </>
  );
}

/** Prompts for a destination case, sends the request, and shows a toast with Undo. */
export function CaseDialog({ request, onClose }: { request: CaseRequest; onClose: () => void }): ReactNode {
  const { address, fixedKind, excludedCaseId } = request;
  const showToast = useToast();
  const navigate = useNavigate();
  const [kind, setKind] = useState(fixedKind ?? DESTINATION_KINDS[0]);
  const [fields, setFields] = useState<NewCase>({ title: request.suggestedTitle ?? '' });
  const [selectedId, setSelectedId] = useState<number>();
  const [errorMessage, setErrorMessage] = useState<string>();
  const hostCase = useQuery(
    api.cases.list.queryOptions({ status: 'active', address: address ?? '' }, { enabled: !!address }),
  ).data?.at(0);
  const destination = kind === 'existing-case' ? selectedId : fields.title.trim() ? fields : undefined;

  async function submitRequest(): Promise<boolean> {
    if (destination === undefined) return false;
    try {
      const { actionId, summary, result } = await request.send(destination);
      const openCase = (): void => void navigate(createCaseLink(result));
      showToast({
        message: summary,
        undo: () => client.history.undo.mutate({ actionId }),
        link: request.opensCase ? undefined : { title: 'Open case', open: openCase },
      });
      if (request.opensCase) openCase();
      return true;
    } catch (error) {
      setErrorMessage(createErrorToast(error).message);
      return false;
    }
  }

  return (
    <FormDialog
      title={request.title}
      submitLabel={request.submitLabel}
      disabled={destination === undefined}
      onSubmit={submitRequest}
      onClose={onClose}
    >
      {request.description && (
        <Typography color="textSecondary" sx={{ overflowWrap: 'anywhere' }}>
          {request.description}
        </Typography>
      )}
      {!fixedKind && (
        <Box>
          <SegmentedControl label="Where to" options={DESTINATION_KINDS} value={kind} onChange={setKind} />
        </Box>
      )}
      {kind === 'new-case' && hostCase && (
        <Alert
          severity="info"
          role="note"
          action={<Button onClick={() => [setKind('existing-case'), setSelectedId(hostCase.id)]}>Use it</Button>}
        >
          {address} is already in case {hostCase.id}, “{hostCase.title}”.
        </Alert>
      )}
      {kind === 'new-case' ? (
        <NewCaseFields fields={fields} onChange={setFields} />
      ) : (
        <ExistingCasePicker excludedCaseId={excludedCaseId} selectedId={selectedId} onSelect={setSelectedId} />
      )}
      {errorMessage && <Alert severity="error">{errorMessage}</Alert>}
    </FormDialog>
  );
}
