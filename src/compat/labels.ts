import { own } from './json.js';
import { quoted } from './text.js';

export type LabelSelector = {
  matchLabels?: Record<string, string>;
  matchExpressions?: { key: string; operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist'; values?: string[] }[];
};

const NAME = /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i;
const DNS_LABEL = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;

export const isLabelValue = (text: string): boolean => text === '' || NAME.test(text);

/** A name, with an optional DNS subdomain and a slash before it. */
export function isLabelKey(text: string): boolean {
  const slash = text.indexOf('/');
  const hasPrefix = (): boolean =>
    slash <= 253 &&
    text
      .slice(0, slash)
      .split('.')
      .every((label) => DNS_LABEL.test(label));
  return NAME.test(text.slice(slash + 1)) && (slash < 0 || hasPrefix());
}

export function matchesSelector(selector: LabelSelector, labels: Record<string, string> | undefined): boolean {
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => own(labels, key) === value) &&
    (selector.matchExpressions ?? []).every(({ key, operator, values = [] }) => {
      const value = own(labels, key);
      if (operator === 'Exists' || operator === 'DoesNotExist')
        return (value !== undefined) === (operator === 'Exists');
      return (value !== undefined && values.includes(value)) === (operator === 'In');
    })
  );
}

const REQUIREMENT = /\s*(!?)\s*([\w./-]+)\s*(?:(==?|!=)\s*([\w.-]*)|\s(in|notin)\s*\(([^()]*)\))?\s*(?:,|$)/gy;

/** The text form of `kubectl -l`. */
export function parseSelector(text: string): LabelSelector {
  const malformed = (): Error => new Error(`${quoted(text)} is not a label selector`);
  // Runs of spaces would make the pattern backtrack.
  const spaced = text.replace(/\s+/g, ' ').trim();
  const found = [...spaced.matchAll(REQUIREMENT)];
  if (found.map(([all]) => all).join('') !== spaced) throw malformed();
  const matchExpressions = found.map(([, negation, key = '', sign, value = '', word, listed = '']) => {
    if (negation && (sign ?? word)) throw malformed();
    if (!sign && !word) return { key, operator: negation ? ('DoesNotExist' as const) : ('Exists' as const) };
    const values = sign ? [value] : listed.split(',').map((item) => item.trim());
    return { key, operator: sign === '!=' || word === 'notin' ? ('NotIn' as const) : ('In' as const), values };
  });
  return { matchExpressions };
}
