import { afterEach, expect, test, vi } from "vitest";
import { MODEL_DEFAULT, successorOf } from "./models.ts";

afterEach(() => vi.useRealTimers());

test.each([
  { id: "claude-3-5-sonnet-20241022", successor: MODEL_DEFAULT },
  { id: "claude-sonnet-4-20250514", successor: MODEL_DEFAULT },
  { id: "claude-opus-4-1", successor: MODEL_DEFAULT },
  { id: "claude-sonnet-4-6" },
  { id: MODEL_DEFAULT },
  { id: "claude-opus-4-5" },
  { id: "claude-opus-4-5", now: "2027-02-01", successor: "claude-opus-5-5" },
  { provider: "deepseek", id: "deepseek-coder", successor: "deepseek-flash" },
  { provider: "ollama", id: "deepseek-coder" },
])("$id gives way to $successor", ({ provider = "anthropic", id, now = "2027-01-01", successor }) => {
  vi.setSystemTime(now);
  expect(successorOf(provider, id)).toBe(successor);
});
