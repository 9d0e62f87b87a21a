// Requests to the studio's own process.

export class ApiError extends Error {
  /** The status is 0 if there was no reply. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** An array repeats its key, and null or undefined leaves it out. */
export function encode(fields) {
  return new URLSearchParams(
    Object.entries(fields).flatMap(([key, values]) =>
      [values ?? []].flat().map((value) => [key, value]),
    ),
  );
}

/** The reply's JSON, or else its Blob. A request with a `body` is a POST. */
export async function call(path, query = {}, { body, seconds = 60 } = {}) {
  const signal = AbortSignal.timeout(1000 * seconds);
  let response, reply;
  try {
    const method = body ? "POST" : "GET";
    response = await fetch(`api/${path}?${encode(query)}`, { method, body, signal });
    const isJson = response.headers.get("content-type") === "application/json";
    reply = await (isJson ? response.json() : response.blob());
  } catch {
    throw new ApiError("The studio does not answer. Check that it is still running.", 0);
  }
  if (response.ok) return reply;
  throw new ApiError(
    reply.error?.message ?? "The studio failed. See its terminal.",
    response.status,
  );
}
