import { acceptCompletion, autocompletion, moveCompletionSelection } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { type Extension, StateEffect, StateField } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView, keymap, placeholder, tooltips } from '@codemirror/view';
import type { Theme } from '@mui/material';
import { type TextRange, tokenize } from '../../../main/shared/query/tokens.ts';
import { MONO_FONT_FAMILY } from '../theme/theme.ts';
import { getCompletions } from './completion.ts';

export interface EditorEvents {
  onChange(text: string): void;
  onSubmit(): void;
  /** Up is 1 and Down is -1. */
  onHistoryStep(step: number): void;
}

const highlighting = EditorView.decorations.compute(['doc'], ({ doc }) =>
  Decoration.set(
    tokenize(doc.toString()).map(({ kind, from, to }) => Decoration.mark({ class: `query-${kind}` }).range(from, to)),
  ),
);

export const setErrorRange = StateEffect.define<TextRange | null>();

const errorUnderline = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, docChanged }) {
    const effect = effects.find((candidate) => candidate.is(setErrorRange));
    if (!effect) return docChanged ? Decoration.none : marks;
    const range = effect.value;
    return range
      ? Decoration.set(Decoration.mark({ class: 'query-error' }).range(range.from, range.to))
      : Decoration.none;
  },
  provide: (field) => EditorView.decorations.from(field),
});

export function createEditorTheme({ palette, shadows, zIndex }: Theme): Extension {
  const rules = {
    '&, &.cm-focused': { outline: 'none', fontSize: '12.5px' },
    '.cm-scroller': {
      fontFamily: MONO_FONT_FAMILY,
      fontVariantLigatures: 'none',
      lineHeight: '20px',
      maxHeight: '110px',
    },
    '.cm-content': { padding: '5px 0', caretColor: palette.text.primary, outline: 'none' },
    '.cm-placeholder': { color: palette.text.secondary },
    '.query-field': { color: palette.primary.main },
    '.query-and, .query-or, .query-not': { color: palette.warning.main, fontWeight: '600' },
    '.query-operator, .query-open, .query-close, .query-comma': { color: palette.text.secondary },
    '.query-error': { textDecoration: `underline wavy ${palette.error.main}`, textUnderlineOffset: '4px' },
    '.cm-tooltip': {
      zIndex: String(zIndex.tooltip),
      marginTop: '8px',
      padding: '4px',
      border: `1px solid ${palette.divider}`,
      borderRadius: '8px',
      boxShadow: shadows[4],
      background: palette.background.raised,
    },
    '.cm-tooltip.cm-tooltip-autocomplete > ul': { fontFamily: MONO_FONT_FAMILY, minWidth: '320px', maxHeight: '290px' },
    '.cm-tooltip.cm-tooltip-autocomplete > ul > li': {
      display: 'flex',
      gap: '24px',
      justifyContent: 'space-between',
      padding: '4px 8px',
      borderRadius: '4px',
    },
    '.cm-tooltip-autocomplete ul li[aria-selected]': {
      background: palette.action.selected,
      color: palette.text.primary,
    },
    '.cm-completionMatchedText': { textDecoration: 'none', color: palette.primary.main },
    '.cm-completionDetail': { fontStyle: 'normal', color: palette.text.secondary },
  };
  return EditorView.theme(rules, { dark: palette.mode === 'dark' });
}

/** Configures a single-line query editor. Enter submits unless a completion is selected; Tab accepts the first one. */
export function createEditorExtensions(
  label: string,
  placeholderText: string,
  getEvents: () => EditorEvents,
): Extension {
  const createKeyHandler =
    (action: (view: EditorView) => void) =>
    (view: EditorView): boolean => (action(view), true);
  return [
    history(),
    autocompletion({ override: [getCompletions], icons: false, selectOnOpen: false, interactionDelay: 0 }),
    keymap.of([
      { key: 'Enter', run: createKeyHandler(() => getEvents().onSubmit()), shift: () => true },
      { key: 'Mod-Enter', run: createKeyHandler(() => getEvents().onSubmit()) },
      {
        key: 'Tab',
        run: (view) => acceptCompletion(view) || (moveCompletionSelection(true)(view) && acceptCompletion(view)),
      },
      { key: 'ArrowUp', run: createKeyHandler(() => getEvents().onHistoryStep(1)) },
      { key: 'ArrowDown', run: createKeyHandler(() => getEvents().onHistoryStep(-1)) },
      { key: 'Escape', run: (view) => (view.dom.closest('[role=dialog]') ? false : (view.contentDOM.blur(), true)) },
      ...defaultKeymap,
      ...historyKeymap,
    ]),
    EditorView.clipboardInputFilter.of((text) => text.replace(/\s*[\r\n]\s*/g, ' ')),
    EditorView.updateListener.of(({ docChanged, state }) => docChanged && getEvents().onChange(state.doc.toString())),
    EditorView.contentAttributes.of({ 'aria-label': label, 'aria-multiline': 'false', tabindex: '0' }),
    EditorView.lineWrapping,
    tooltips({ position: 'fixed' }),
    placeholder(placeholderText),
    highlighting,
    errorUnderline,
  ];
}
