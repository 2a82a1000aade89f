import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Exact } from "./exact.tsx";
import { OutsideLink } from "./outside-link.tsx";
import { Boundary } from "./states.tsx";

/** Parsing more than this could hold the page up. */
const LENGTH_MAX = 30_000;

/** A model's headings are no part of the page's outline. */
function Heading({ children }: { children?: ReactNode }): ReactNode {
  return <p className="heading">{children}</p>;
}

const COMPONENTS: Components = {
  ...{ h1: Heading, h2: Heading, h3: Heading, h4: Heading, h5: Heading, h6: Heading },
  a: OutsideLink,
  // A command may be copied from here, so it must read as it runs.
  code: ({ children }) => (
    <code>
      <Exact text={String(children ?? "")} />
    </code>
  ),
  // Fetching an image would send its address, and whatever a model put in it, to a stranger.
  img: ({ alt }) => <span className="muted">[image not loaded{alt && `: ${alt}`}]</span>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

/** HTML in the text stays text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const plain = <p>{text}</p>;
  return (
    <div className="markdown">
      {text.length > LENGTH_MAX ? (
        plain
      ) : (
        <Boundary fallback={plain}>
          <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
            {text}
          </ReactMarkdown>
        </Boundary>
      )}
    </div>
  );
});
