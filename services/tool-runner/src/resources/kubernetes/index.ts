import type { Kind } from "../contract.ts";

export const kubernetes: Kind = { open: () => ({ operations: async () => [] }) };
