import type { Question } from "@watchbill/sdk";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { useChange } from "../gateway/queries.ts";
import { path, post } from "../gateway/request.ts";
import { useMay } from "../gateway/roles.ts";
import { reveal } from "../parts/exact.tsx";
import { rootOf, runLink } from "../parts/ids.ts";
import { Markdown } from "../parts/markdown.tsx";
import { Failed } from "../parts/states.tsx";
import { TimeLeft } from "../parts/time.tsx";

export function QuestionCard({ question, space }: { question: Question; space: string }): ReactNode {
  const { id, agentID, options } = question;
  const may = useMay();
  const [text, setText] = useState("");
  const answer = useChange(() => post(path`/v1/questions/${id}/answer`, { text }));
  return (
    <article className="card needs" aria-label={`Question from ${agentID}`}>
      <header className="line spread">
        <h2>
          {agentID} has a question in <Link href={runLink(id)}>{rootOf(id)}</Link>
        </h2>
        <TimeLeft until={question.expiresAt} />
      </header>
      <Markdown text={question.text} />
      {may("dispatcher", space) ? (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            answer.mutate();
          }}
        >
          <div className="line">
            {[...new Set(options)].map((option) => (
              <button
                key={option}
                type="button"
                className="chip"
                aria-pressed={text === option}
                onClick={() => setText(option)}
              >
                {reveal(option)}
              </button>
            ))}
          </div>
          <div className="decision">
            <input
              required
              aria-label="Your answer"
              placeholder="Your answer"
              value={text}
              onChange={({ target }) => setText(target.value)}
            />
            <button type="submit" className="primary" disabled={answer.isPending || answer.isSuccess}>
              Answer
            </button>
          </div>
          <Failed error={answer.error} />
        </form>
      ) : (
        <p className="muted">Answering needs the role dispatcher in {space}.</p>
      )}
    </article>
  );
}
