import type { ReactNode } from 'react';
import icon from '../icon.svg';

export function Brand({ children }: { readonly children?: ReactNode }): ReactNode {
  return (
    <div className="brand">
      <img src={icon} alt="" width={24} height={24} />
      Custody
      {children}
    </div>
  );
}
