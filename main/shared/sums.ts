export function computeSum(values: ArrayLike<number>): number {
  let total = 0;
  for (let index = 0; index < values.length; index++) total += values[index];
  return total;
}

export function computeMean(values: ArrayLike<number>): number {
  return computeSum(values) / values.length;
}
