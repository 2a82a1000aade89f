# Argo CD runs the chart's hook before each sync. It creates the credentials once, and then leaves them alone.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: watchbill
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/watchbill.git
    targetRevision: main
    path: deploy/helm/watchbill
    helm:
      valuesObject:
        profile: pilot
        image: { registry: registry.example.com/platform }
        operator: { existingSecret: model-keys }
  destination:
    server: https://kubernetes.default.svc
    namespace: watchbill
  syncPolicy:
    automated: { prune: true, selfHeal: true }
    syncOptions: [CreateNamespace=true]
    managedNamespaceMetadata:
      labels: { pod-security.kubernetes.io/enforce: restricted }
