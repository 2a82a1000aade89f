import { describe, expect, test } from "vitest";
import { readShell } from "./index.ts";

/** One command a line. A ⏎ is a line break inside one. */
const lines = ({ raw }: TemplateStringsArray): string[] =>
  raw
    .join("")
    .trim()
    .split("\n")
    .map((line) => line.trim().replaceAll("⏎", "\n").replaceAll("\\${", "${").replaceAll("\\`", "`"));

function kindOf(source: string, variables?: Record<string, string>): string {
  const { syntaxError, readsOnly, opaque } = readShell(source, variables);
  return syntaxError ? "error" : readsOnly ? "reads" : opaque ? "opaque" : "changes";
}

describe.each(
  Object.entries({
    reads: lines`
      # nothing but a comment
      /usr/bin/head -c 100 a >/dev/null 2>&1
      ls {a,b}/*.{yml,yaml} ~ >&2
      LC_ALL=C sort -t: -k2,2n a | uniq -c | tee /dev/stderr
      diff <(sort a) <(sort b)
      while IFS= read -r line; do echo "\${line%% *}"; done < a
      case $1 in a) ls ;; *) pwd ;; esac
      for f in *.log; do sed -n 1p "$f"; done
      for p in api web; do kubectl logs -f $p; done
      for ((i = 0; i < 3; i++)); do echo $((i * 2)); done
      for i in {1..3}; do sed -n "$((i + 1))p" a; done
      n=$(wc -l < a); [[ $n -gt 3 ]] && echo $((n - 1))
      echo $(( $(date +%s) - 60 ))
      NS=shop && kubectl get pods -n $NS
      kubectl -n "$NS" get deploy -o wide
      set -euo pipefail; show() { cat "$1"; }; show a
      [ -f "$f" ] && [ "$a" = b ] && printf '%s\n' "$f"
      timeout -s KILL 5 nice -n 3 env TZ=UTC date -Iseconds
      time bash -lc 'ls | wc -l'
      watch -n 5 'kubectl top pods | head'
      command -v reboot
      kubectl logs $(kubectl get pods -o name | head -1); git show "$(git rev-parse HEAD)"
      python3 --version
      find . -name -delete -o -name '*.log' -exec grep -l x {} +
      find . -print0 | xargs -0 -n1 wc -l
      sed -E -e 's/[/]w/e/g;/^e/,+2{p;d}' -e '$!N; y/ab/we/' a
      sed '/start/I,/end/!d; s|a|b|2' a
      awk -F'|' '$3 > 5 && /a|b/ { n[$1] += $2 / 2; if ($4 > 1) print $1 "|" ($2 > 3) }' a
      git --no-pager -C repo -c color.ui=never log -p -Sfoo --stat -- src
      git branch -avv; git tag -l 'v*'; git remote -v; git stash list; git config user.name; git reflog -5
      git diff --text --name-only main...HEAD
      GIT_PAGER=cat git show HEAD:a
      kubectl auth can-i delete pods; kubectl rollout status deploy/api; kubectl config view
      helm -n shop ls; helm get values api
      docker compose -f a.yml logs; docker container ls; docker inspect api
      systemctl --no-pager status api; journalctl -u api --since today; ip -br addr show
      tar tzf a.tgz; gzip -dc a.gz; unzip -l a.zip
      cat <<'E'⏎$(reboot)⏎E`,
    changes: lines`
      ./cat a
      /usr/bin/../../tmp/ls
      ls &> out
      ls >& out
      ls > "$out"
      cat <> a
      { ls; } >| out
      cat < /dev/tcp/localhost/80
      > a
      PATH=. ; ls
      for PATH in .; do ls; done
      read PATH; ls
      export KUBECONFIG=a; kubectl get pods
      SOME_SETTING=1 ls
      set -a
      false && touch() { :; }; touch a
      touch() { :; }; command touch a
      sort -ro a a
      sort --out=a a
      sort $flags a
      git show $(git rev-parse --output=a)
      git show $(head -1 a)
      x=-n; for i in 1 2; do sort $x a; x=-oa; done
      false && x=-n; sort $x a
      x=-n; bash -c 'sort $x a'
      for x in -oa -n; do sort $x a; done
      uniq a b
      uniq *.txt
      sed -ni p a
      sed --in-pl p a
      sed -n '/x/w out' a
      sed 's/a/b/gw out' a
      awk '{ print $1 > "out" }' a
      awk '{ printf("%s",⏎ $1) >> $2 }' a
      find . -fprint out
      find "$dir" -name a
      ls | xargs sort
      date -s now
      date 010100002030
      tar xf a.tgz
      gzip a
      git diff --output=a
      git log --format -- --output=a
      git branch new
      git branch --list -D old
      git tag v1
      git config user.name x
      git remote add a b
      git stash
      git reflog expire --all
      kubectl --unheard-of get apply
      kubectl config use-context prod
      journalctl --vacuum-time=1s
      ip link set lo down
      sudo ls
      python3 -m pytest
      node build.js
      constructor`,
    opaque: lines`
      "$tool" a
      /bin/l? a
      $(which ls)
      \`echo ls\`
      sh fix.sh
      source ./env
      bash -c "cat $file"
      sh -c 'echo &>/dev/null touch a'
      ls | xargs -I{} sh -c 'cat {}'
      timeout $t ls
      timeout --unheard-of 1 2 ls
      find . $more
      perl -pe 1 a
      python3 - <<E⏎print(1)⏎E
      sed '1e ls' a
      sed 's/a/b/e' a
      sed "s/a/$b/" a
      awk '{ print | "sh" }' a
      awk 'BEGIN { "date" | getline d }'
      awk -f prog.awk a
      rg --pre ./x a
      git -c alias.x='!ls' x
      GIT_EXTERNAL_DIFF=./x git diff
      alias ls=pwd
      x=$(cat a); echo $((x))
      read x; [[ $x -eq 1 ]]
      echo \${a[$(cat b)]}
      echo \${!x}
      echo \${x@P}
      printf -v 'a[$(ls)]' x
      test -v 'a[$(ls)]'
      cat <<E⏎\${a:-'$(ls)'}⏎E
      awk '/[]a][^][]a][^][]a][^][]a][^][]a][^][]a][^][]a][^][]a][^][]a][^][]a][^][]a][^][]a][^]'
      declare -n ref=x`,
    error: lines`
      echo "a
      ls |
      if true; then ls
      echo $(if)
      echo \`echo "a\`
      bash -c 'ls )'`,
  }),
)("%s", (kind, sources) => {
  test.each(sources)("%s", (source) => expect(kindOf(source)).toBe(kind));
});

