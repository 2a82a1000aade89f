import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import { messageOf } from "@watchbill/protocol";
import type { Host } from "../contract.ts";

interface Source {
  kubeconfig?: string;
  context?: string;
}

function filesOf({ kubeconfig }: Source, { env }: Host): string[] {
  if (kubeconfig) return [kubeconfig];
  const usual = env.HOME ? join(env.HOME, ".kube", "config") : "";
  return (env.KUBECONFIG || usual).split(delimiter).filter((file) => existsSync(file));
}

/** As in kubectl, the first file to give a name or a current context wins. */
export async function loadKubeconfig(source: Source, host: Host): Promise<KubeConfig> {
  // The package's index would load a class for every type in Kubernetes.
  const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
  const config = new KubeConfig();
  const files = filesOf(source, host);
  for (const file of files) {
    const part = new KubeConfig();
    try {
      part.loadFromFile(file);
    } catch (error) {
      // A syntax error goes on to quote the file.
      throw new Error(
        `Cannot read the kubeconfig of "${host.name}", ${file}: ${messageOf(error).split("\n")[0]}`,
      );
    }
    config.clusters.push(...part.clusters);
    config.users.push(...part.users);
    config.contexts.push(...part.contexts);
    config.currentContext ||= part.currentContext;
  }
  if (files.length === 0) {
    if (host.env.KUBECONFIG || !host.env.KUBERNETES_SERVICE_HOST)
      throw new Error(
        `"${host.name}" has no kubeconfig. Its operator must set its \`kubeconfig\`, or KUBECONFIG.`,
      );
    config.loadFromCluster();
  }
  if (source.context) config.setCurrentContext(source.context);
  if (!config.getCurrentCluster()) {
    const known = config.contexts.map(({ name }) => name).join(", ");
    throw new Error(
      `The kubeconfig of "${host.name}" has no cluster for the context "${config.currentContext ?? ""}". Its operator must set \`context\` to one of: ${known}.`,
    );
  }
  const user = config.getCurrentUser();
  for (const secret of [user?.token, user?.password, user?.keyData]) if (secret) host.conceal(secret);
  return config;
}
