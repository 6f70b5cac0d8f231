import { downscalePixels, IMAGE_SIDE, type Pixels } from '../recognition/decode.ts';
import { computeCentreWeights, computeHellingerEmbedding } from './pooling.ts';

/** An image as a luminance plane and two opponent colour planes, with a weight for each pixel. */
interface ColourPlanes {
  side: number;
  luminance: Float32Array;
  redGreen: Float32Array;
  yellowBlue: Float32Array;
  weights: Float32Array;
}

const SCALE_SIDES = [IMAGE_SIDE / 2, IMAGE_SIDE / 4, IMAGE_SIDE / 8];
const PIXEL_WEIGHTS = SCALE_SIDES.map((side) => computeCentreWeights(side).map((weight) => weight * weight));
/** Minimum luminance difference for a neighbour to count as brighter or darker. */
const PATTERN_THRESHOLD = 0.02;

/** Maps each 8-bit local binary pattern to its rotation-invariant class. */
const PATTERN_CLASSES = ((): Uint8Array => {
  const minRotations = Array.from({ length: 256 }, (_, pattern) =>
    Math.min(...Array.from({ length: 8 }, (_, shift) => ((pattern >> shift) | (pattern << (8 - shift))) & 255)),
  );
  const classes = [...new Set(minRotations)];
  return Uint8Array.from(minRotations, (pattern) => classes.indexOf(pattern));
})();
const PATTERN_CLASS_COUNT = Math.max(...PATTERN_CLASSES) + 1;

/**
 * A histogram of up to three dimensions, with linear interpolation between adjacent bins. The first axis is circular.
 */
class Histogram {
  readonly counts: Float32Array;
  readonly #angleBinCount: number;
  readonly #rowCount: number;
  readonly #columnCount: number;

  constructor(angleBinCount: number, rowCount: number, columnCount = 1) {
    this.#angleBinCount = angleBinCount;
    this.#rowCount = rowCount;
    this.#columnCount = columnCount;
    this.counts = new Float32Array(angleBinCount * rowCount * columnCount);
  }

  /** Each coordinate is in [0, 1]. */
  add(weight: number, angle: number, row: number, column = 0): void {
    const anglePosition = angle * this.#angleBinCount;
    const fraction = anglePosition - Math.floor(anglePosition);
    const rowPosition = Math.min(row, 0.9999) * (this.#rowCount - 1);
    const columnPosition = Math.min(column, 0.9999) * (this.#columnCount - 1);
    this.#addInPlane(
      Math.floor(anglePosition) % this.#angleBinCount,
      weight * (1 - fraction),
      rowPosition,
      columnPosition,
    );
    this.#addInPlane(
      Math.floor(anglePosition + 1) % this.#angleBinCount,
      weight * fraction,
      rowPosition,
      columnPosition,
    );
  }

