import { createRoot } from "react-dom/client";
import { SignedIn } from "./session/index.tsx";
import { Console } from "./shell/console.tsx";
import { restoreTheme } from "./shell/theme.tsx";
import "./styles/index.css";

restoreTheme();
const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <SignedIn>
      <Console />
    </SignedIn>,
  );
}
