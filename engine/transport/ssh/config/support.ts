// Which options ssh2 can honour. Any other takes the system's `ssh`.
import type { Option } from "./options.ts";

const anyOf = (names: string) => new RegExp(`^(${names.trim().split(/\s+/).join("|")})$`, "i");

const IMPLEMENTED = anyOf(`
  HostName Port AddressFamily User ConnectTimeout Compression ServerAliveInterval ServerAliveCountMax
  ProxyJump ProxyCommand IdentityFile IdentitiesOnly IdentityAgent PreferredAuthentications BatchMode
  (Pubkey|Password|KbdInteractive|ChallengeResponse|GSSAPI)Authentication
  HostKeyAlias StrictHostKeyChecking (User|Global)KnownHostsFile HashKnownHosts
  KexAlgorithms Ciphers MACs HostKeyAlgorithms PubkeyAccepted(Algorithms|KeyTypes) RequiredRSASize RSAMinSize`);

/** These are for people at a terminal, or tune a feature that it takes another option to turn on. */
const BESIDE_THE_POINT = anyOf(`
  Control(Master|Path|Persist) LogLevel SyslogFacility VisualHostKey FingerprintHash EscapeChar
  EnableEscapeCommandline ObscureKeystrokeTiming AddKeysToAgent UseKeychain IgnoreUnknown TCPKeepAlive IPQoS
  Protocol UseRoaming UpdateHostKeys NumberOfPasswordPrompts NoHostAuthenticationForLocalhost WarnWeakCrypto
  RequestTTY RemoteCommand (Permit)?LocalCommand ForwardX11(Trusted|Timeout)? XAuthLocation
  (Local|Remote|Dynamic)Forward ExitOnForwardFailure ClearAllForwardings GatewayPorts
  CASignatureAlgorithms GSSAPIKexAlgorithms Hostbased(AcceptedAlgorithms|KeyTypes) SecurityKeyProvider`);

/** Features that ssh2 lacks, so turning them off asks for what it does anyway. */
const HARMLESS_WHEN_OFF = anyOf(`
  ForwardAgent CheckHostIP VerifyHostKeyDNS CanonicalizeHostname HostbasedAuthentication CertificateFile
  PKCS11Provider KnownHostsCommand ProxyUseFdpass Tunnel GSSAPI(DelegateCredentials|KeyExchange|TrustDNS)`);

/** Stock configurations pass these on. We never do: a task should not depend on who runs it. */
export const TERMINAL_VARIABLE = /^(LANG|LANGUAGE|LC_.*|XMODIFIERS|COLORTERM|NO_COLOR|TERM_PROGRAM.*)$/;

export function isSupported({ name, values }: Option): boolean {
  if (/^SendEnv$/i.test(name))
    return values.every((value) => value[0] === "-" || TERMINAL_VARIABLE.test(value));
  if (HARMLESS_WHEN_OFF.test(name)) return /^(no|false|none)$/i.test(values.join(" "));
  return IMPLEMENTED.test(name) || BESIDE_THE_POINT.test(name);
}
