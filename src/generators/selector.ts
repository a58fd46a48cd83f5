import { isLabelKey, isLabelValue, type LabelSelector, matchesSelector } from '../compat/labels.js';
import { quoted } from '../compat/text.js';
import type { Selector } from '../model/application-set.js';

export const selectsAll = ({ matchLabels = {}, matchExpressions = [] }: Selector = {}): boolean =>
  Object.keys(matchLabels).length + matchExpressions.length === 0;

type Test = (labels?: Record<string, string>) => boolean;

const requirementsOf = ({
  matchLabels = {},
  matchExpressions = [],
}: Selector): NonNullable<Selector['matchExpressions']> => [
  ...Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
  ...matchExpressions,
];

/** Throws for a selector that is not valid, since one that matched nothing would delete every app. */
export function testOfParameters(selector: Selector = {}, field = 'selector'): Test {
  for (const { key, operator, values = [] } of requirementsOf(selector)) {
    if (!isLabelKey(key)) throw new Error(`${field}: ${quoted(key)} is not a label's key`);
    const takesValues = operator === 'In' || operator === 'NotIn';
    if (!takesValues && operator !== 'Exists' && operator !== 'DoesNotExist')
      throw new Error(`${field}: the operator for ${key} is not In, NotIn, Exists or DoesNotExist`);
    if (takesValues !== values.length > 0)
      throw new Error(`${field}: ${operator} for ${key} ${takesValues ? 'needs' : 'takes no'} values`);
  }
  return (labels) => matchesSelector(selector as LabelSelector, labels);
}

/** Unlike a parameter, which may be a URL, a label cannot have just any value. */
export function testOfLabels(selector: Selector = {}, field = 'selector'): Test {
  for (const { key, values = [] } of requirementsOf(selector)) {
    const wrong = values.find((value) => !isLabelValue(value));
    if (wrong !== undefined) throw new Error(`${field}: ${quoted(wrong)}, for ${key}, is not a label's value`);
  }
  return testOfParameters(selector, field);
}
