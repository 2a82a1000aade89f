import { create } from "@bufbuild/protobuf";
import { loadCode, type ServiceContext } from "@watchbill/platform";
import {
  type CodeRef,
  DescribeAgentsResponseSchema,
  OperatorService,
  type Program,
} from "@watchbill/protocol";

/** Gives nothing if the trusted folder has no such agent at that version. */
export type Programs = (code: CodeRef) => Program | undefined;

/** Loads the agents in code and describes them to the registry. */
export async function servePrograms({ settings, server }: ServiceContext): Promise<Programs> {
  const { agents } = await loadCode(settings);
  const description = create(DescribeAgentsResponseSchema, {
    agents: [...agents.values()].map(({ file, value: { id, version, declaration } }) => ({
      code: { id, version },
      file,
      frontMatter: JSON.stringify(declaration.frontMatter),
      prompt: declaration.prompt,
    })),
  });
  server.serve(OperatorService.method.describeAgents, async () => description);
  return ({ id, version }) => {
    const program = agents.get(id)?.value;
    return program?.version === version ? program : undefined;
  };
}
