import { paint } from "./output.ts";

export interface Branch {
  status: string;
  label: string;
  /** Lines that go under the label. */
  notes?: string[];
  children: Branch[];
}

const MARKS: Record<string, [mark: string, colour: "green" | "red" | "yellow" | "cyan"]> = {
  completed: ["✓", "green"],
  failed: ["✗", "red"],
  cancelled: ["■", "red"],
  waiting: ["?", "yellow"],
};

/** Joins drawings to the line above them. */
export function hang(drawings: string[][]): string[] {
  return drawings.flatMap((lines, index) => {
    const [first, rest] = index === drawings.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    return lines.map((line, at) => (at === 0 ? first : rest) + line);
  });
}

export function drawTree({ status, label, notes = [], children }: Branch): string[] {
  const [mark, colour] = MARKS[status] ?? ["●", "cyan"];
  const rail = children.length > 0 ? "│" : " ";
  return [
    `${paint(colour, mark)} ${label}`,
    ...notes.map((line) => rail + line),
    ...hang(children.map(drawTree)),
  ];
}
