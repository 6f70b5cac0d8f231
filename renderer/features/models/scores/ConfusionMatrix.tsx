import { alpha, TableContainer, useTheme } from '@mui/material';
import type { ReactNode } from 'react';
import type { Scores } from '../../../../main/ml/evaluation/scores.ts';
import { formatCount } from '../../../../main/shared/format/format.ts';
import { Panel } from '../../../components/Panel.tsx';
import { formatMetricPercent } from '../metric-format.ts';

const MAX_CLASSES = 30;
/** A higher opacity would make the counts hard to read. */
const MAX_TINT_OPACITY = 0.45;

const MATRIX_STYLE = {
  table: { typography: 'body2', borderSpacing: 2 },
  'th, td': { height: 28, px: 0.75, borderRadius: '3px' },
  th: { typography: 'caption', color: 'text.secondary', maxWidth: 140, overflow: 'hidden', textOverflow: 'ellipsis' },
  'tbody th': { textAlign: 'right', whiteSpace: 'nowrap' },
  td: { textAlign: 'center', width: 96 },
};

export function ConfusionMatrix({ scores: { classes, confusion } }: { scores: Scores }): ReactNode {
  const { palette } = useTheme();
  const largest = [...classes.keys()].sort((a, b) => classes[b].rowCount - classes[a].rowCount).slice(0, MAX_CLASSES);
  const shownClasses = largest.toSorted((a, b) => a - b);
  const truncationNote =
    shownClasses.length < classes.length ? ` The ${shownClasses.length} largest classes are shown.` : '';

  function renderCell(actual: number, predicted: number): ReactNode {
    const count = confusion[actual][predicted];
    const fraction = count / Math.max(1, classes[actual].rowCount);
    const tint = alpha(
      palette[actual === predicted ? 'primary' : 'error'].main,
      MAX_TINT_OPACITY * Math.sqrt(fraction),
    );
    return (
      <td
        key={predicted}
        title={`${formatMetricPercent(fraction)} of ${classes[actual].name} was predicted as ${classes[predicted].name}`}
        style={count === 0 ? { color: palette.text.secondary } : { background: tint }}
      >
        {formatCount(count)}
      </td>
    );
  }

  return (
    <Panel
      title="Confusion matrix"
      subtitle={`A row for each true class, a column for each prediction.${truncationNote}`}
    >
      <TableContainer tabIndex={0} sx={MATRIX_STYLE}>
        <table>
          <thead>
            <tr>
              <td />
              {shownClasses.map((predicted) => (
                <th key={predicted} scope="col">
                  {classes[predicted].name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shownClasses.map((actual) => (
              <tr key={actual}>
                <th scope="row">{classes[actual].name}</th>
                {shownClasses.map((predicted) => renderCell(actual, predicted))}
              </tr>
            ))}
          </tbody>
        </table>
      </TableContainer>
    </Panel>
  );
}
