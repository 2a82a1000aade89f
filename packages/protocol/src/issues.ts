import { z } from "zod";

const SHOWN_MAX = 5;

/** One line that names each field that a schema refused, and why. */
export function describeIssues({ issues }: z.ZodError): string {
  const lines = issues.slice(0, SHOWN_MAX).map(({ path, message }) => {
    const field = z.core.toDotPath(path);
    return (field ? `${field}: ${message}` : message).slice(0, 400);
  });
  if (issues.length > SHOWN_MAX) lines.push(`and ${issues.length - SHOWN_MAX} more`);
  return lines.join("; ");
}
