import type { ReactNode } from 'react';
import { type Result, verdictOn } from '../../src/proof/verifier/verdict.js';
import { Notice } from '../ui/parts.js';
import { Text } from '../ui/text.js';

/** All that `custody verify` says, in its words. */
export function Verdict({ result, advice }: { readonly result: Result; readonly advice?: string }): ReactNode {
  const { tone, word, finding, problems, notes, subject, unchecked } = verdictOn(result);
  return (
    <Notice tone={tone}>
      <div className="verdict">
        <p className="strong">{`${word} ${finding}`}</p>
        <Lines of={[...problems.map(({ code, message }) => `${message} (${code})`), ...notes]} />
        <div className="small">
          {subject.map(([label, value], at) => (
            <p key={at}>
              {label}:{' '}
              <code>
                <Text>{value}</Text>
              </code>
            </p>
          ))}
        </div>
        {unchecked.length > 0 && (
          <div>
            <p className="small strong">Not checked:</p>
            <Lines of={unchecked} />
          </div>
        )}
        {advice && <p className="small">{advice}</p>}
      </div>
    </Notice>
  );
}

function Lines({ of }: { readonly of: readonly string[] }): ReactNode {
  return (
    of.length > 0 && (
      <ul className="small">
        {of.map((line, at) => (
          <li key={at}>
            <Text>{line}</Text>
          </li>
        ))}
      </ul>
    )
  );
}
