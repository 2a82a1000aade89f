import type { Notice } from "../deliveries/contract.ts";
import { postCard, refreshCards } from "./cards.ts";
import type { Visit } from "./context.ts";
import { asking, result } from "./messages.ts";
import { postOnce } from "./post.ts";
import { rootToken, tokenOf } from "./records.ts";
import { takesPlainReplies, threadOf } from "./threads.ts";

export async function announce(visit: Visit, notice: Notice): Promise<void> {
  if (notice.type === "audit") return;
  const { root } = notice;
  const threadTs = await threadOf(visit, root);
  const tree = rootToken(root);
  switch (notice.type) {
    case "run.started":
      return;
    case "approval.requested":
      await postCard(visit, { root, threadTs, approval: notice.approval });
      break;
    case "question.asked": {
      const hint = takesPlainReplies(visit) ? "Reply to answer." : "Mention this app in a reply to answer.";
      const key = `question.${tokenOf(tree, notice.question.id)}`;
      await postOnce(visit, { key, root, threadTs, message: asking(notice.question, hint) });
      break;
    }
    case "run.finished":
      await postOnce(visit, { key: `result.${tree}`, root, threadTs, message: result(root, notice.run) });
  }
  await refreshCards(visit, root);
}
