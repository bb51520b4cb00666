export function sumRange(from, to) {
  let sum = 0;
  for (let n = from; n < to; n++) sum += n;
  return sum;
}
