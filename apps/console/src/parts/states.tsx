import { Component, type ReactNode } from "react";

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      <p className="muted">{children}</p>
    </div>
  );
}

export function Failed({ error }: { error: Error | null | undefined }): ReactNode {
  return (
    error && (
      <p role="alert" className="notice bad">
        {error.message}
      </p>
    )
  );
}

/** Stands in for what has not come. What has come stays on screen through later errors. */
export function Pending({ error }: { error: Error | null | undefined }): ReactNode {
  if (error) return <Failed error={error} />;
  return (
    <p role="status" className="empty muted loading">
      Loading…
    </p>
  );
}

/** Keeps what cannot be drawn from taking the rest of the page with it. */
export class Boundary extends Component<{ fallback: ReactNode; children: ReactNode }, { broken: boolean }> {
  override state = { broken: false };

  static getDerivedStateFromError(): { broken: boolean } {
    return { broken: true };
  }

  override render(): ReactNode {
    return this.state.broken ? this.props.fallback : this.props.children;
  }
}
