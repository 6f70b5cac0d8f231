import { computeMean } from '../../shared/sums.ts';
import type { Analyzer, DetectionContext } from '../analyzer.ts';
import { createModelFinding, type FindingTemplate, getServiceKey } from './model-findings.ts';
import { predictBuiltin } from './model.ts';
import { findNestedTlsCandidates, NESTED_TLS, NESTED_TLS_COLUMNS } from './nested-tls-features.ts';

const TEMPLATE: FindingTemplate = {
  kind: 'nested-tls-model',
  verdict: 'proxy',
  service: 'TLS proxy',
  text: 'A model finds the sizes of the first records like those of a second TLS handshake inside this connection.',
};

const MIN_PROBABILITY = 0.8;
/** Just enough to flag a flow whose record sizes the evidence has also matched. */
const SINGLE_FLOW_CONFIDENCE = 0.2;
/** A proxy reaches many sites, whose certificates differ in size. An app that repeats one request does not. */
const MIN_DISTINCT_ANSWERS = 2;
const ANSWER_FEATURE_INDEX = NESTED_TLS.features.indexOf('answer');

interface Prediction {
  flow: number;
  probability: number;
  answer: number;
}

function reportService(context: DetectionContext, flows: Prediction[]): void {
  const probability = computeMean(flows.map((flow) => flow.probability));
  const answers = new Set(
    flows.filter((flow) => flow.probability >= MIN_PROBABILITY).map(({ answer }) => Math.round(answer / 200)),
  );
  if (probability < MIN_PROBABILITY || answers.size < MIN_DISTINCT_ANSWERS) return;
  const text = `${TEMPLATE.text} So it does in most of the host's connections to this server.`;
  for (const { flow } of flows)
    context.report(flow, { ...createModelFinding({ ...TEMPLATE, text }, probability), isStandalone: true });
}

/** Detects proxies inside ordinary TLS. Any request can match a handshake's sizes, so a single flow is only a hint. */
export const nestedTlsAnalyzer: Analyzer = {
  requiredColumns: NESTED_TLS_COLUMNS,
  createSession(context) {
    const predictions: Prediction[] = [];
    const hint = createModelFinding(TEMPLATE, SINGLE_FLOW_CONFIDENCE);
    let positiveCount = 0;
    return {
      processBatch(batch, firstFlow) {
        const { rows, features } = findNestedTlsCandidates(batch);
        const probabilities = predictBuiltin(NESTED_TLS, features);
        rows.forEach((row, index) => {
          const probability = probabilities[2 * index + 1];
          predictions.push({ flow: firstFlow + row, probability, answer: features[index][ANSWER_FEATURE_INDEX] });
          if (probability < MIN_PROBABILITY) return;
          positiveCount++;
          context.report(firstFlow + row, hint);
        });
      },
      finalize() {
        if (positiveCount < MIN_DISTINCT_ANSWERS) return;
        for (const flows of Map.groupBy(predictions, ({ flow }) => getServiceKey(context.getEndpoints(flow))).values())
          reportService(context, flows);
      },
    };
  },
};
