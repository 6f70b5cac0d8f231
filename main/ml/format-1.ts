// Frozen: these tables describe files and database rows that already exist. They hold stored keys, never property names.

/** Keys of format 1, and their names in format 2. No new name is also an old one, so an upgrade is idempotent. */
const KEYS = new Map([
  ['alone', 'flowClassifier'],
  ['boosted', 'boostedTrees'],
  ['coherence', 'classCoherence'],
  ['curveOf', 'curveIndexes'],
  ['cut', 'windowCut'],
  ['electorate', 'knnModel'],
  ['fill', 'imputedLevel'],
  ['first', 'stem'],
  ['hasGaps', 'hasMissingValues'],
  ['holdsRows', 'containsTrainingRows'],
  ['inContext', 'contextClassifier'],
  ['judge', 'metaLearner'],
  ['kept', 'selectedFeatures'],
  ['lastAlike', 'isKthNeighborSameClass'],
  ['leftOut', 'excludedFeatures'],
  ['merged', 'mergedSpellings'],
  ['needs', 'requiredColumns'],
  ['odds', 'plattScaling'],
  ['random', 'randomSplitScores'],
  ['randomised', 'extraTrees'],
  ['ranked', 'rankingScores'],
  ['reach', 'kthNeighborDistances'],
  ['rule', 'weighting'],
  ['shares', 'classPriors'],
  ['sizes', 'classSizes'],
  ['typical', 'medians'],
  ['unseen', 'groupCvScores'],
  ['whole', 'hasCaptureLabels'],
  ['y', 'labels'],
]);

/** The same for keys whose value is a number. This table takes precedence. */
const NUMBER_KEYS = new Map([
  ['candidates', 'candidateCount'],
  ['categories', 'categoryCount'],
  ['classes', 'classCount'],
  ['cut', 'distanceThreshold'],
  ['examples', 'exampleCount'],
  ['first', 'firstFeature'],
  ['inputs', 'inputCount'],
  ['rows', 'rowCount'],
  ['second', 'secondFeature'],
  ['share', 'fraction'],
  ['spread', 'standardDeviation'],
  ['unlabelled', 'unlabelledCount'],
  ['voters', 'neighborCount'],
  ['width', 'columnCount'],
]);

/** Values of `needs` in format 1, and the flow columns that format 2 names in their place. */
const CONTEXT_COLUMNS = new Map([
  ['src', 'src_ip'],
  ['dst', 'dst_ip'],
  ['srcPort', 'src_port'],
  ['dstPort', 'dst_port'],
  ['srcBytes', 'src_bytes'],
  ['dstBytes', 'dst_bytes'],
  ['srcPackets', 'src_packets'],
  ['dstPackets', 'dst_packets'],
  ['srcLongest', 'fwd_len_max'],
  ['dstLongest', 'bwd_len_max'],
  ['lengthSpread', 'len_std'],
  ['gapMean', 'iat_mean'],
  ['gapSpread', 'iat_std'],
  ['gapLongest', 'iat_max'],
]);

function upgradeEntry([key, value]: [string, unknown]): [string, unknown] {
  if (key === 'settings') return [key, value];
  const newKey = (typeof value === 'number' ? NUMBER_KEYS.get(key) : undefined) ?? KEYS.get(key) ?? key;
  if (key === 'needs' && Array.isArray(value)) return [newKey, value.map((name) => CONTEXT_COLUMNS.get(name) ?? name)];
  return [newKey, upgradeFormat1(value)];
}

/** Converts a stored model, card or comparison to format 2. Data of format 2 is returned unchanged. */
export function upgradeFormat1(stored: unknown): unknown {
  if (stored === null || typeof stored !== 'object' || ArrayBuffer.isView(stored)) return stored;
  if (Array.isArray(stored)) return stored.map(upgradeFormat1);
  return Object.fromEntries(Object.entries(stored).map(upgradeEntry));
}
