import { Button, Stack, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { formatOutcome } from '../../../main/shared/api/cases.ts';
import { formatBytes, formatCount } from '../../../main/shared/format/format.ts';
import { client } from '../../bridge/api.ts';
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { Panel } from '../../components/Panel.tsx';
import { Time } from '../../components/Time.tsx';
import { VerdictChip } from '../../components/VerdictChip.tsx';
import type { CaseProps } from './case-view.ts';
import { Markdown } from './Markdown.tsx';
import { MarkdownEditor } from './MarkdownEditor.tsx';
import { Notes } from './Notes.tsx';
import { Tasks } from './Tasks.tsx';

function ScopeFacts({ caseView: { extent, services, hostCount } }: CaseProps): ReactNode {
  const verdicts = [...new Set(services.map(({ verdict }) => verdict))];
  const facts = {
    Verdicts:
      verdicts.length === 0 ? (
        'None flagged'
      ) : (
        <Stack component="span" direction="row" sx={{ gap: 0.5, flexWrap: 'wrap' }}>
          {verdicts.map((verdict) => (
            <VerdictChip key={verdict} verdict={verdict} />
          ))}
        </Stack>
      ),
    Hosts: formatCount(hostCount),
    Flows: formatCount(extent.flows),
    Bytes: formatBytes(extent.bytes),
    'First seen': <Time timeUs={extent.first} />,
    'Last seen': <Time timeUs={extent.last} />,
  };
  return <DescriptionList columnCount={6} items={facts} />;
}

export function Summary({ caseView }: CaseProps): ReactNode {
  const { id, summary, outcome, conclusion } = caseView;
  const [isEditing, setIsEditing] = useState(false);
  return (
    <>
      {!outcome && conclusion && (
        <Panel title="Conclusion before reopening">
          <Markdown caseView={caseView} text={conclusion} />
        </Panel>
      )}
      {outcome && (
        <Panel
          title={`Closed as ${formatOutcome(outcome)}`}
          subtitle={<Time timeUs={caseView.closedAt} precision="minute" />}
        >
          <Markdown caseView={caseView} text={conclusion ?? 'No conclusion was written.'} />
        </Panel>
      )}
      <Panel
        title="Summary"
        actions={
          !isEditing && (
            <Button aria-label="Edit the summary" onClick={() => setIsEditing(true)}>
              Edit
            </Button>
          )
        }
      >
        <Stack sx={{ gap: 1.5 }}>
          {isEditing ? (
            <MarkdownEditor
              caseView={caseView}
              label="Summary"
              draftName="summary"
              savedText={summary}
              submitLabel="Save"
              onSave={(text) => client.cases.update.mutate({ id, fields: { summary: text } })}
              onDone={() => setIsEditing(false)}
            />
          ) : summary ? (
            <Markdown caseView={caseView} text={summary} />
          ) : (
            <Typography color="textSecondary">
              Say in a few lines what happened, for whoever reads this next.
            </Typography>
          )}
          {caseView.extent.flows > 0 && <ScopeFacts caseView={caseView} />}
        </Stack>
      </Panel>
      <Tasks caseView={caseView} />
      <Notes caseView={caseView} />
    </>
  );
}
