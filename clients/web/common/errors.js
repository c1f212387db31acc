// The ways in which a call fails, and how each is put to someone who has only the page.

/** The daemon answered, and said no. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} code
   * @param {string} detail
   */
  constructor(status, code, detail) {
    super(detail);
    this.status = status;
    this.code = code;
  }
}

/** @param {unknown} error */
export const needsToken = (error) =>
  error instanceof Refusal && (error.status === 401 || error.code === "role_required");

/** No answer came. The daemon may have acted on the call all the same. */
export class Unreachable extends Error {
  constructor() {
    super("The daemon is not answering.");
  }
}

/** @type {Record<string, string>} */
const OWN_WORDS = {
  token_required: "This server needs an access token.",
  bad_token: "That access token is unknown, or has been revoked.",
  role_required: "That access token can only upload. This page needs one with the role annotate.",
  unknown_job: "There is no such job. It may have been deleted.",
  calibration_required: "That needs a calibration, and this pair has none.",
  baseline_unit_required: "The calibration does not say what unit its baseline is in. Choose it.",
};

/**
 * The daemon's words as a sentence, less its advice to skip the pair check by an option: the page
 * offers a checkbox for that.
 * @param {string} detail
 */
export function sentence(detail) {
  const text = detail.replace(/[;.] [^;.]*check_pair=false[^;.]*/g, "");
  return text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/\.?$/, ".");
}

/** @param {unknown} error */
export function explain(error) {
  if (error instanceof Refusal) return OWN_WORDS[error.code] ?? sentence(error.message);
  return error instanceof Error ? error.message : String(error);
}
