import { expect, test } from "vitest";
import { mask } from "./masking.ts";

const env = (name: string, value: string): object => ({ env: [{ name, value }] });

test.each<object>([
  { kind: "Secret", data: { a: "quince" }, stringData: { b: "quince" } },
  { kind: "Secret", metadata: { annotations: { copy: "quince" } } },
  { annotations: { "kubectl.kubernetes.io/last-applied-configuration": "quince" } },
  { annotations: { original: JSON.stringify(env("DB_PASSWORD", "quince")) } },
  { spec: { manifests: [{ kind: "Secret", data: { a: "quince" } }] } },
  { data: { "a.yaml": "kind: Secret\ndata:\n  a: quince" } },
  { data: { "app.ini": "host = db\npassword = quince\n" } },
  { spec: { adminPassword: "quince" } },
  { httpHeaders: [{ name: "Authorization", value: "quince" }] },
  ...["PGPASSWORD", "MYSQL_PWD", "DB_PASS", "STRIPE_KEY", "apiToken"].map((name) => env(name, "a quince")),
  env("STORE", "redis://:quince@cache"),
  env("STORE", "postgres://app:a@b/quince@db/app"),
  env("STORE", "app:quince@tcp(db:3306)/app"),
  env("STORE", "Server=db;Password=quince;"),
  env("JAVA_OPTS", "-Xmx1g -Ddb.password=quince"),
  { args: ["--password", "a quince"] },
  { args: ["--password=a quince"] },
  { args: ["--requirepass", "quince"] },
  { command: ["app", "--token"], args: ["quince"] },
  { command: ["mysql"], args: ["-uroot", "-pquince"] },
  { command: ["redis-cli", "-a", "quince"] },
  { command: ["curl", "-u", "app:quince"] },
  { command: ["sh", "-c", "PGPASSWORD='a quince' psql && mysql -pquince && app --secret quince"] },
])("hides the secret in %j", (object) => {
  expect(JSON.stringify(mask(object))).not.toContain("quince");
});

test.each<object>([
  env("POOL", "20"),
  env("PASSWORD_FILE", "/run/password"),
  env("STORE", "postgres://app:$(DB_PASSWORD)@db/app"),
  { env: [{ name: "DB_PASSWORD", valueFrom: { secretKeyRef: { name: "login", key: "word" } } }] },
  { volumes: [{ secret: { secretName: "login" } }], topologyKey: "zone" },
  { args: ["-p", "8080", "--token-file", "/run/token", "--auth", "--verbose"] },
])("keeps %j", (object) => {
  expect(mask(object)).toEqual(object);
});
