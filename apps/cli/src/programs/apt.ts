import { mkdir, mkdtemp, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "@watchbill/protocol";
import { type Environment, runTool } from "./program.ts";

const DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";

/**
 * The machine's apt settings still apply, for their proxies and mirrors. These keep apt from writing outside
 * its folder, which the update hooks would, and from taking anything unsigned.
 */
const SETTINGS = `
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear Acquire::IndexTargets::deb-src;
Acquire::Languages "none";
Acquire::AllowInsecureRepositories "false";
APT::Get::AllowUnauthenticated "false";
APT::Update::Error-Mode "any";
APT::Sandbox::User "root";
`;

interface Place {
  cwd: string;
  env: Environment;
}

/** Asks apt, which reads both formats of sources.list and needs no fetched lists to answer. */
async function mirrorsOf(releases: string[], place: Place): Promise<string[]> {
  const format = "$(RELEASE) $(REPO_URI)";
  const query = ["indextargets", "--no-release-info", "--format", format, "Component: main"];
  const rows = (await runTool("apt-get", query, place)).split("\n").map((line) => line.split(" "));
  return [
    ...new Set(rows.flatMap(([release = "", uri]) => (uri && releases.includes(release) ? [uri] : []))),
  ];
}

function aptGet(args: string[], place: Place): Promise<string> {
  const own = ["-c", join(place.cwd, "apt.conf"), "-o", `Dir::Cache=${place.cwd}`];
  return runTool("apt-get", ["-qq", ...own, ...args], place);
}

/** Downloads with lists of its own, from the one source given or else from the machine's. */
async function downloadAfresh(name: string, place: Place, source?: string): Promise<void> {
  const state = await mkdtemp(join(place.cwd, "apt-"));
  await mkdir(join(state, "lists", "partial"), { recursive: true });
  const options = [`Dir::State::Lists=${state}/lists`];
  if (source) {
    await writeFile(join(state, "sources.list"), `${source}\n`);
    options.push(
      `Dir::Etc::SourceList=${state}/sources.list`,
      "Dir::Etc::SourceParts=-",
      // An installed version, a pin or a default release would each steer apt away from this source.
      "Dir::State::Status=/dev/null",
      "Dir::Etc::Preferences=-",
      "Dir::Etc::PreferencesParts=-",
      "APT::Default-Release=",
    );
  }
  const args = options.flatMap((option) => ["-o", option]);
  // One broken source does not matter while another has the package. If none has, it is the likely cause.
  const broken = await aptGet([...args, "update"], place).then(
    () => undefined,
    (error: unknown) => error,
  );
  await aptGet([...args, "download", name], place).catch((error: unknown) => {
    throw broken ?? error;
  });
}

/** Other vendors also name their suites after Debian's. Only a real mirror passes Debian's keyring. */
async function downloadFromSuite(name: string, { suite, mirrors }: OtherSuite, place: Place): Promise<void> {
  const problems: string[] = [];
  for (const mirror of await mirrorsOf(mirrors, place)) {
    try {
      return await downloadAfresh(name, place, `deb [signed-by=${DEBIAN_KEYRING}] ${mirror} ${suite} main`);
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  throw new Error(problems.join("; ") || "apt's sources name no Debian mirror");
}

interface OtherSuite {
  suite: string;
  /** What the machine's sources may call its own release. Their mirrors carry the other suite too. */
  mirrors: string[];
}

export interface DebianPackage {
  name: string;
  /** The program's path inside the package. */
  file: string;
  /** Set where the machine's own release will not do. */
  from?: OtherSuite;
}

/** Unpacks a signed package in `scratch`, without root, and returns the program's path there. */
export async function fetchPackage(
  wanted: DebianPackage,
  scratch: string,
  env: Environment,
): Promise<string> {
  const { name, file, from } = wanted;
  const place = { cwd: scratch, env };
  await writeFile(join(scratch, "apt.conf"), SETTINGS);
  if (from) await downloadFromSuite(name, from, place);
  // The machine's lists save an update, but they may be stale or never fetched.
  else await aptGet(["download", name], place).catch(() => downloadAfresh(name, place));
  const archive = (await readdir(scratch)).find((entry) => entry.endsWith(".deb"));
  if (!archive) throw new Error(`apt-get downloaded no package for ${name}`);
  await runTool("dpkg-deb", ["--extract", archive, "unpacked"], place);
  return join(scratch, "unpacked", file);
}
