import { concatArrays } from '../../ml/dataset.ts';
import type { Matrix } from '../../ml/learner.ts';
import { argmaxRows } from '../../ml/probabilities.ts';
import { Dictionary } from '../../shared/flows/batch.ts';
import type { Reason } from '../../shared/flows/verdicts.ts';
import type { Analyzer, AnalyzerSession, DetectionContext } from '../analyzer.ts';
import { type ClassMapping, mapClassesToVerdicts } from './class-mappings.ts';
import { extractTraffic, mapTraffic, type Traffic, TRAFFIC_COLUMNS } from './context/traffic.ts';
import { describeFeatureContributions } from './feature-contributions.ts';
import { buildFeatureMatrix, listModelFeatures } from './features.ts';
import type { Model } from './model.ts';
import { usesTraffic } from './predict.ts';
import { predictStage, type Stage, type StageInput } from './stage.ts';
import { listColumnsForCut, splitIntoWindowRows } from './windows.ts';

/** Rows to score. `flows` holds the index of the flow that each row is, or is a window of. */
interface ScoringRows extends StageInput {
  flows: Int32Array;
}

/** One stage's prediction for one flow. `row` is the window with the highest probability. */
interface FlowPrediction {
  flow: number;
  row: number;
  label: number;
  confidence: number;
}

const MIN_VERDICT_CONFIDENCE = 0.25;
const MIN_CATEGORY_CONFIDENCE = 0.5;
/** Above this many flows, one explanation is shared per conversation; above as many conversations, per class. */
const MAX_EXPLANATIONS = 1000;

function joinRows(parts: ScoringRows[]): ScoringRows {
  const flows = concatArrays(parts.map((part) => part.flows));
  const [{ x, traffic }] = parts;
  const columns: Matrix['columns'] = x.columns.map((_, feature) =>
    concatArrays(parts.map((part) => part.x.columns[feature])),
  );
  const joinedTraffic =
    traffic && mapTraffic(traffic, (_, name) => concatArrays(parts.map((part) => (part.traffic as Traffic)[name])));
  return { flows, x: { rowCount: flows.length, columns }, traffic: joinedTraffic };
}

/** Averages over each flow's windows, and sums the probabilities of classes that map to one verdict. */
function aggregateWindowPredictions(
  probabilities: Float32Array,
  flows: Int32Array,
  mappings: ClassMapping[],
  predictsVerdicts: boolean,
): FlowPrediction[] {
  const classCount = mappings.length;
  const predictions: FlowPrediction[] = [];
  for (let start = 0, end = 0; start < flows.length; start = end) {
    while (flows[end] === flows[start]) end++;
    const mean = new Float32Array(classCount);
    for (let index = start * classCount; index < end * classCount; index++)
      mean[index % classCount] += probabilities[index] / (end - start);
    const [label] = argmaxRows(
      mean.map((probability, index) => (predictsVerdicts && mappings[index].verdict === 'benign' ? -1 : probability)),
      classCount,
    );
    const isSameOutcome = (other: number): boolean =>
      predictsVerdicts ? mappings[other].verdict === mappings[label].verdict : other === label;
    const confidence = mean.reduce((sum, probability, other) => sum + (isSameOutcome(other) ? probability : 0), 0);
    if (confidence < (predictsVerdicts ? MIN_VERDICT_CONFIDENCE : MIN_CATEGORY_CONFIDENCE)) continue;
    let row = start;
    for (let index = start; index < end; index++)
      if (probabilities[index * classCount + label] > probabilities[row * classCount + label]) row = index;
    predictions.push({ flow: flows[start], row, label, confidence });
  }
  return predictions;
}

