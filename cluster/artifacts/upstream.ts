// Where upstream's files are, and whose word is taken for those that are not pinned.
import { posix } from "node:path";
import { KeelsonError } from "../../engine/errors.ts";
import type { Architecture, Component, Release } from "../versions.ts";
import { getText, StatusError, type Transfer } from "./transfer/http.ts";

export interface Mirror {
  /** Serves upstream's files under HOST/PATH. */
  readonly mirror?: string;
  /** The user lets a plain-http mirror vouch for its own files. */
  readonly trustMirror?: boolean;
}

export interface UpstreamFile {
  readonly url: string;
  readonly checksumUrl: string;
  readonly pin?: string;
}

export const isMirrorUrl = (text: string): boolean =>
  /^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/.test(text) && URL.canParse(text);

export const mirrored = (url: string, { mirror }: Mirror): string =>
  mirror ? `${mirror.replace(/\/+$/, "")}/${url.replace("https://", "")}` : url;

export function upstreamFile(
  release: Release,
  component: Component,
  version: string,
  arch: Architecture,
): UpstreamFile {
  const { url, checksumUrl, sha256 } = release.components[component];
  const fill = (template: string) => template.replaceAll("{version}", version).replaceAll("{arch}", arch);
  return { url: fill(url), checksumUrl: fill(checksumUrl), pin: sha256[version]?.[arch] };
}

/** Text that no checksum covers. Whoever can alter a plain-http mirror's files could alter this to match. */
export async function readVouched(url: string, options: Mirror & Transfer): Promise<string> {
  const skipsMirror = options.mirror?.startsWith("http:") && !options.trustMirror;
  try {
    return await getText(skipsMirror ? url : mirrored(url, options), options);
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    const isAbsent = error.cause instanceof StatusError && error.cause.status === 404;
    const hint = isAbsent
      ? "Check that this version has been released."
      : skipsMirror
        ? "A plain-http mirror is asked for this only with download_mirror_trusted, or bundle's --trust-mirror."
        : "Without access to upstream, set HTTPS_PROXY or use a mirror.";
    throw new KeelsonError(error.message, { cause: error, hint });
  }
}

/** The SHA-256 of `name`, from a bare hash or from a list as sha256sum writes it, signed or not. */
export function checksumIn(text: string, name: string): string | undefined {
  const whole = text.trim().toLowerCase();
  if (/^[0-9a-f]{64}$/.test(whole)) return whole;
  const lines = [...text.matchAll(/^([0-9a-f]{64})[ \t]+\*?(\S+)[ \t]*$/gim)];
  const sums = new Set(
    lines.filter(([, , path = ""]) => posix.basename(path) === name).map(([, sum]) => sum?.toLowerCase()),
  );
  return sums.size === 1 ? [...sums][0] : undefined;
}

export async function publishedChecksum(file: UpstreamFile, options: Mirror & Transfer): Promise<string> {
  const name = posix.basename(file.url);
  const sha256 = checksumIn(await readVouched(file.checksumUrl, options), name);
  if (!sha256) throw new KeelsonError(`${file.checksumUrl} does not give one SHA-256 for ${name}`);
  return sha256;
}
