import ImportIcon from '@mui/icons-material/UploadFileOutlined';
import { alpha, Box, Paper } from '@mui/material';
import { type DragEvent, type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { files } from '../bridge/host.ts';
import { EmptyState } from '../components/EmptyState.tsx';
import { useImport } from '../components/use-import.ts';

/** Imports files dropped anywhere. A screen that handles drops itself calls `preventDefault` on dragover and drop. */
export function DropTarget({ children }: { children: ReactNode }): ReactNode {
  const { importDropped, importPaths } = useImport();
  const [isDragOver, setIsDragOver] = useState(false);
  const onOpen = useEffectEvent(importPaths);
  useEffect(() => files.onOpen((paths) => onOpen(paths)), []);

  function acceptDragEvent(event: DragEvent): boolean {
    const isUnhandledFileDrag = !event.defaultPrevented && event.dataTransfer.types.includes('Files');
    if (isUnhandledFileDrag) event.preventDefault();
    return isUnhandledFileDrag;
  }

  function onDrop(event: DragEvent): void {
    setIsDragOver(false);
    if (acceptDragEvent(event)) importDropped([...event.dataTransfer.files]);
  }

  return (
    <Box
      onDragOver={(event) => setIsDragOver(acceptDragEvent(event))}
      onDragLeave={(event) => event.relatedTarget ?? setIsDragOver(false)}
      onDrop={onDrop}
      sx={{ display: 'flex', height: '100%', bgcolor: 'background.frame' }}
    >
      {children}
      {isDragOver && (
        <Paper
          sx={({ palette }) => ({
            position: 'fixed',
            inset: 8,
            zIndex: 'modal',
            pointerEvents: 'none',
            border: `2px dashed ${palette.primary.main}`,
            bgcolor: alpha(palette.background.default, 0.92),
          })}
        >
          <EmptyState icon={ImportIcon} title="Drop to import">
            Captures, flow tables and sensor logs. The format is found from the content.
          </EmptyState>
        </Paper>
      )}
    </Box>
  );
}
