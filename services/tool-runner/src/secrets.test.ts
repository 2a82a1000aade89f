import { expect, test } from "vitest";
import { createRedactor } from "./secrets.ts";
import { fixture, refused } from "./tools/fixture.ts";

const { redact } = createRedactor(["ticket-\\d{4}", "^pin (?<secret>\\d+)$"]);
const noise = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6";
const line = `${noise}${noise.slice(0, 28)}\n`;

test.each([
  [`key AKIA${noise.toUpperCase().slice(0, 16)} used`, "key [REDACTED] used"],
  [`ghp_${noise}`, "[REDACTED]"],
  [`x-api-key sk-ant-${noise}`, "x-api-key [REDACTED]"],
  [`eyJ${noise}.eyJ${noise}.${noise}`, "[REDACTED]"],
  ["postgres://app:hunter2@db:5432/shop", "postgres://app:[REDACTED]@db:5432/shop"],
  [`Authorization: Bearer ${noise}`, "Authorization: Bearer [REDACTED]"],
  ['{"password": "correct-horse", "user": "app"}', '{"password": "[REDACTED]", "user": "app"}'],
  ["DB_PASSWORD=opensesame\nDB_USER=app", "DB_PASSWORD=[REDACTED]\nDB_USER=app"],
  ["  client-key-data: LS0tLS1CRUdJTg==", "  client-key-data: [REDACTED]"],
  ["GET /login?token=a1b2c3d4&next=1", "GET /login?token=[REDACTED]&next=1"],
  ["- name: DB_PASSWORD\n  value: opensesame", "- name: DB_PASSWORD\n  value: [REDACTED]"],
  [
    `-----BEGIN RSA PRIVATE KEY-----\n${line}-----END RSA PRIVATE KEY-----`,
    "-----BEGIN RSA PRIVATE KEY-----[REDACTED]-----END RSA PRIVATE KEY-----",
  ],
  [`-----BEGIN PRIVATE KEY-----\n${line}`, "-----BEGIN PRIVATE KEY-----[REDACTED]"],
  [`[cut]\n${line}${line}-----END PRIVATE KEY-----`, "[cut]\n[REDACTED]-----END PRIVATE KEY-----"],
  [`aws_secret_access_key = ${noise}/K7`, "aws_secret_access_key = [REDACTED]"],
  ["password = hunter22\nDB_PASSWORD: opensesame", "password = [REDACTED]\nDB_PASSWORD: [REDACTED]"],
  ['{"password": "correct horse battery"}', '{"password": "[REDACTED]"}'],
  ["DB_PASSWORD=Xy7k&9(fjw);kd2", "DB_PASSWORD=[REDACTED]"],
  ["postgres://app:p@ss99word@db", "postgres://app:[REDACTED]@db"],
  [
    JSON.stringify(`-----BEGIN PRIVATE KEY-----\n${line}-----END PRIVATE KEY-----`),
    '"-----BEGIN PRIVATE KEY-----[REDACTED]-----END PRIVATE KEY-----"',
  ],
  ["see ticket-1234\npin 4711", "see [REDACTED]\npin [REDACTED]"],
])("%s", (text, masked) => {
  expect(redact(text)).toBe(masked);
});

test.each([
  "const token = await readToken(1);",
  "password: string;",
  'const pem = "-----BEGIN PRIVATE KEY-----";\nfunction a() {}',
  "# -----BEGIN PRIVATE KEY-----\necho in plain sight",
  "PWD=/home/user1/app SORT_KEY=created_at USE_TOKEN=true",
  'credentials: "include", token: Uint8Array; secret: config.oauth2.secret,',
  "self.password = password\npassword = form.password",
  'existingSecret: postgres-v14 "nextPageToken": "abcdef123"',
  "invalid token: expired_at=2027-01-02T10:00:00Z",
  "http://localhost:3000?email=a@b.com",
  'password: "${DB_PASSWORD}"',
  "API_TOKEN=$TOKEN_2",
  "secretName: checkout-tls-2024",
  "max_tokens: 1000000",
  "http://api:8080/users/a@b",
  "pod disk-pressure-monitor-7d9f8b6c5d-x2k4q and sk-learn-compatible-estimators",
  "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
])("%s is left alone", (text) => {
  expect(redact(text)).toBe(text);
});

test("what was hidden from the model cannot be written back over the secret", async () => {
  const { call, bytes } = fixture({ ".env": "# [REDACTED]\nDB_PASSWORD=opensesame\nPORT=1\n" });
  const { text } = await call("read", { path: ".env" });
  expect(await call("write", { path: ".env", content: text.replace("PORT=1", "PORT=2") })).toEqual(
    refused("in place of a secret"),
  );
  await call("edit", { path: ".env", oldText: "PORT=1", newText: "PORT=2" });
  expect(bytes(".env").toString()).toBe("# [REDACTED]\nDB_PASSWORD=opensesame\nPORT=2\n");
});