  #addInPlane(plane: number, weight: number, row: number, column: number): void {
    const { counts } = this;
    const index = (plane * this.#rowCount + (row | 0)) * this.#columnCount + (column | 0);
    const nextRowWeight = weight * (row - (row | 0));
    const columnFraction = column - (column | 0);
    counts[index] += (weight - nextRowWeight) * (1 - columnFraction);
    counts[index + this.#columnCount] += nextRowWeight * (1 - columnFraction);
    if (columnFraction === 0) return;
    counts[index + 1] += (weight - nextRowWeight) * columnFraction;
    counts[index + this.#columnCount + 1] += nextRowWeight * columnFraction;
  }
}

/** Returns the diamond angle of (x, y) as a fraction of a full turn: a fast approximation of atan2. */
function approximateAngle(x: number, y: number): number {
  const normalisedX = x / (Math.abs(x) + Math.abs(y) + 1e-9);
  return y >= 0 ? (1 - normalisedX) / 4 : (3 + normalisedX) / 4;
}

/** Maps a gradient magnitude to [0, 1], on a scale that expands small values. */
function scaleMagnitude(magnitude: number): number {
  return Math.sqrt(Math.sqrt(magnitude + 0.002)) * 1.45 - 0.306;
}

function splitColourPlanes(rgb: Float32Array, scaleIndex: number): ColourPlanes {
  const [luminance, redGreen, yellowBlue] = [0, 1, 2].map(() => new Float32Array(rgb.length / 3));
  for (let index = 0; index < luminance.length; index++) {
    const red = rgb[3 * index];
    const green = rgb[3 * index + 1];
    const blue = rgb[3 * index + 2];
    luminance[index] = (red + green + blue) / 3;
    redGreen[index] = red - green;
    yellowBlue[index] = (red + green) / 2 - blue;
  }
  return { side: SCALE_SIDES[scaleIndex], luminance, redGreen, yellowBlue, weights: PIXEL_WEIGHTS[scaleIndex] };
}

/** An HSV histogram. Saturated pixels have more weight, because backgrounds tend to be grey. */
function computeColourHistogram(rgb: Float32Array, { redGreen, yellowBlue, weights }: ColourPlanes): Float32Array {
  const histogram = new Histogram(24, 5, 3);
  weights.forEach((weight, index) => {
    const value = Math.max(rgb[3 * index], rgb[3 * index + 1], rgb[3 * index + 2]);
    const saturation = (value - Math.min(rgb[3 * index], rgb[3 * index + 1], rgb[3 * index + 2])) / (value + 0.05);
    histogram.add(weight * (saturation + 0.1), approximateAngle(redGreen[index], yellowBlue[index]), saturation, value);
  });
  return histogram.counts;
}

/** A histogram of one plane's gradient orientations and magnitudes. */
function computeEdgeHistogram(plane: Float32Array, { side, weights }: ColourPlanes): Float32Array {
  const histogram = new Histogram(6, 7);
  for (let y = 1; y < side - 1; y++) {
    for (let index = y * side + 1; index < (y + 1) * side - 1; index++) {
      const gradientX = plane[index + 1] - plane[index - 1];
      const gradientY = plane[index + side] - plane[index - side];
      histogram.add(
        weights[index],
        2 * approximateAngle(gradientX, gradientY),
        scaleMagnitude(Math.sqrt(gradientX * gradientX + gradientY * gradientY)),
      );
    }
  }
  return histogram.counts;
}

/** Returns two histograms: gradient magnitude by colour, and gradient orientation by position. */
function computeTextureAndLayoutHistograms({
  side,
  luminance,
  redGreen,
  yellowBlue,
  weights,
}: ColourPlanes): Float32Array[] {
  const texture = new Histogram(16, 6, 3);
  const layout = new Histogram(8, 4, 4);
  for (let y = 1; y < side - 1; y++) {
    for (let x = 1, index = y * side + 1; x < side - 1; x++, index++) {
      const gradientX = luminance[index + 1] - luminance[index - 1];
      const gradientY = luminance[index + side] - luminance[index - side];
      const magnitude = Math.sqrt(gradientX * gradientX + gradientY * gradientY);
      const chroma = Math.sqrt(redGreen[index] ** 2 + yellowBlue[index] ** 2);
      texture.add(
        weights[index],
        approximateAngle(redGreen[index], yellowBlue[index]),
        scaleMagnitude(magnitude),
        3 * chroma,
      );
      layout.add(magnitude, 2 * approximateAngle(gradientX, gradientY), y / side, x / side);
    }
  }
  return [texture.counts, layout.counts];
}

/** Local ternary patterns (Tan and Triggs, 2010): one histogram for brighter neighbours, and one for darker. */
function computePatternHistograms({ side, luminance, weights }: ColourPlanes): Float32Array[] {
  const brighter = new Float32Array(PATTERN_CLASS_COUNT);
  const darker = new Float32Array(PATTERN_CLASS_COUNT);
  const neighbourOffsets = [-side - 1, -side, -side + 1, 1, side + 1, side, side - 1, -1];
  for (let y = 1; y < side - 1; y++) {
    for (let index = y * side + 1; index < (y + 1) * side - 1; index++) {
      let brighterBits = 0;
      let darkerBits = 0;
      for (let bit = 0; bit < 8; bit++) {
        const difference = luminance[index + neighbourOffsets[bit]] - luminance[index];
        brighterBits |= Number(difference > PATTERN_THRESHOLD) << bit;
        darkerBits |= Number(difference < -PATTERN_THRESHOLD) << bit;
      }
      brighter[PATTERN_CLASSES[brighterBits]] += weights[index];
      darker[PATTERN_CLASSES[darkerBits]] += weights[index];
    }
  }
  return [brighter, darker];
}

/** The simple embedding: histograms of colour, edges and texture. Requires neither weights nor TensorFlow. */
export function computeHistogramEmbedding(pixels: Pixels): Float32Array {
  const scaledImages = SCALE_SIDES.map((side) => downscalePixels(pixels, side));
  const planesByScale = scaledImages.map(splitColourPlanes);
  const [texture, layout] = computeTextureAndLayoutHistograms(planesByScale[1]);
  const computeEdgeHistograms = (planes: ColourPlanes): Float32Array[] =>
    [planes.luminance, planes.redGreen, planes.yellowBlue].map((plane) => computeEdgeHistogram(plane, planes));
  return computeHellingerEmbedding([
    { weight: 1, parts: [computeColourHistogram(scaledImages[1], planesByScale[1])] },
    { weight: 2.5, parts: planesByScale.flatMap(computeEdgeHistograms) },
    { weight: 2.5, parts: planesByScale.flatMap(computePatternHistograms) },
    { weight: 0.8, parts: [texture] },
    { weight: 0.8, parts: [layout] },
  ]);
}
