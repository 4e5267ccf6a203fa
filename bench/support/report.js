/**
 * A measurement is `{ours, baseline, unit}` with a target for their ratio, either `atLeast` or `atMost`.
 * With neither, it is only a comparison, and `met` is null.
 * Without a baseline, or with `isAbsolute`, the target is for `ours` itself. `variant` tells a row's measurements apart, and
 * `cap: {value, below, unit}` is a second condition.
 */
export function judge(name, { variant, ours, baseline = null, unit, atLeast, atMost, cap, isAbsolute }) {
  const ratio = baseline === null ? null : ours / baseline;
  if ((atLeast ?? atMost) === undefined) {
    return { name, variant, ours, baseline, unit, ratio, bound: null, target: null, met: null };
  }
  const judged = isAbsolute ? ours : (ratio ?? ours);
  const isWithin = atLeast === undefined ? judged <= atMost : judged >= atLeast;
  const met = isWithin && (!cap || cap.value < cap.below);
  const bound = atLeast === undefined ? 'at most' : 'at least';
  return { name, variant, ours, baseline, unit, ratio, bound, target: atLeast ?? atMost, cap, met };
}

const { format } = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export function inWords({ name, variant, ours, baseline, unit, ratio, bound, target, cap, met }) {
  const verdict = `${(met ? 'met:' : 'MISSED:').padEnd(7)} ${bound} ${target}`;
  return [
    (variant ? `${name} (${variant})` : name).padEnd(28),
    `${format(ours)} ${unit}`.padEnd(20),
    (ratio === null ? '' : `baseline ${format(baseline)}`).padEnd(17),
    (ratio === null ? '' : `ratio ${ratio.toFixed(2)}`).padEnd(11),
    met === null ? 'no target' : `${verdict}${cap ? `, under ${cap.below} ${cap.unit} (${format(cap.value)})` : ''}`,
  ].join(' ');
}
