export const DISPATCH_BYTES_MAX = 1024 * 1024;
/** Of a context or a call's arguments. Protobuf readers stop at 100 levels, and one of these takes three. */
export const JSON_DEPTH_MAX = 24;
/** What a model sees of one result. */
export const RESULT_BYTES_MAX = 16 * 1024;
/** A call travels in one NATS message, and so does the approval that shows it. */
export const ARGUMENTS_BYTES_MAX = 256 * 1024;
/** A short value takes several times its size in that approval. */
export const ARGUMENTS_VALUES_MAX = 10_000;
/** The request, the notes on what was folded, one reply and its results. */
export const WINDOW_MIN = 4;
export const STEER_BYTES_MAX = 64 * 1024;
