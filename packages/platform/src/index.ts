export { adminPortOf, serveAdmin } from "./admin-port.ts";
export { type Header, type Message, readArchive, writeArchive } from "./backup/archive.ts";
export { dump, QUEUES, TREES } from "./backup/dump.ts";
export { Loader } from "./backup/loader.ts";
export {
  type Bus,
  connectBus,
  connectionOptions,
  type NatsAccess,
  natsAccess,
  publishSurely,
} from "./bus.ts";
export {
  type Certificate,
  type CertificateFiles,
  certificateFiles,
  pinnedTo,
  readCertificate,
  watchCertificate,
} from "./certificate.ts";
export { loadCode } from "./code.ts";
export { codeResource, grantsOf, type Holding, holdingsOf, holdsSandbox } from "./code-grants.ts";
export { CODE, codeFolder } from "./code-settings.ts";
export type { Definitions, Roster } from "./definitions.ts";
export { digestOf } from "./digest.ts";
export { every } from "./every.ts";
export { type Keys, loadKeys, SIGNERS } from "./keys.ts";
export type { Log } from "./log.ts";
export { type Gauge, type Labels, type Metrics, type Recorder, SCRAPE_TYPE } from "./metrics/contract.ts";
export { openMetrics } from "./metrics/index.ts";
export { OUTAGE_MS, persist } from "./persist.ts";
export { type Disposal, follow, type Worker, work } from "./queue.ts";
export { callRoll, ROLL_CALL } from "./roll-call.ts";
export { readOrCreate } from "./secret-file.ts";
export { type Running, type ServiceContext, type Site, startService } from "./service.ts";
export { type Env, loadSettings, retention, type Settings } from "./settings.ts";
export { Store, type Stored } from "./store.ts";
export {
  type Drift,
  driftOf,
  ensureStreams,
  FORMAT,
  listStreams,
  STREAM_NAMES,
  storageUse,
} from "./topology.ts";
export { formatTraceparent, parseTraceparent, randomHex, traceIdOf } from "./traceparent.ts";
export type { Span, Tracer } from "./tracing.ts";
