const anyOf = (...names: string[]): RegExp => new RegExp(`^(${names.join(" ").replaceAll(" ", "|")})$`);

/** Variables whose value the shell or another program runs or loads. */
export const HOLDS_CODE = anyOf(
  "LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV BASH_CMDS BASH_ALIASES BASH_FUNC_.* ENV PS[0-4]",
  ".*PAGER .*EDITOR VISUAL .*_COMMAND .*ASKPASS .*EXTERNAL_DIFF GIT_SSH GIT_CONFIG.* LESSOPEN LESSCLOSE",
);

/** Variables that change what runs even without `export`, since they are the shell's own or likely exported. */
export const STEERS_PROGRAMS = anyOf(
  ".*PATH HOME SHELL TMPDIR SHELLOPTS POSIXLY_CORRECT EXECIGNORE GLOBIGNORE HISTFILE .*_OPTIONS",
  "BASH.* LD_.* DYLD_.* GIT_.* XDG_.* KUBE.* HELM_.* DOCKER_.* SYSTEMD_.* LESS.* .*_PROXY .*_proxy",
);

/** No program gives a meaning to a name of one letter or in lower case, proxies aside. */
export const SAFE_TO_EXPORT = anyOf(
  "LANG LANGUAGE LC_[A-Z]+ TZ TERM COLUMNS LINES NO_COLOR CLICOLOR FORCE_COLOR TIME_STYLE IFS [A-Z] [a-z][a-z0-9_]*",
);

/** Variables that get text with no assignment in sight. */
export const SET_BY_SHELL = anyOf("_ REPLY OPTARG MAPFILE PWD OLDPWD DIRSTACK FUNCNAME BASH_.*");
