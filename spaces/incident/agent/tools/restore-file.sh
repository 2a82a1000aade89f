set -eu
action=$1 path=${2#/workspace/} revision=$3
export GIT_LITERAL_PATHSPECS=1
refuse() { printf '%s\n' "$1" >&2; exit 1; }

commit=$(git rev-parse --verify --quiet --end-of-options "$revision^{commit}") ||
  refuse "$revision is not a commit in the workspace's repository."
[ "$(git cat-file -t "$commit:./$path" 2>/dev/null)" = blob ] || refuse "$path is not a file at $revision."

if [ -f "$path" ] && [ "$(git hash-object -- "$path")" = "$(git rev-parse "$commit:./$path")" ]; then
  printf '%s matches %s.\n' "$path" "$revision"
  exit
fi
[ "$action" = apply ] || refuse "$path differs from $revision."
[ -z "$(git status --porcelain --ignored -- "$path")" ] ||
  refuse "$path has uncommitted changes, which this would lose. Ask a person to commit them."

git restore --source="$commit" --worktree -- "$path"
printf 'Restored %s from %s.\n' "$path" "$revision"
git diff --no-ext-diff --no-textconv -- "$path"
