import { expect, test } from "vitest";
import { identityOfClaims } from "./claims.ts";

const terms = (oidc = {}) => ({
  tokens: [{ name: "Pager", roles: [], groups: [] }],
  groups: { sre: [{ role: "approver" as const, spaces: ["ops"] }] },
  oidc: { nameClaim: "sub", groupsClaim: "groups", ...oidc },
});

test.each([
  ...["admin", "Admin", "ａdmin", "nats", "pager", "alerts:grafana", "slack:U1"],
  ...["", " admin", "admin\u200b", "a\nb", "a".repeat(257), 7, undefined],
])("nobody signs in as %j", (sub) => {
  expect(() => identityOfClaims(terms(), { sub })).toThrow("Your token is valid, but");
});

test.each([
  [true, "ada@example.com"],
  ["true", "ada@example.com"],
  [false, undefined],
  ["false", undefined],
  [undefined, undefined],
])("with email_verified %j, the email is %j", (email_verified, email) => {
  const claims = { sub: "u1", email: "Ada@Example.com", email_verified };
  expect(identityOfClaims(terms(), claims)).toMatchObject({ name: "u1", email });
  const byEmail = () => identityOfClaims(terms({ nameClaim: "email" }), claims).name;
  if (email) expect(byEmail()).toBe(email);
  else expect(byEmail).toThrow("no verified email");
});

test.each([
  ["groups", { groups: ["sre", "constructor", 1] }, 1],
  ["groups", { groups: "sre" }, 1],
  ["realm_access.roles", { realm_access: { roles: ["sre"] } }, 1],
  ["https://example.com/groups", { "https://example.com/groups": ["sre"] }, 1],
  ["groups", { groups: ["SRE", "sre-2"] }, 0],
  ["realm_access.roles", {}, 0],
])("the claim %s of %j gives %i roles", (groupsClaim, claims, count) => {
  expect(identityOfClaims(terms({ groupsClaim }), { sub: "u1", ...claims }).grants).toHaveLength(count);
});
