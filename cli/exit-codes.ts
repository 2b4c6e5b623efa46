/** The codes that ansible-playbook exits with. */
export const EXIT = {
  succeeded: 0,
  error: 1,
  failed: 2,
  usage: 2,
  unreachable: 4,
  invalidFile: 4,
  interrupted: 99,
} as const;
