import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFileSync, unwatchFile, watchFile } from "node:fs";
import { dirname, resolve } from "node:path";
import { type ConnectionOptions, createSecureContext } from "node:tls";
import { Fault, messageOf } from "@watchbill/protocol";
import type { Settings } from "./settings.ts";

export interface CertificateFiles {
  certFile: string;
  keyFile: string;
}

export interface Certificate {
  cert: Buffer;
  key: Buffer;
}

export function certificateFiles({ gateway: { tls }, file = "." }: Settings): CertificateFiles | undefined {
  return (
    tls && { certFile: resolve(dirname(file), tls.certFile), keyFile: resolve(dirname(file), tls.keyFile) }
  );
}

export function readCertificate({ certFile, keyFile }: CertificateFiles): Certificate {
  try {
    const certificate = { cert: readFileSync(certFile), key: readFileSync(keyFile) };
    // An empty file, or a key of another kind, would otherwise fail only at each handshake.
    if (!new X509Certificate(certificate.cert).checkPrivateKey(createPrivateKey(certificate.key)))
      throw new Error("the key is not this certificate's");
    createSecureContext(certificate);
    return certificate;
  } catch (error) {
    const remedy = "Give a certificate and its unencrypted key, in PEM.";
    throw new Fault(
      "INVALID_SETTINGS",
      `gateway.tls: cannot use ${certFile} and ${keyFile} (${messageOf(error)}). ${remedy}`,
    );
  }
}

/** Polls, which follows the links that Kubernetes swaps. Gives the way to stop. */
export function watchCertificate(
  files: CertificateFiles,
  { onRenewed, onProblem }: { onRenewed(certificate: Certificate): void; onProblem?(error: unknown): void },
): () => void {
  const reload = (): void => {
    try {
      onRenewed(readCertificate(files));
    } catch (error) {
      onProblem?.(error);
    }
  };
  const paths = [files.certFile, files.keyFile];
  for (const path of paths) watchFile(path, { interval: 1000, persistent: false }, reload);
  return () => {
    for (const path of paths) unwatchFile(path, reload);
  };
}

/** For reaching our own ports on loopback: the peer must hold this very certificate, whatever it names. */
export function pinnedTo(certFile: string): ConnectionOptions & { allowPartialTrustChain: true } {
  return {
    allowPartialTrustChain: true,
    checkServerIdentity: (_host, { raw }) =>
      raw.equals(new X509Certificate(readFileSync(certFile)).raw)
        ? undefined
        : new Error(`its certificate is not the one in ${certFile}`),
  };
}
