/** Older servers can lose whole streams when they crash. */
export const NATS_VERSION_MIN = "2.10.23";

export function isAtLeast(version: string, least: string): boolean {
  return version.localeCompare(least, "en", { numeric: true }) >= 0;
}
