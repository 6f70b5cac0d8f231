/** Maps variants such as `AUDIO-STREAMING`, `Audio_Streaming` and `audio streaming ` to one key. */
export function normalizeClassName(name: string): string {
  const lowerCase = name.normalize('NFKC').trim().toLowerCase();
  // Only separators between words are normalized, so that `-1` and `1`, or `A-` and `A+`, stay distinct.
  return lowerCase.replace(/(?<=[^\s_\p{Pd}])[\s_\p{Pd}]+(?=[^\s_\p{Pd}])/gu, '-');
}
