import { z } from "zod";

const image = z.string().regex(/^\w[\w./:@-]*$/, "Expected an image's name, such as debian:stable-slim");

export const sandboxSettings = z.strictObject({
  kind: z.enum(["auto", "bubblewrap", "docker"]).default("auto"),
  /** What the Docker sandbox runs commands in. It needs bash. */
  image: image.default("debian:stable-slim"),
  /** What `docker_run` may use. */
  images: z.array(image).default([]),
  memoryMb: z
    .int()
    .min(16)
    .max(2 ** 24)
    .default(4096),
  /** Threads count too. */
  processes: z
    .int()
    .min(16)
    .max(2 ** 22)
    .default(1024),
  tmpMb: z
    .int()
    .min(1)
    .max(2 ** 24)
    .default(1024),
  outputMb: z
    .int()
    .min(1)
    .max(2 ** 24)
    .default(4096),
});