/** For each prediction, the prediction whose explanation is shown for it. */
function selectExplainedPredictions(predictions: FlowPrediction[], context: DetectionContext): FlowPrediction[] {
  if (predictions.length <= MAX_EXPLANATIONS) return predictions;
  const clearest = new Map<string, FlowPrediction>();
  const keys = predictions.map((prediction) => {
    const { host, peer } = context.getEndpoints(prediction.flow);
    const conversation = `${prediction.label} ${host} ${peer}`;
    const key =
      clearest.size < MAX_EXPLANATIONS || clearest.has(conversation) ? conversation : String(prediction.label);
    if (prediction.confidence > (clearest.get(key)?.confidence ?? 0)) clearest.set(key, prediction);
    return key;
  });
  return keys.map((key) => clearest.get(key) as FlowPrediction);
}

function createModelSession({ inputs, cut, stages }: Model, name: string, context: DetectionContext): AnalyzerSession {
  const parts: ScoringRows[] = [];
  const addresses = new Dictionary();

  async function explainPredictions(
    stage: Stage,
    rows: ScoringRows,
    predictions: FlowPrediction[],
    kind: string,
  ): Promise<Reason[]> {
    const explained = selectExplainedPredictions(predictions, context);
    const explanations = await describeFeatureContributions(
      stage,
      listModelFeatures(inputs),
      rows,
      new Map(explained.map(({ row, label }) => [row, label])),
    );
    return predictions.map((prediction, index) => {
      const shown = explained[index] === prediction ? '' : 'The clearest such flow shows why. ';
      const text = `The model ${name} estimates that this flow is ${stage.classes[prediction.label]}. ${shown}${explanations.get(explained[index].row)}`;
      return { kind, basis: 'inference', text: text.trim(), confidence: Math.floor(prediction.confidence * 100) / 100 };
    });
  }

  async function reportStage(stage: Stage, rows: ScoringRows): Promise<void> {
    const mappings = mapClassesToVerdicts(stage.classes);
    const predictsVerdicts = mappings.some(({ verdict }) => verdict);
    const all = aggregateWindowPredictions(await predictStage(stage, rows), rows.flows, mappings, predictsVerdicts);
    const predictions = all.filter(({ flow }) => predictsVerdicts || context.getFindings(flow).length > 0);
    const reasons = await explainPredictions(
      stage,
      rows,
      predictions,
      predictsVerdicts ? 'user-model' : 'user-category',
    );
    predictions.forEach(({ flow, label }, index) => {
      const { verdict, service, category } = mappings[label];
      if (verdict) context.report(flow, { verdict, service, category, reason: reasons[index], isStandalone: true });
      else if (category) context.setCategory(flow, category, reasons[index]);
    });
  }

  return {
    processBatch(batch, firstFlow) {
      const { rows, flows } = splitIntoWindowRows(batch, cut);
      if (rows.length === 0) return;
      const traffic = stages.some(usesTraffic) ? extractTraffic(rows, addresses, context.isGateway) : undefined;
      parts.push({ x: buildFeatureMatrix(rows, inputs), traffic, flows: flows.map((flow) => firstFlow + flow) });
    },
    async finalize() {
      if (parts.length === 0) return;
      const rows = joinRows(parts.splice(0));
      for (const stage of stages) await reportStage(stage, rows);
    },
  };
}

/** Wraps a user's model. Its session throws on a source that lacks the model's features. */
export function createModelAnalyzer(model: Model, name: string): Analyzer {
  const { inputs, cut, stages } = model;
  const mappings = mapClassesToVerdicts(stages[0].classes);
  if (!mappings.some(({ verdict, category }) => (verdict ? verdict !== 'benign' : category))) {
    const classes = stages[0].classes.slice(0, 5).join(', ');
    throw new Error(
      `the classes of ${name} (${classes}) name no verdict or category: call the harmless one Benign or Normal`,
    );
  }
  const keys = [...inputs.map(({ key }) => key), ...(stages.some(usesTraffic) ? TRAFFIC_COLUMNS : [])];
  return {
    requiredColumns: listColumnsForCut(keys, cut),
    createSession: (context) => createModelSession(model, name, context),
  };
}
