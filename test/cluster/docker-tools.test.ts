import { devNull } from "node:os";
import { loadSettings } from "@watchbill/platform";
import { beforeAll } from "vitest";
import { useSandbox } from "../../services/tool-runner/src/tools/fixture.ts";
import { buildImage } from "./docker-image.ts";
import { passesToolTests } from "./tool-tests.ts";

const image = "local/tools:1";

beforeAll(() => {
  buildImage(image, "sh bash cat chmod env git id ls paste sleep sort touch uname".split(" "));
  const defaults = loadSettings({ WATCHBILL_CONFIG: devNull });
  useSandbox({ settings: { ...defaults, sandbox: { ...defaults.sandbox, kind: "docker", image } } });
});

passesToolTests();
