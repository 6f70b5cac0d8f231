import { Button } from '@mui/material';
import type { ReactNode } from 'react';
import { files } from '../../../bridge/host.ts';
import { useToastOnError } from '../../../components/use-action.ts';

export function FileButton({
  title,
  path,
  onChange,
}: {
  title: string;
  path?: string;
  onChange: (path?: string) => void;
}): ReactNode {
  const attempt = useToastOnError();
  return (
    <Button
      onClick={() => attempt(files.choose({ title }).then(([selectedPath]) => onChange(selectedPath)))}
      title={title}
      sx={{
        height: 30,
        maxWidth: 180,
        display: 'block',
        overflow: 'hidden',
        textOverflow: 'ellipsis',
        whiteSpace: 'nowrap',
      }}
    >
      {path?.split(/[\\/]/).at(-1) ?? `${title}…`}
    </Button>
  );
}
