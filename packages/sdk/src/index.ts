export * from "./agents/index.ts";
export * from "./client/index.ts";
export * from "./tools/index.ts";
