/** Escapes control characters, which a terminal would interpret. */
export function escapeControlCharacters(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (control) => `\\u{${control.charCodeAt(0).toString(16)}}`);
}

/** JSON.stringify does not escape control characters above 0x7e, which a terminal would interpret. */
export function stringifyForTerminal(value: unknown): string {
  const escape = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[\p{Cc}\p{Bidi_Control}]/gu, escape);
}
