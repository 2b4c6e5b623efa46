import { ENVIRONMENT, pairsOf, type Collector, type Survey } from "./survey.ts";

function environmentOf(survey: Survey): Record<string, string> {
  const variables = survey(ENVIRONMENT).matchAll(/([^=\0]+)=([^\0]*)/g);
  return Object.fromEntries(Array.from(variables, ([, name = "", value = ""]) => [name, value]));
}

export const environment: Collector = {
  subsets: ["env"],
  minimal: true,
  files: [ENVIRONMENT],
  facts: (survey) => ({ env: environmentOf(survey) }),
};

export const user: Collector = {
  subsets: [
    "user",
    ...["id", "uid", "gid", "gecos", "dir", "shell"].map((field) => `user_${field}`),
    "real_user_id",
    "effective_user_id",
  ],
  minimal: true,
  files: ["/proc/self/status", "/etc/passwd", ENVIRONMENT],
  facts(survey) {
    const status = new Map(pairsOf(survey("/proc/self/status"), ":"));
    const [uid, effectiveUid] = status.get("Uid")?.split(/\s+/).map(Number) ?? [];
    const [gid, effectiveGid] = status.get("Gid")?.split(/\s+/).map(Number) ?? [];
    const { LOGNAME, USER, HOME, SHELL } = environmentOf(survey);
    const accounts = survey("/etc/passwd")
      .split("\n")
      .map((line) => line.split(":"))
      .filter((fields) => fields[2] === String(uid));
    // A directory service could keep us waiting, so its users are described from their login's variables.
    const [name = LOGNAME ?? USER, , , , gecos = "", home = HOME, shell = SHELL] =
      accounts.find(([name]) => name === LOGNAME) ?? accounts[0] ?? [];
    return {
      user_id: name,
      user_uid: uid,
      user_gid: gid,
      user_gecos: gecos,
      user_dir: home,
      user_shell: shell,
      real_user_id: uid,
      real_group_id: gid,
      effective_user_id: effectiveUid,
      effective_group_id: effectiveGid,
    };
  },
};
