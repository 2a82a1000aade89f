import { type ReactNode, useState } from "react";

const KEY = "watchbill.theme";

export function restoreTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? "system";
}

export function ThemeChoice(): ReactNode {
  const [theme, setTheme] = useState(document.documentElement.dataset.theme);
  return (
    <label>
      Theme
      <select
        value={theme}
        onChange={({ target }) => {
          localStorage.setItem(KEY, target.value);
          restoreTheme();
          setTheme(target.value);
        }}
      >
        <option value="system">As the system</option>
        <option value="light">Light</option>
        <option value="dark">Dark</option>
      </select>
    </label>
  );
}
