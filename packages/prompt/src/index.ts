export { renderSkills, renderSystemPrompt } from "./system-prompt.ts";
export { checkTemplate } from "./template.ts";
