import { paint } from "./output.ts";

export interface Branch {
  status: string;
  label: string;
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

export function markOf(status: string): string {
  const [mark, colour] = MARKS[status] ?? ["●", "cyan"];
  return paint(colour, mark);
}

export function drawTree({ status, label, children }: Branch): string[] {
  return [`${markOf(status)} ${label}`, ...hang(children.map(drawTree))];
}
