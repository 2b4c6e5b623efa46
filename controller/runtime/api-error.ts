/** What the API server says of a request that it refuses. */
export interface Status {
  readonly reason?: string;
  readonly message?: string;
  readonly details?: {
    readonly name?: string;
    readonly causes?: readonly { readonly reason?: string; readonly field?: string }[];
  };
}

/** With these codes, the server's message may repeat what was sent, such as a Secret's values. */
const QUOTES_BODY = new Set([400, 422, 500]);

export class ApiError extends Error {
  readonly status: number;
  readonly reason: string;
  /** Such as NamespaceTerminating. */
  readonly causes: readonly string[];
  /** The object does not exist. A 404 alone may be a proxy's, or mean that the kind is not served. */
  readonly isMissing: boolean;

  constructor(request: string, code: number, { reason = "", message, details }: Status, hadBody = false) {
    const causes = details?.causes ?? [];
    const explanation =
      hadBody && QUOTES_BODY.has(code)
        ? [...new Set(causes.map((cause) => `${cause.field} (${cause.reason})`))].join(", ")
        : message;
    const summary = `${request} failed with ${code} ${reason}`.trimEnd();
    super((explanation ? `${summary}: ${explanation}` : summary).slice(0, 2000));
    this.status = code;
    this.reason = reason;
    this.causes = causes.flatMap((cause) => cause.reason ?? []);
    this.isMissing = code === 404 && details?.name !== undefined;
  }
}

export const isConflict = (error: unknown): boolean => error instanceof ApiError && error.status === 409;

export const isMissing = (error: unknown): boolean => error instanceof ApiError && error.isMissing;
