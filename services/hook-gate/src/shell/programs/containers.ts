import type { Program, Table } from "./program.ts";

const READS: Program = { reads: true };

const EXEC: Program = {
  runs: "command",
  skip: 1,
  valued: `-e --env --env-file -u --user -w --workdir -v --volume -p --publish -m --memory -l --label --name
    --network --mount --platform --restart --cpus --entrypoint`,
  flags: "-i --interactive -t --tty -d --detach -T --rm --privileged --init --read-only",
  hides: "--entrypoint",
};

const REMOVE: Program = { spellings: ["-f --force", "-v --volumes"] };

const COMPOSE: Program = {
  valued: "-f --file -p --project-name --profile --env-file --project-directory",
  commands: {
    "ps logs ls top images port events version": READS,
    config: { reads: true, writes: "-o --output" },
    "exec run": EXEC,
    "down rm": REMOVE,
  },
};

const OF_CONTAINERS: Table = { "logs inspect top stats port diff": READS, "exec run": EXEC, rm: REMOVE };

export const CONTAINERS: Table = {
  "docker podman nerdctl": {
    valued: "-H --host -c --context --config -l --log-level",
    flags: "-D --debug --tls --tlsverify",
    writes: "--config",
    commands: {
      ...OF_CONTAINERS,
      "ps images info version history events search": READS,
      rmi: REMOVE,
      container: { commands: { ...OF_CONTAINERS, "ls list ps": READS } },
      "image volume network context node service stack": {
        commands: { "ls list inspect history ps logs show": READS, rm: REMOVE },
      },
      system: { commands: { "df info events": READS } },
      compose: COMPOSE,
    },
  },
  "docker-compose": COMPOSE,
  crictl: {
    commands: { "ps pods images logs inspect inspectp inspecti stats info version": READS, exec: EXEC },
  },
};
