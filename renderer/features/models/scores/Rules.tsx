import { Table, TableBody, TableCell, TableContainer, TableRow, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { ReadableRule } from '../../../../main/ml/learner.ts';
import { pluralize } from '../../../../main/shared/format/format.ts';
import { OptionalSelectField } from '../../../components/forms/OptionalSelectField.tsx';
import { Panel } from '../../../components/Panel.tsx';
import { TableHeader } from '../../../components/TableHeader.tsx';
import { formatMetricPercent } from '../metric-format.ts';

const METRIC_TITLES = ['Share of rows', 'Of that class'];

function Conditions({ conditions }: Pick<ReadableRule, 'conditions'>): ReactNode {
  if (conditions.length === 0) return 'Always';
  return conditions.map((condition, index) => (
    <div key={index}>
      {index > 0 && (
        <Typography component="span" variant="inherit" color="textSecondary">
          and{' '}
        </Typography>
      )}
      {condition}
    </div>
  ));
}

export function Rules({ rules }: { rules: ReadableRule[] }): ReactNode {
  const [classFilter, setClassFilter] = useState<string>();
  const shownRules = rules.filter(({ conclusion }) => classFilter === undefined || conclusion === classFilter);
  const options = Object.fromEntries(rules.map(({ conclusion }) => [conclusion, conclusion]));
  return (
    <Panel
      title="Rules"
      subtitle={`${pluralize(shownRules.length, 'fuzzy rule')}, the most used first. A bound is where its condition is half true.`}
      actions={
        <OptionalSelectField
          hideLabel
          label="Class"
          emptyLabel="Every class"
          options={options}
          value={classFilter}
          onChange={setClassFilter}
        />
      }
      disablePadding
    >
      <TableContainer tabIndex={0} sx={{ maxHeight: 460, td: { verticalAlign: 'top', overflowWrap: 'anywhere' } }}>
        <Table stickyHeader>
          <TableHeader titles={['If', 'Then usually', ...METRIC_TITLES]} numericTitles={METRIC_TITLES} />
          <TableBody>
            {shownRules.map(({ conditions, conclusion, support, confidence }, index) => (
              <TableRow key={index}>
                <TableCell>
                  <Conditions conditions={conditions} />
                </TableCell>
                <TableCell sx={{ fontWeight: 600 }}>{conclusion}</TableCell>
                <TableCell align="right">{formatMetricPercent(support)}</TableCell>
                <TableCell align="right">{formatMetricPercent(confidence)}</TableCell>
              </TableRow>
            ))}
          </TableBody>
        </Table>
      </TableContainer>
    </Panel>
  );
}
