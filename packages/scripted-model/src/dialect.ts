/** Several providers share a wire format, so the model's id says whose rules apply. */
export function dialectOf(
  model: string,
): "ollama" | "deepseek" | "openai-plain" | "openai-reasoning" | undefined {
  if (model.includes(":")) return "ollama";
  if (model.startsWith("deepseek-")) return "deepseek";
  if (/^gpt-[34]/.test(model)) return "openai-plain";
  return /^(gpt-|o)\d/.test(model) ? "openai-reasoning" : undefined;
}
