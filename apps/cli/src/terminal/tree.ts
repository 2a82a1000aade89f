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

export function drawTree({ status, label, children }: Branch): string[] {
  const [mark, colour] = MARKS[status] ?? ["●", "cyan"];
  const below = children.flatMap((child, index) => {
    const [first, rest] = index === children.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    return drawTree(child).map((line, at) => (at === 0 ? first : rest) + line);
  });
  return [`${paint(colour, mark)} ${label}`, ...below];
}
