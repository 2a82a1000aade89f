import type { Program, Table } from "./program.ts";

const READS: Program = { reads: true };

export const KUBERNETES: Table = {
  "kubectl oc": {
    sharesOptions: true,
    spellings: [
      "-n --namespace",
      "-A --all-namespaces",
      "-f --filename",
      "-l --selector",
      "-o --output",
      "namespace namespaces ns",
      "pod pods po",
      "deployment deployments deploy",
      "service services svc",
      "node nodes no",
      "secret secrets",
      "configmap configmaps cm",
      "statefulset statefulsets sts",
      "daemonset daemonsets ds",
      "persistentvolume persistentvolumes pv",
      "persistentvolumeclaim persistentvolumeclaims pvc",
    ],
    valued: `-n -f -l -o -c --container -s --server -v --v --context --cluster --user --token --as --as-group
      --as-uid --kubeconfig --request-timeout --cache-dir --certificate-authority --client-certificate
      --client-key --tls-server-name --field-selector --sort-by --profile --profile-output`,
    flags: "--insecure-skip-tls-verify --match-server-version --warnings-as-errors --disable-compression",
    // A kubeconfig can name any program as its source of credentials.
    writes: "--kubeconfig --kuberc --cache-dir --profile --profile-output --log-file --log-dir",
    commands: {
      "get describe top explain events version api-resources api-versions wait": READS,
      logs: { reads: true, flags: "-f --follow -p", valued: "--tail --since --since-time" },
      "cluster-info": { reads: true, writes: "--output-directory" },
      config: { commands: { "view current-context get-contexts get-clusters get-users": READS } },
      auth: { commands: { "can-i whoami": READS } },
      rollout: { commands: { "status history": READS } },
      "exec debug run": {
        runs: "command",
        skip: 1,
        valued: "--image --target --restart --env",
        flags: "-i --stdin -t --tty -q --rm --command",
      },
    },
  },
  helm: {
    sharesOptions: true,
    spellings: ["-n --namespace", "uninstall delete del un", "list ls", "history hist"],
    valued: "-n --kube-context --kubeconfig --kube-apiserver --kube-token --repository-cache",
    flags: "--debug",
    writes: "--kubeconfig",
    hides: "--post-renderer",
    commands: {
      "list status history get show inspect search version env lint": READS,
      template: { reads: true, writes: "--output-dir --dependency-update" },
      "repo dependency plugin": { commands: { list: READS } },
    },
  },
};
