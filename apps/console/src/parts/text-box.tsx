import type { ComponentProps, ReactNode } from "react";

/** Ctrl+Enter or ⌘+Enter presses its form's button. */
export function TextBox(props: ComponentProps<"textarea">): ReactNode {
  return (
    <textarea
      required
      rows={2}
      onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
        if (key === "Enter" && (ctrlKey || metaKey))
          currentTarget.form?.querySelector<HTMLElement>("[type=submit]")?.click();
      }}
      {...props}
    />
  );
}
