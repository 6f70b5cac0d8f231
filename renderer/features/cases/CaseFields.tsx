import AddIcon from '@mui/icons-material/Add';
import { Autocomplete, Box, Chip, Stack, TextField, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { CaseFields as Fields } from '../../../main/features/cases/case-record.ts';
import { CASE_STATUSES, formatTlp, OUTCOME_TITLES, TLPS } from '../../../main/shared/api/cases.ts';
import { getTechniqueTitle, suggestTechniques, TECHNIQUES } from '../../../main/shared/flows/attack.ts';
import { SEVERITIES } from '../../../main/shared/flows/verdicts.ts';
import { formatCount, toTitle } from '../../../main/shared/format/format.ts';
import { api, client } from '../../bridge/api.ts';
import { CaseLink } from '../../components/cases/case-badges.tsx';
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { SelectField } from '../../components/forms/SelectField.tsx';
import { Mono } from '../../components/Mono.tsx';
import { SeverityIndicator } from '../../components/SeverityIndicator.tsx';
import { Time } from '../../components/Time.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import type { CaseProps } from './case-view.ts';

const MAX_RELATED_CASES = 20;
const MAX_SHARED_VALUES = 2;

interface LevelSelectProps<Value> {
  label: string;
  levels: readonly Value[];
  value: Value;
  renderLevel: (level: Value) => ReactNode;
  onChange: (level: Value) => void;
}

function LevelSelect<Value extends string>({
  label,
  levels,
  value,
  renderLevel,
  onChange,
}: LevelSelectProps<Value>): ReactNode {
  return (
    <SelectField
      label={label}
      fullWidth
      options={levels.map((level) => [level, renderLevel(level)])}
      value={value}
      disabled={levels.length === 1}
      onChange={onChange}
    />
  );
}

function formatTechnique(id: string): string {
  return `${id} ${TECHNIQUES[id] ?? ''}`.trim();
}

function TechniquesField({ caseView, onChange }: CaseProps & { onChange: (ids: string[]) => void }): ReactNode {
  const { techniques } = caseView;
  const suggested = suggestTechniques(caseView.services).filter((id) => !techniques.includes(id));
  return (
    <div>
      <Autocomplete
        multiple
        freeSolo
        disableClearable
        filterSelectedOptions
        options={Object.keys(TECHNIQUES)}
        getOptionLabel={formatTechnique}
        value={techniques}
        onChange={(_, ids) => onChange(ids)}
        renderInput={(input) => <TextField {...input} label="ATT&CK techniques" />}
      />
      {suggested.length > 0 && (
        <Box
          role="group"
          aria-label="Suggested techniques"
          sx={{ display: 'flex', flexWrap: 'wrap', gap: 0.5, mt: 0.75 }}
        >
          <Typography variant="caption" color="textSecondary" sx={{ width: '100%' }}>
            Suggested by the verdicts, if the use is hostile
          </Typography>
          {suggested.map((id) => (
            <Chip
              key={id}
              variant="outlined"
              icon={<AddIcon />}
              label={formatTechnique(id)}
              title={getTechniqueTitle(id)}
              onClick={() => onChange([...techniques, id])}
            />
          ))}
        </Box>
      )}
    </div>
  );
}

function RelatedCases({ caseView: { related } }: CaseProps): ReactNode {
  return (
    <Stack
      component="section"
      aria-label="Related cases"
      sx={{ gap: 0.75, pt: 1.5, borderTop: 1, borderColor: 'divider' }}
    >
      <Typography variant="h3" component="h2">
        Related cases
      </Typography>
      {related.length === 0 && (
        <Typography variant="body2" color="textSecondary">
          No other case shares an observable.
        </Typography>
      )}
      {related.slice(0, MAX_RELATED_CASES).map(({ shared, status, outcome, ...other }) => (
        <Typography key={other.id} variant="body2" component="div">
          <CaseLink {...other} />
          <Typography variant="caption" component="div" color="textSecondary" sx={{ overflowWrap: 'anywhere' }}>
            {outcome ? OUTCOME_TITLES[outcome] : toTitle(status)} ·{' '}
            <Mono>{shared.slice(0, MAX_SHARED_VALUES).join(', ')}</Mono>
            {shared.length > MAX_SHARED_VALUES && ` and ${formatCount(shared.length - MAX_SHARED_VALUES)} more`}
          </Typography>
        </Typography>
      ))}
    </Stack>
  );
}

export function CaseFields({ caseView }: CaseProps): ReactNode {
  const perform = useUndoableAction();
  const currentAnalyst = useQuery(api.settings.get.queryOptions()).data?.analyst;
  const updateFields = (fields: Partial<Fields>): void =>
    void perform(client.cases.update.mutate({ id: caseView.id, fields }));
  const statuses = CASE_STATUSES.filter((status) => (status === 'closed') === (caseView.status === 'closed'));
  const analysts = new Set([
    ...(currentAnalyst ? [currentAnalyst] : []),
    ...caseView.history.map(({ analyst }) => analyst),
  ]);
  return (
    <Stack
      component="aside"
      aria-label="Case fields"
      sx={{
        width: { xs: 296, xl: 360 },
        flexShrink: 0,
        gap: 1.5,
        p: 1.5,
        overflow: 'auto',
        borderLeft: 1,
        borderColor: 'divider',
        bgcolor: 'background.paper',
      }}
    >
      <Stack direction="row" sx={{ gap: 1 }}>
        <LevelSelect
          label="Status"
          levels={statuses}
          value={caseView.status}
          renderLevel={toTitle}
          onChange={(status) => updateFields({ status })}
        />
        <LevelSelect
          label="Severity"
          levels={SEVERITIES}
          value={caseView.severity}
          renderLevel={(level) => <SeverityIndicator severity={level} />}
          onChange={(severity) => updateFields({ severity })}
        />
      </Stack>
      <Autocomplete
        freeSolo
        autoSelect
        options={[...analysts]}
        value={caseView.assignee}
        onChange={(_, name) =>
          (name?.trim() || null) !== caseView.assignee && updateFields({ assignee: name?.trim() || null })
        }
        renderInput={(input) => <TextField {...input} label="Assignee" placeholder="Nobody" />}
      />
      <LevelSelect
        label="Sharing"
        levels={TLPS}
        value={caseView.tlp}
        renderLevel={formatTlp}
        onChange={(tlp) => updateFields({ tlp })}
      />
      <Autocomplete<string, true, true, true>
        multiple
        freeSolo
        autoSelect
        disableClearable
        options={[]}
        value={caseView.tags}
        onChange={(_, tags) => updateFields({ tags })}
        renderInput={(input) => <TextField {...input} label="Tags" />}
      />
      <TechniquesField caseView={caseView} onChange={(techniques) => updateFields({ techniques })} />
      <DescriptionList
        items={{ Opened: <Time timeUs={caseView.createdAt} precision="minute" />, By: caseView.createdBy }}
      />
      <RelatedCases caseView={caseView} />
    </Stack>
  );
}