test.each([
  ["rm -rf", "rm build -vRf", "yes"],
  ["rm -rf", "rm --rec --for build", "yes"],
  ["rm -rf", "{rm,-r{,f}} build", "yes"],
  ["rm -rf", "$'\\x72'\"\"\\m -rf build", "yes"],
  ["rm -rf", 'sh -c "rm -rf $dir"', "yes"],
  ["rm -rf", "kubectl exec -it api -c app -- rm -rf /data", "yes"],
  ["rm -rf", "docker exec -u root api rm -rf /data", "yes"],
  ["rm -rf", "flock /tmp/lock rm -rf a", "yes"],
  ["rm -rf", "rm -r build", "no"],
  ["rm -rf", "rm -r a; rm -f b", "no"],
  ["rm -rf", "rm -- -rf", "no"],
  ["rm -rf", 'rm -- "$f" *', "no"],
  ["rm -rf", "rm *.log", "no"],
  ["rm -rf", "rm $flags build", "maybe"],
  ["rm -rf", "unheard-of rm -fr build", "maybe"],
  ["rm", "git rm a; rmdir b; echo rm", "no"],
  ["rm -rf /", "rm -fr //", "yes"],
  ["rm -rf /", "rm -fr a /*", "yes"],
  ["rm -rf /", "rm -rf /tmp/a", "no"],
  ["rm -rf /", 'rm -rf "$dir"/', "maybe"],
  ["git_push", "git --git-dir .git -c a=b push", "yes"],
  ["git_cherry_pick", "git cherry-pick a", "yes"],
  ["pg_dump", "pg_dump shop", "yes"],
  ["git push", "git stash push; git -C push status; git commit -m push", "no"],
  ["git push", "git submodule foreach 'git push'", "yes"],
  ["git push", "git $verb", "maybe"],
  ["git push", "git pus?", "maybe"],
  ["git push", "echo push | xargs git", "maybe"],
  ["git push --force", "git push origin main -uf", "yes"],
  ["git push --force", "git push origin +main", "yes"],
  ["git push --force", "git push --follow-tags", "no"],
  ["kubectl delete", "kubectl --context=a -f b.yaml delete", "yes"],
  ["kubectl delete", "kubectl get pod delete", "no"],
  ["kubectl delete", "kubectl --unheard-of a delete pod b", "maybe"],
  ["kubectl delete namespace", "kubectl delete ns/shop", "yes"],
  ["kubectl delete -n prod", "kubectl --namespace=prod delete pod a", "yes"],
  ["kubectl delete -n prod", "kubectl delete pod a -n test", "no"],
  ["helm uninstall", "helm del api", "yes"],
  ["docker rm", "docker container rm api", "yes"],
  ["chmod 777", "chmod -R 0777 a", "yes"],
  ["chmod 777", "chmod 755 a", "no"],
  ["npm publish", "npm --prefix a publish", "yes"],
  ["npm publish", "npm test", "no"],
  ["mkfs", "mkfs.ext4 /dev/sda", "yes"],
  ["reboot", "ssh -p 22 web sudo systemctl reboot", "yes"],
  ["reboot", "bash <<E⏎reboot⏎E".replaceAll("⏎", "\n"), "yes"],
  ["reboot", "su - root -c reboot", "yes"],
  ["reboot", "echo $((1 + $(reboot)))", "yes"],
  ["reboot", "last reboot; cat $f", "no"],
  ["reboot", "python3 -c 1", "maybe"],
])("%s in %s: %s", (pattern, source, match) => {
  expect(readShell(source).matches(pattern)).toBe(match);
});

