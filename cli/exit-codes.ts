/** The codes that ansible-playbook exits with, and `status`'s own. */
export const EXIT = {
  succeeded: 0,
  error: 1,
  failed: 2,
  usage: 2,
  unhealthy: 3,
  unreachable: 4,
  invalidFile: 4,
  interrupted: 99,
} as const;
