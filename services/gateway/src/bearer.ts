/** The token in an Authorization header, or nothing. */
export function bearerToken(authorization = ""): string {
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "";
}
