import { closeCompletion, completionStatus } from '@codemirror/autocomplete';
import { Compartment } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import SearchIcon from '@mui/icons-material/Search';
import { Box, Typography, useTheme } from '@mui/material';
import {
  type ReactNode,
  type Ref,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from 'react';
import { findQueryError } from '../../../main/shared/query/parse.ts';
import { createEditorExtensions, createEditorTheme, type EditorEvents, setErrorRange } from './editor.ts';

interface QueryBarProps {
  value: string;
  onChange: (text: string) => void;
  /** Called when Enter is pressed on a valid query. */
  onSubmit?: (text: string) => void;
  label?: string;
  placeholder?: string;
  autoFocus?: boolean;
  /** Previous queries, newest first, for the Up and Down keys. */
  recentQueries?: string[];
  ref?: Ref<{ focus(): void; submit(): void }>;
}

/** Idle time, with no completion list open, before a syntax error is shown. */
const VALIDATION_DELAY_MS = 900;
const DEFAULT_PLACEHOLDER = 'Search, as in verdict:tor AND ip:10.0.0.0/8 AND bytes>1MB';
const THEME_COMPARTMENT = new Compartment();

export function QueryBar({
  value,
  onChange,
  onSubmit,
  label = 'Query',
  placeholder = DEFAULT_PLACEHOLDER,
  autoFocus = false,
  recentQueries = [],
  ref,
}: QueryBarProps): ReactNode {
  const theme = useTheme();
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const events = useRef<EditorEvents>(null);
  const draftText = useRef('');
  const [validatedText, setValidatedText] = useState(value);
  const queryError = useMemo(() => (validatedText === value ? findQueryError(value) : null), [validatedText, value]);

  function submit(): void {
    if (!view.current) return;
    const text = view.current.state.doc.toString();
    closeCompletion(view.current);
    setValidatedText(text);
    if (!findQueryError(text)) onSubmit?.(text.trim());
  }

  function navigateHistory(step: number): void {
    const index = recentQueries.indexOf(value);
    if (index < 0) draftText.current = value;
    if (index + step >= -1 && index + step < recentQueries.length)
      onChange(recentQueries[index + step] ?? draftText.current);
  }

  useImperativeHandle(ref, () => ({ focus: () => view.current?.focus(), submit }));
  useLayoutEffect(() => {
    events.current = { onChange, onSubmit: submit, onHistoryStep: navigateHistory };
  });
  useLayoutEffect(() => {
    const extensions = [
      createEditorExtensions(label, placeholder, () => events.current as EditorEvents),
      THEME_COMPARTMENT.of([]),
    ];
    const editor = (view.current = new EditorView({ parent: parent.current ?? undefined, extensions }));
    return () => editor.destroy();
  }, [label, placeholder]);
  useEffect(() => void (autoFocus && view.current?.focus()), [autoFocus]);
  useLayoutEffect(
    () => view.current?.dispatch({ effects: THEME_COMPARTMENT.reconfigure(createEditorTheme(theme)) }),
    [theme, label, placeholder],
  );
  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    const insert = value.replace(/\r\n?/g, '\n');
    if (doc && doc.toString() !== insert)
      view.current?.dispatch({ changes: { from: 0, to: doc.length, insert }, selection: { anchor: insert.length } });
    const timer = setInterval(
      () => view.current && !completionStatus(view.current.state) && setValidatedText(value),
      VALIDATION_DELAY_MS,
    );
    return () => clearInterval(timer);
  }, [value, label, placeholder]);
  useEffect(() => view.current?.dispatch({ effects: setErrorRange.of(queryError?.range ?? null) }), [queryError]);

  return (
    <Box sx={{ flex: 1, minWidth: 0 }}>
      <Box
        sx={{
          display: 'flex',
          pl: 1,
          border: 1,
          borderRadius: 1,
          borderColor: queryError ? 'error.main' : 'divider',
          bgcolor: 'background.paper',
          '&:focus-within': { borderColor: queryError ? 'error.main' : 'primary.main' },
        }}
      >
        <SearchIcon color="action" sx={{ mt: '7px', fontSize: 16 }} />
        <Box ref={parent} sx={{ flex: 1, minWidth: 0 }} />
      </Box>
      {queryError && (
        <Typography role="alert" variant="body2" color="error" sx={{ mt: 0.5, overflowWrap: 'anywhere' }}>
          {queryError.problem}
        </Typography>
      )}
    </Box>
  );
}
