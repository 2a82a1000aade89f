import type { ReactNode } from "react";

/** A link that somebody else wrote. Only a web address becomes one, and its host shows beside the words. */
export function OutsideLink({ href = "", children }: { href?: string; children?: ReactNode }): ReactNode {
  const url = URL.canParse(href) ? new URL(href) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) return children;
  return (
    <>
      <a href={url.href} title={url.href} target="_blank" rel="noreferrer">
        {children}
      </a>{" "}
      <bdi className="muted">({url.host})</bdi>
    </>
  );
}
