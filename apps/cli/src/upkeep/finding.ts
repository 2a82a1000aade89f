import { messageOf } from "@watchbill/protocol";

export interface Finding {
  name: string;
  ok: boolean;
  detail: string;
  remedy?: string;
}

/** `remedy` is shown only if it is needed. */
export function finding(name: string, ok: boolean, detail: string, remedy: string): Finding {
  return { name, ok, detail, remedy: ok ? undefined : remedy };
}

export function failed(name: string, error: unknown, remedy: string): Finding {
  return finding(name, false, messageOf(error), remedy);
}
