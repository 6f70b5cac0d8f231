/** Adam (Kingma and Ba, 2015). Updates an array of parameters in place. */
export class Adam {
  readonly #parameters: Float32Array;
  readonly #firstMoments: Float64Array;
  readonly #secondMoments: Float64Array;
  #stepCount = 0;

  constructor(parameters: Float32Array) {
    this.#parameters = parameters;
    this.#firstMoments = new Float64Array(parameters.length);
    this.#secondMoments = new Float64Array(parameters.length);
  }

  /** `penalty` is the L2 coefficient: `penalty * parameter` is added to each gradient. */
  step(gradients: Float32Array, learningRate: number, penalty = 0): void {
    const parameters = this.#parameters;
    const firstMoments = this.#firstMoments;
    const secondMoments = this.#secondMoments;
    this.#stepCount++;
    const stepSize = (learningRate * Math.sqrt(1 - 0.99 ** this.#stepCount)) / (1 - 0.9 ** this.#stepCount);
    for (let index = 0; index < parameters.length; index++) {
      // 1e-20 keeps idle parameters and their moments out of the subnormal range, where arithmetic is very slow.
      const gradient = gradients[index] + penalty * parameters[index] + 1e-20;
      firstMoments[index] += 0.1 * (gradient - firstMoments[index]);
      secondMoments[index] += 0.01 * (gradient * gradient - secondMoments[index]);
      parameters[index] -= (stepSize * firstMoments[index]) / (Math.sqrt(secondMoments[index]) + 1e-7);
    }
  }
}