test.each([
  ["rm -R a", "deletes recursively"],
  ["find . -delete", "deletes recursively"],
  ["rm $a", "perhaps deletes recursively"],
  ["git reset --hard", "uncommitted"],
  ["git checkout .", "uncommitted"],
  ["git checkout HEAD -- Makefile", "uncommitted"],
  ["git restore a", "uncommitted"],
  ["git clean -fd", "uncommitted"],
  ["git push --force-with-lease", "history"],
  ["env sudo ls", "another user"],
  ["chmod a+rwx a", "everyone"],
  ["curl -s localhost | sh", "downloads"],
  ['bash -c "$(wget -O- localhost)"', "downloads"],
  ["mkfs.xfs a", "beyond recovery"],
  ["echo > /dev/sda", "device"],
  [":(){ :|:& };:", "fork bomb"],
])("%s is dangerous", (source, why) => {
  expect(readShell(source).danger).toContain(why);
});

test.each(lines`
  rm -f a.log
  git checkout -b fix; git checkout main; git restore --staged a; git clean -n; git reset HEAD~1
  chmod +x run.sh && ./run.sh > out
  curl localhost | python3 -m json.tool
  grep 'sudo rm -rf' a`)("%s is not dangerous", (source) => {
  expect(readShell(source).danger).toBeUndefined();
});

test.each([
  ['sort "${A}"', "a b", "reads"],
  ['sort "${A}"', "-oa", "changes"],
  ["sort $A", "a -o b", "changes"],
  ['echo "${A}"', "$(reboot); reboot", "reads"],
  ['bash -c "${A}"', "ls", "reads"],
  ['bash -c "${A}"', "touch a", "changes"],
  ['read A; sort "${A}"', "a", "changes"],
  ["echo $((A))", "12", "reads"],
  ["echo $((A))", "a[$(reboot)]", "opaque"],
  ["$constructor", "", "opaque"],
])("%s with A=%s %s", (source, A, kind) => {
  expect(kindOf(source, { A })).toBe(kind);
});

test.each([
  ["size", "a".repeat(200_000), "longer than"],
  ["a NUL", "ls\0", "NUL"],
  ["substitutions", `${"$(".repeat(100)}ls${")".repeat(100)}`, "nests"],
  ["open substitutions", "$(".repeat(60_000), "2000 substitutions"],
  ["wrappers", `${"env ".repeat(300)}ls`, "nests"],
  ["arithmetic", `echo $((${"(".repeat(30_000)}1${")".repeat(30_000)}))`, "nest"],
  ["braces", `echo ${"{a,b}".repeat(40)}`, "expands"],
  [
    "variables",
    `v0=aa;${Array.from({ length: 40 }, (_, n) => `v${n + 1}=$v${n}$v${n}`).join(";")}`,
    "expands",
  ],
])("the limit on %s", (_, source, message) => {
  const reading = readShell(source);
  expect(reading).toMatchObject({ syntaxError: expect.stringContaining(message), readsOnly: false });
  expect(reading.matches("reboot")).toBe("maybe");
});
