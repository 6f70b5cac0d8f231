import DeleteIcon from '@mui/icons-material/DeleteOutlined';
import EditIcon from '@mui/icons-material/EditOutlined';
import { Checkbox, FormControlLabel, OutlinedInput, Stack, Typography } from '@mui/material';
import { type ReactNode, type SyntheticEvent, useState } from 'react';
import type { Task } from '../../../main/features/cases/case-record.ts';
import type { TaskChange } from '../../../main/features/cases/notes-and-tasks.ts';
import { client } from '../../bridge/api.ts';
import { TextDialog } from '../../components/forms/TextDialog.tsx';
import { Panel } from '../../components/Panel.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import type { CaseProps } from './case-view.ts';
import { RowButton } from './RowButton.tsx';

function TaskItem({ id, task }: { id: number; task: Task }): ReactNode {
  const perform = useUndoableAction();
  const [isEditing, setIsEditing] = useState(false);
  const isDone = task.doneAt !== null;
  const changeTask = (change: TaskChange): ReturnType<typeof client.cases.changeTask.mutate> =>
    client.cases.changeTask.mutate({ id, taskId: task.id, change });
  return (
    <Stack direction="row" sx={{ alignItems: 'center', '&:not(:hover, :focus-within) > button': { opacity: 0 } }}>
      <FormControlLabel
        control={<Checkbox checked={isDone} onChange={() => perform(changeTask(isDone ? 'reopen' : 'finish'))} />}
        label={task.title}
        sx={{
          flex: 1,
          overflowWrap: 'anywhere',
          ...(isDone && { color: 'text.secondary', textDecoration: 'line-through' }),
        }}
      />
      <Typography variant="caption" color="textSecondary" sx={{ mr: 0.5 }}>
        {isDone ? `Done by ${task.doneBy}` : task.assignee}
      </Typography>
      <RowButton title="Edit or assign the task" icon={EditIcon} onClick={() => setIsEditing(true)} />
      <RowButton title="Remove the task" icon={DeleteIcon} onClick={() => perform(changeTask('remove'))} />
      {isEditing && (
        <TextDialog
          title="Edit the task"
          fields={{ Task: task.title, Assignee: task.assignee ?? '' }}
          send={([title, assignee]) => changeTask({ title, assignee: assignee.trim() || null })}
          onClose={() => setIsEditing(false)}
        />
      )}
    </Stack>
  );
}

export function Tasks({ caseView: { id, tasks } }: CaseProps): ReactNode {
  const perform = useUndoableAction();
  const [title, setTitle] = useState('');

  async function addTask(event: SyntheticEvent): Promise<void> {
    event.preventDefault();
    if (!title.trim()) return;
    setTitle('');
    if (!(await perform(client.cases.addTask.mutate({ id, title })))) setTitle(title);
  }

  return (
    <Panel
      title="Tasks"
      subtitle={tasks.length > 0 && `${tasks.filter(({ doneAt }) => doneAt !== null).length} of ${tasks.length} done`}
    >
      {tasks.map((task) => (
        <TaskItem key={task.id} id={id} task={task} />
      ))}
      <form onSubmit={addTask} style={{ marginTop: tasks.length > 0 ? 6 : 0 }}>
        <OutlinedInput
          fullWidth
          placeholder="Add a task"
          inputProps={{ 'aria-label': 'Add a task' }}
          value={title}
          onChange={({ target }) => setTitle(target.value)}
        />
      </form>
    </Panel>
  );
}
