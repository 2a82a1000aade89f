import type { Permit } from "@watchbill/protocol";
import { Capture } from "./capture.ts";

/** Where the output of calls goes. */
export interface Outputs {
  capture(permit: Permit): Capture;
}

export function createOutputs(_options: { folder?: string; redact(text: string): string }): Outputs {
  return { capture: () => new Capture() };
}
